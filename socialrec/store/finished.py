"""The `finished` collection: the addresses of tokens in the order in which they first converged, in batches.

A batch's id is the number of the last token before it, so batches follow with no gap, whichever process adds them.
"""

from collections.abc import Sequence
from datetime import datetime

from pymongo import UpdateOne

from socialrec.store.database import Database


async def last_finished(database: Database) -> int:
    """The number of the latest."""
    last = await database.find("finished", {}, {"last": 1}, sort=[("_id", -1)], limit=1)
    return int(last[0]["last"]) if last else 0


async def add_finished(database: Database, addresses: Sequence[str], now: datetime) -> None:
    while True:
        last = await last_finished(database)
        batch = {"_id": last, "last": last + len(addresses), "addresses": addresses}
        if not await database.insert("finished", [batch]):
            break
        if await database.find_one("finished", batch, {"_id": 1}):  # It was our own insert, sent twice.
            break
    # A batch expires only once another follows it, so that the numbers never start again.
    await database.change("finished", [UpdateOne({"last": last}, {"$set": {"followed_at": now}})])


async def finished_after(database: Database, number: int, most: int) -> list[tuple[int, str]]:
    """The next numbers and addresses."""
    batches = await database.find("finished", {"last": {"$gt": number}}, sort=[("last", 1)], limit=10)
    numbered = [pair for batch in batches for pair in enumerate(batch["addresses"], batch["_id"] + 1)]
    return [pair for pair in numbered if pair[0] > number][:most]
