"""The `targets` collection: what is known of each target, who is looking it up, and what they have started."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import bson
from bson.errors import BSONError
from bson.raw_bson import RawBSONDocument
from pymongo import ReplaceOne, UpdateMany, UpdateOne

from socialrec.model import Answer, Document, FollowUp, Known, Result, Row, Status, Target
from socialrec.store.database import Change, Database

UNSTORABLE = (BSONError, OverflowError, UnicodeError)

_MAX_BYTES = 1024 * 1024


@attrs.frozen
class Stored:
    """A target's document. Its lease counts only while the run named by `holder` is alive."""

    known: Known
    size: int
    holder: str | None = None
    intent: Document | None = None


@attrs.frozen
class Saved:
    """What is now known of a target, on its way to the store."""

    id: str
    known: Known
    exists: bool
    """Whether it is thought to have a document. A wrong guess costs only time."""
    holder: str | None
    """Our run, if it holds the lease, which ends with this."""
    document: RawBSONDocument = attrs.field(init=False)
    """Encoded at once, so that a value that MongoDB cannot hold raises UNSTORABLE here and fails no batch."""

    @document.default
    def _encode(self) -> RawBSONDocument:
        known = self.known
        fields = {
            "_id": self.id,
            "observed_at": known.observed_at,
            "answer": known.answer and _from_answer(known.answer),
            "failure": known.failure and _from_answer(known.failure),
            "streak": known.streak,
        }
        encoded = bson.encode(fields)
        if len(encoded) > _MAX_BYTES:
            raise OverflowError("the result is too large to store")
        return RawBSONDocument(encoded)


async def read_targets(database: Database, ids: Iterable[str]) -> dict[str, Stored]:
    wanted = list(ids)
    if not wanted:
        return {}
    options = database.codec_options
    raw = options.with_options(document_class=RawBSONDocument)
    found: list[Any] = await database.run(
        lambda db: db.get_collection("targets", raw).find({"_id": {"$in": wanted}}, batch_size=100_000).to_list()
    )
    stored = {}
    for encoded in found:
        document = bson.decode(encoded.raw, options)
        known = Known(
            _to_answer(document.get("answer")), _to_answer(document.get("failure")), document.get("streak", 0)
        )
        stored[document["_id"]] = Stored(known, len(encoded.raw), document.get("holder"), document.get("intent"))
    return stored


async def save_targets(database: Database, saves: Sequence[Saved]) -> None:
    """Store each. One that is not leased gives way to a later observation."""
    new = [save for save in saves if not save.exists]
    clashes = await database.insert("targets", [save.document for save in new])
    old = [*(new[position] for position in clashes), *(save for save in saves if save.exists)]
    await database.change("targets", [_overwrite(save) for save in old])


def _overwrite(save: Saved) -> Change:
    if save.holder:
        # By id alone it costs MongoDB half. A failure is not worth the risk of wiping another's lease or result.
        ours = {"holder": save.holder} if save.known.failure else {}
        return ReplaceOne({"_id": save.id, **ours}, save.document)
    not_newer = {"$not": {"$gt": save.known.observed_at}}
    return UpdateOne({"_id": save.id, "observed_at": not_newer}, {"$set": save.document})


async def claim_targets(database: Database, run: str, as_read: Mapping[str, Stored | None]) -> set[str]:
    """Lease each target on condition that it is as it was read. Gives those that may not have been won."""
    new = [id for id, stored in as_read.items() if stored is None]
    clashes = await database.insert("targets", [{"_id": id, "holder": run} for id in new])
    unsure = {new[position] for position in clashes}
    old = {id: stored for id, stored in as_read.items() if stored}
    changes = [
        UpdateOne(
            {"_id": id, "holder": stored.holder, "observed_at": stored.known.observed_at},
            {"$set": {"holder": run}},
        )
        for id, stored in old.items()
    ]
    return unsure if await database.change("targets", changes) == len(changes) else unsure | old.keys()


async def release_targets(database: Database, run: str, ids: Sequence[str]) -> None:
    if ids:
        await database.change("targets", [UpdateMany({"_id": {"$in": ids}, "holder": run}, {"$unset": {"holder": 1}})])


async def write_intent(database: Database, intent: Document) -> None:
    """Journal a side effect on each target that it concerns, where whoever takes one over will see it."""
    await database.change("targets", [UpdateMany({"_id": {"$in": intent["targets"]}}, {"$set": {"intent": intent}})])


async def clear_intent(database: Database, intent: Document) -> bool:
    """Of all who clear one intent, at most one is told True."""
    first, *rest = intent["targets"]
    ours, change = {"intent.id": intent["id"]}, {"$unset": {"intent": 1}}
    cleared = await database.change("targets", [UpdateOne({"_id": first, **ours}, change)])
    await database.change("targets", [UpdateMany({"_id": {"$in": rest}, **ours}, change)])
    return bool(cleared)


def _from_answer(answer: Answer) -> Document:
    result = answer.result
    fields = {
        "status": result.status.value,
        "observed_at": answer.observed_at,
        "cause": answer.cause,
        "due_at": answer.due_at,
        "reason": result.reason,
        "rows": [(row.type, row.id, row.fields) for row in result.rows],
        "follow_ups": [
            (further.target.kind, further.target.key, further.target.url, further.deeper, further.expect)
            for further in result.follow_ups
        ],
        "redirect": result.redirect,
        "reply": result.reply,
    }
    return {name: value for name, value in fields.items() if value} | {"facts": result.facts}


def _to_answer(fields: Document | None) -> Answer | None:
    if fields is None:
        return None
    result = Result(
        Status(fields["status"]),
        fields.get("reason"),
        tuple([Row(*row) for row in fields.get("rows", ())]),
        tuple([FollowUp(Target(*further[:3]), *further[3:]) for further in fields.get("follow_ups", ())]),
        fields.get("redirect"),
        fields["facts"],
        fields.get("reply"),
    )
    return Answer(result, fields["observed_at"], fields.get("cause"), fields.get("due_at"))
