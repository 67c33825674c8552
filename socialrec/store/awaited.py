"""The `awaited` collection: launches that the broker has named and that no upstream knows yet."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pymongo import UpdateOne

from socialrec.store.database import Database

_LONGEST_WAIT_MS = 24 * 3600 * 1000


async def keep_awaited(database: Database, address: str, now: datetime, wait: timedelta) -> None:
    await database.insert("awaited", [{"_id": address, "since": now, "due_at": now + wait}])


async def awaited_after(database: Database, after: str, due_by: datetime | None, most: int) -> list[str]:
    query = {"_id": {"$gt": after}} | ({"due_at": {"$lte": due_by}} if due_by else {})
    return [each["_id"] for each in await database.find("awaited", query, {"_id": 1}, sort=[("_id", 1)], limit=most)]


async def put_off_awaited(database: Database, addresses: Sequence[str], now: datetime) -> None:
    """Each waits as long again as it has waited so far, a day at most."""
    due_at = {"$add": [now, {"$min": [{"$subtract": [now, "$since"]}, _LONGEST_WAIT_MS]}]}
    await database.change(
        "awaited", [UpdateOne({"_id": address}, [{"$set": {"due_at": due_at}}]) for address in addresses]
    )


async def drop_awaited(database: Database, addresses: Sequence[str]) -> int:
    return await database.delete("awaited", {"_id": {"$in": addresses}}) if addresses else 0


async def awaited_since(database: Database, address: str) -> datetime | None:
    found = await database.find_one("awaited", {"_id": address})
    return found["since"] if found else None


async def count_awaited(database: Database) -> int:
    return await database.count("awaited")
