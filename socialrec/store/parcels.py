"""The `parcels` collection: the messages of each distributed job whose tokens are not stored yet.

A job's input is done when none is left. The command that sends them holds one itself until it has sent the last.
"""

from collections.abc import Sequence

from pymongo import UpdateOne

from socialrec.store.budgets import job_id
from socialrec.store.database import Database


async def begin(database: Database, budget: str, sender: str) -> None:
    """A rerun sends everything again, so what an earlier run noted, and perhaps never sent, is forgotten."""
    await note(database, budget, [sender])
    await database.run(lambda db: db.parcels.delete_many({"budget": budget, "_id": {"$ne": sender}}))


async def note(database: Database, budget: str, ids: Sequence[str]) -> None:
    await database.insert("parcels", [{"_id": id, "budget": budget} for id in ids])


async def finish(database: Database, budget: str, id: str) -> None:
    await database.run(lambda db: db.parcels.delete_one({"_id": id}))
    if not await database.find_one("parcels", {"budget": budget}):
        await database.change("budgets", [UpdateOne({"_id": job_id(budget)}, {"$set": {"input_done": True}})])
