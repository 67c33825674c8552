"""The `rates` collection: for each rate limit, the timetable that all processes share."""

from collections.abc import Callable
from functools import partial

from pymongo import ReturnDocument

from actors import Claim
from socialrec.store.database import Database

_NOW = {"$divide": [{"$toLong": "$$NOW"}, 1000]}


def claims_in(database: Database) -> Callable[[str], Claim]:
    """Gives the timetable of a name, for an `actors.RateChannel`."""
    return lambda name: partial(_claim_stretch, database, name)


async def _claim_stretch(database: Database, name: str, length: float, slack: float) -> float:
    start = {"$max": ["$free_at", {"$subtract": [_NOW, slack]}]}
    change = [{"$set": {"free_at": {"$add": [start, length]}, "delay": {"$subtract": [start, _NOW]}}}]
    booked = await database.run(
        lambda db: db.rates.find_one_and_update(
            {"_id": name}, change, upsert=True, return_document=ReturnDocument.AFTER
        )
    )
    assert booked
    return float(booked["delay"])
