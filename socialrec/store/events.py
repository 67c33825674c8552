"""The marks on tokens that still owe their event."""

from collections.abc import Sequence

from pymongo import UpdateOne

from socialrec.store.database import Database


async def are_events_owed(database: Database) -> bool:
    return await database.find_one("meta", {"_id": "events"}) is not None


async def start_owing_events(database: Database) -> None:
    """From now on every process marks the tokens that converge, whether or not it knows of a broker."""
    await database.insert("meta", [{"_id": "events"}])


async def clear_events(database: Database, marks: Sequence[tuple[str, str]]) -> None:
    changes = [
        UpdateOne({"_id": address, "event.mark": mark}, {"$unset": {"event": 1}}) for address, mark in marks
    ]
    await database.change("tokens", changes)
