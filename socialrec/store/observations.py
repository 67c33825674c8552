"""The `observations` collection: one target, or one token's profile, at one time."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, cast

import attrs
import bson
from bson.errors import BSONError
from bson.raw_bson import RawBSONDocument
from pymongo import ReplaceOne, UpdateMany

from socialrec.model import Document, FollowUp, ObjectType, Observation, Result, Row, Status, Target
from socialrec.model.status import FAILED
from socialrec.store.database import Database
from socialrec.store.schema import BY_TARGET

UNSTORABLE = (BSONError, OverflowError, UnicodeError)

WHOLE_OBJECT = "object"
"""The kind of an observation that holds an object's row and series as format 1 had left them."""

_MAX_BYTES = 1024 * 1024
_STATUS = {status.value: status for status in Status}
_ABOVE_ANY_MARK = "g"
_AWARE: bson.CodecOptions[Document] = bson.CodecOptions(tz_aware=True, tzinfo=UTC)


@attrs.frozen
class Known:
    """The observations of a target that are in force, the latest first."""

    observations: tuple[Observation, ...] = ()
    size: int = 0
    """About how many bytes they take."""


class Glimpse(NamedTuple):
    """Enough of an observation to choose it from a target's history."""

    observed_at: datetime
    id: str
    status: Status
    spelling: str | None
    redirects: bool
    is_doubtful: bool
    reason: str | None


GLIMPSED = dict.fromkeys(("target", "observed_at", "status", "spelling", "redirect", "due_at", "reason"), 1)


def to_glimpse(each: Document) -> Glimpse:
    return Glimpse(
        each["observed_at"],
        each["_id"],
        _STATUS[each["status"]],
        each.get("spelling"),
        "redirect" in each,
        "due_at" in each,
        each.get("reason"),
    )


def encode(observation: Observation) -> RawBSONDocument:
    """A value that MongoDB cannot hold raises UNSTORABLE here, and so fails no batch."""
    result = observation.result
    fields: Document = {
        "_id": observation.id,
        "target": observation.target.id,
        "observed_at": observation.observed_at,
        "status": result.status.value,
        "reason": result.reason,
        "redirect": result.redirect,
        "provider": observation.provider,
        "cause": observation.cause,
        "due_at": observation.due_at,
        "streak": observation.streak,
        "spelling": observation.spelling,
        "standing": observation.standing,
        "same_as": observation.same_as,
    }
    if not observation.same_as:
        fields["rows"] = [{"_id": row.id, **row.fields} for row in result.rows]
        fields["follow_ups"] = [
            (each.target.id, each.target.url, each.deeper, each.expect) for each in result.follow_ups
        ]
        fields["excerpt"], fields["facts"] = result.reply, result.facts
    encoded = bson.encode({name: value for name, value in fields.items() if value})
    if len(encoded) > _MAX_BYTES and observation.provider:
        raise OverflowError("the result is too large to store")
    return RawBSONDocument(encoded)


def decode(fields: Document, same: Document | None = None) -> Observation:
    """`same` is the document that `same_as` names."""
    get, read = fields.get, (same or fields).get
    result = Result(
        _STATUS[fields["status"]],
        get("reason"),
        tuple([_row(row) for row in read("rows", ())]),
        tuple([FollowUp(Target.of(*each[:2]), *each[2:]) for each in read("follow_ups", ())]),
        get("redirect"),
        read("facts"),
        read("excerpt"),
    )
    return Observation(
        Target.of(fields["target"], get("spelling")),
        result,
        fields["observed_at"],
        fields["_id"],
        get("provider"),
        get("cause"),
        get("due_at"),
        get("streak", 0),
        get("spelling"),
        tuple(get("standing", ())),
        get("same_as"),
    )


def _row(stored: Document) -> Row:
    fields = dict(stored)
    id = fields.pop("_id")
    return Row(cast(ObjectType, id[: id.index(":")]), id, fields)


async def write_observations(database: Database, encoded: Sequence[RawBSONDocument]) -> None:
    """One that exists is what today's parser reads in the same reply, and is replaced."""
    again = [encoded[position] for position in await database.insert("observations", encoded)]
    await database.change("observations", [ReplaceOne({"_id": each["_id"]}, each) for each in again])


async def revise_observations(database: Database, revisions: Sequence[tuple[Observation | None, Observation]]) -> None:
    """Each pair is one as stored, if it is, and as read now. Those that were the same as it keep the old result."""
    changes = []
    for old, _ in revisions:
        if old and not old.same_as and (old.result.rows or old.result.facts):
            stored = bson.decode(encode(old).raw)
            result = {name: stored[name] for name in ("rows", "follow_ups", "facts") if name in stored}
            changes.append(
                UpdateMany({"target": old.target.id, "same_as": old.id}, {"$set": result, "$unset": {"same_as": 1}})
            )
    await database.change("observations", changes)
    await write_observations(database, [encode(new) for _, new in revisions])


def as_stored(encoded: bytes) -> Observation:
    return decode(bson.decode(encoded, _AWARE))


async def target_ids_after(database: Database, after: str, kind: str, most: int) -> list[str]:
    """The next targets of one kind that have an observation."""
    query = {"target": {"$gt": max(after, f"{kind}:"), "$lt": f"{kind};"}}
    found = await database.find("observations", query, {"_id": 0, "target": 1}, sort=[("target", 1)], limit=most)
    return list(dict.fromkeys(each["target"] for each in found))


async def read_observations(database: Database, ids: Iterable[str]) -> dict[str, Observation]:
    return await _decoded(database, await database.by_id("observations", ids))


async def observations_from(database: Database, first_reply: str, last_reply: str) -> dict[str, Observation]:
    """All that were read in a range of replies."""
    found = await database.find("observations", {"_id": {"$gt": first_reply, "$lt": last_reply + _ABOVE_ANY_MARK}})
    return await _decoded(database, {document["_id"]: document for document in found})


async def observations_of(database: Database, target_ids: Sequence[str]) -> list[Observation]:
    """All there are, oldest first. It is for targets that have few."""
    found = await database.find("observations", {"target": {"$in": target_ids}}) if target_ids else []
    decoded = await _decoded(database, {document["_id"]: document for document in found})
    return sorted(decoded.values(), key=lambda observation: (observation.observed_at, observation.id))


async def latest_of(database: Database, last: Observation, most: int) -> list[Observation]:
    """Those of its target up to this one, oldest first. A failure or a redirect speaks only of its own spelling."""
    ways: list[Document] = [{"spelling": last.spelling}]
    if last.result.status is Status.OK and not last.result.redirect:
        ways.append({"status": Status.OK.value, "redirect": None})
    query = {"target": last.target.id, "observed_at": {"$lte": last.observed_at}, "$or": ways}
    found = await database.find("observations", query, sort=BY_TARGET, limit=most)
    return list((await _decoded(database, {document["_id"]: document for document in reversed(found)})).values())


async def _decoded(database: Database, documents: dict[str, Document]) -> dict[str, Observation]:
    originals = {same for document in documents.values() if (same := document.get("same_as"))}
    same = documents | await database.by_id("observations", originals - documents.keys())
    return {id: decode(document, same.get(document.get("same_as", ""))) for id, document in documents.items()}


async def read_known(database: Database, target_ids: Sequence[str]) -> dict[str, Known]:
    """The server skips through the index to each target's latest, however long its history is."""
    if not target_ids:
        return {}
    stages: list[Document] = [
        {"$match": {"target": {"$in": target_ids}}},
        {"$sort": dict(BY_TARGET)},
        {"$group": {"_id": "$target", "latest": {"$first": "$$ROOT"}}},
        {"$set": {"size": {"$bsonSize": "$latest"}}},
    ]
    groups = await database.aggregate("observations", stages)
    documents = {group["latest"]["_id"]: group["latest"] for group in groups}
    earlier = {id for document in documents.values() for id in document.get("standing", ())}
    decoded = await _decoded(database, documents | await database.by_id("observations", earlier))
    known = {}
    for group in groups:
        latest = decoded[group["latest"]["_id"]]
        standing = [decoded[id] for id in latest.standing if id in decoded]
        known[group["_id"]] = Known((latest, *standing), group["size"])
    return known


async def read_histories(database: Database, target_ids: Iterable[str]) -> dict[str, list[Glimpse]]:
    """The observations of each target but its passing failures, oldest first."""
    query = {"target": {"$in": list(target_ids)}, "status": {"$nin": sorted(FAILED)}}
    histories: dict[str, list[Glimpse]] = defaultdict(list)
    for each in await database.find("observations", query, GLIMPSED):
        histories[each["target"]].append(to_glimpse(each))
    for history in histories.values():
        history.sort(key=lambda glimpse: glimpse[:2])
    return histories


async def suspensions(database: Database) -> AsyncIterator[list[tuple[Target, datetime]]]:
    """Pages of every observation that found a target suspended, oldest first."""
    query, fields = {"status": Status.SUSPENDED.value}, {"target": 1, "observed_at": 1}
    async for page in database.pages("observations", query, fields, sort=[("_id", 1)]):
        yield [(Target.of(each["target"]), each["observed_at"]) for each in page]


async def delete_observations_of(database: Database, target_ids: Sequence[str]) -> None:
    await database.delete("observations", {"target": {"$in": target_ids}})


async def forget_causes(database: Database, ids: Sequence[str], causes: Sequence[str]) -> None:
    query: dict[str, Any] = {"_id": {"$in": ids}, "cause": {"$in": causes}}
    await database.change("observations", [UpdateMany(query, {"$unset": {"cause": 1}})])
