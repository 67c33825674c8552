"""What all processes share about providers: the timetable of each rate limit, and how each route last fared."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial

import attrs
from pymongo import ReplaceOne, ReturnDocument

from actors import Claim
from socialrec.model import Target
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


@attrs.frozen
class Health:
    latest_ok: Target | None = None
    down_at: datetime | None = None
    """When it last failed its probes, unless it has answered since."""


async def read_health(database: Database) -> dict[str, Health]:
    """By provider and kind of target."""
    return {
        route["_id"]: Health(route["latest_ok"] and Target.of(*route["latest_ok"]), route["down_at"])
        for route in await database.find("routes", {})
    }


async def write_health(database: Database, routes: Mapping[str, Health]) -> None:
    changes = [
        ReplaceOne(
            {"_id": name},
            {"latest_ok": own.latest_ok and (own.latest_ok.id, own.latest_ok.url), "down_at": own.down_at},
            upsert=True,
        )
        for name, own in routes.items()
    ]
    await database.change("routes", changes)
