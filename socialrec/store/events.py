"""The marks on tokens that still owe their event, and tokens in the order of their events."""

from collections.abc import Sequence
from datetime import datetime

from pymongo import UpdateOne

from socialrec.model import Document
from socialrec.store.database import Database
from socialrec.store.tokens import TOKEN_FIELDS

Position = tuple[datetime, str]
"""A token's `social_recorded_at` and address."""


async def are_events_owed(database: Database) -> bool:
    return await database.find_one("meta", {"_id": "events"}) is not None


async def start_owing_events(database: Database) -> None:
    """From now on every process marks the tokens that converge, whether or not it knows of a broker."""
    await database.insert("meta", [{"_id": "events"}])


async def clear_events(database: Database, marks: Sequence[tuple[str, str]]) -> None:
    changes = [UpdateOne({"_id": address, "event.mark": mark}, {"$unset": {"event": 1}}) for address, mark in marks]
    await database.change("tokens", changes)


async def count_owed(database: Database) -> int:
    return await database.count("tokens", {"event.mark": {"$gt": ""}})


async def owed_by(database: Database, addresses: Sequence[str]) -> list[Document]:
    tokens = await database.by_id("tokens", addresses, {"event": 1})
    return [token for token in tokens.values() if "event" in token]


async def owed_page(database: Database, after: str, until: datetime, limit: int) -> list[Document]:
    """Tokens that converged by `until` and owe an event, in the order of their marks."""
    query = {"event.mark": {"$gt": after}, "social_recorded_at": {"$lte": until}}
    order = [("event.mark", 1)]
    return await database.run(
        lambda db: db.tokens.find(query, {"event": 1}, sort=order, hint=order, limit=limit).to_list()
    )


async def claim_sweep(database: Database, run: str, seconds: float) -> bool:
    """Become or stay, for so long, the one run that publishes what others have left."""
    free = {"$or": [{"sweeper": run}, {"$expr": {"$lte": ["$sweeper_until", "$$NOW"]}}]}
    claim = {"sweeper": run, "sweeper_until": {"$add": ["$$NOW", int(seconds * 1000)]}}
    return bool(await database.change("meta", [UpdateOne({"_id": "events", **free}, [{"$set": claim}])]))


async def recorded_page(
    database: Database, start: datetime, end: datetime, after: Position | None, limit: int
) -> list[Document]:
    """Tokens recorded from `start` until before `end`, oldest first."""
    query: Document = {"social_recorded_at": {"$gte": max(start, after[0]) if after else start, "$lt": end}}
    if after:
        query["$or"] = [{"social_recorded_at": {"$gt": after[0]}}, {"_id": {"$gt": after[1]}}]
    order = [("social_recorded_at", 1), ("_id", 1)]
    fields = TOKEN_FIELDS | {"pass_started_at": 1}
    return await database.run(lambda db: db.tokens.find(query, fields, sort=order, hint=order, limit=limit).to_list())
