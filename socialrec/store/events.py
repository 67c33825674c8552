"""The marks on tokens that still owe their event, and tokens in the order of their events.

The mark of an event that a queue has refused begins with `~` and the time at which it is due again. So one index
gives the fresh events and the refused ones, each without a scan of the other.
"""

import secrets
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from pymongo import UpdateOne

from socialrec.jsonable import iso
from socialrec.model import Document
from socialrec.store.changes import last_change_id
from socialrec.store.database import Database

Position = tuple[datetime, str]
"""A token's `social_recorded_at` and address."""

_REFUSED = "~"


async def are_events_owed(database: Database) -> bool:
    return await database.find_one("meta", {"_id": "events"}) is not None


async def start_owing_events(database: Database) -> None:
    """From now on every process marks the tokens that converge, whether or not it knows of a broker."""
    await database.insert("meta", [{"_id": "events"}, {"_id": "changes", "published": await last_change_id(database)}])


async def last_published_change(database: Database) -> int:
    return int((await database.find_one("meta", {"_id": "changes"}) or {"published": 0})["published"])


async def note_published_change(database: Database, id: int) -> None:
    await database.change("meta", [UpdateOne({"_id": "changes"}, {"$max": {"published": id}})])


async def clear_events(database: Database, marks: Sequence[tuple[str, str]]) -> None:
    changes = [UpdateOne({"_id": address, "event.mark": mark}, {"$unset": {"event": 1}}) for address, mark in marks]
    await database.change("tokens", changes)


async def count_owed(database: Database) -> int:
    return await database.count("tokens", {"event.mark": {"$gt": ""}})


async def owed_by(database: Database, addresses: Sequence[str]) -> list[Document]:
    tokens = await database.by_id("tokens", addresses, {"event": 1})
    return [token for token in tokens.values() if "event" in token and token["event"]["mark"] < _REFUSED]


async def owed_page(database: Database, after: str, until: datetime, limit: int) -> list[Document]:
    """Tokens that converged by `until` and owe an event that was never refused, in the order of their marks."""
    query = {"event.mark": {"$gt": after, "$lt": _REFUSED}, "social_recorded_at": {"$lte": until}}
    return await _by_mark(database, query, limit)


async def refused_page(database: Database, now: datetime, limit: int) -> list[Document]:
    """Tokens whose refused event is due again, oldest first."""
    return await _by_mark(database, {"event.mark": {"$gt": _REFUSED, "$lt": _REFUSED + iso(now)}}, limit)


async def put_off(database: Database, refused: Sequence[tuple[Document, Document]], due: datetime) -> None:
    """Keep the body of each (token as it was read, body) owed until `due`, unless its mark has changed since."""
    changes = [
        UpdateOne(
            {"_id": token["_id"], "event.mark": token.get("event", {}).get("mark")},
            {"$set": {"event": {"mark": f"{_REFUSED}{iso(due)} {secrets.token_hex(8)}", "body": body}}},
        )
        for token, body in refused
    ]
    await database.change("tokens", changes)


async def claim_refused(database: Database, seconds: float) -> bool:
    """Unless the refused events are being held, hold them for so long, to be the one who sends them."""
    return await _hold_refused(database, {"$expr": {"$lte": ["$refused_until", "$$NOW"]}}, seconds)


async def release_refused(database: Database, after_seconds: float) -> None:
    await _hold_refused(database, {}, after_seconds)


async def _hold_refused(database: Database, condition: Document, seconds: float) -> bool:
    hold = {"refused_until": {"$add": ["$$NOW", int(seconds * 1000)]}}
    return bool(await database.change("meta", [UpdateOne({"_id": "events", **condition}, [{"$set": hold}])]))


async def _by_mark(database: Database, query: Document, limit: int) -> list[Document]:
    order = [("event.mark", 1)]
    return await database.run(
        lambda db: db.tokens.find(query, {"event": 1}, sort=order, hint=order, limit=limit).to_list()
    )


async def recorded_page(
    database: Database, start: datetime, end: datetime, after: Position | None, limit: int
) -> list[Document]:
    """Tokens recorded from `start` until before `end`, oldest first."""
    query: Document = {"social_recorded_at": {"$gte": max(start, after[0]) if after else start, "$lt": end}}
    if after:
        query["$or"] = [{"social_recorded_at": {"$gt": after[0]}}, {"_id": {"$gt": after[1]}}]
    order = [("social_recorded_at", 1), ("_id", 1)]
    return await database.run(lambda db: db.tokens.find(query, sort=order, hint=order, limit=limit).to_list())


async def alerted_among(database: Database, addresses: Iterable[str]) -> Collection[str]:
    return (await database.by_id("alerts", addresses)).keys()


async def note_alerted(database: Database, address: str, at: datetime) -> None:
    await database.insert("alerts", [{"_id": address, "sent_at": at}])
