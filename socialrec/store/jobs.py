"""What is kept of work that outlasts a process.

- `progress` has how far each unfinished `refresh`, `retry --reopen`, `reparse` or `forget` has got.
- `jobs` has the operations that the HTTP API started, for its callers to poll.
- `parcels` has the messages of each distributed job whose tokens are not stored yet. A job's input is done when
  none is left. The command that sends them holds one itself until it has sent the last.
"""

from collections.abc import Sequence

from pymongo import ReplaceOne, UpdateOne

from socialrec.model import Document
from socialrec.store.budgets import job_id
from socialrec.store.database import Database


async def read_progress(database: Database, name: str) -> Document | None:
    return await database.find_one("progress", {"_id": name}, {"_id": 0})


async def write_progress(database: Database, name: str, progress: Document) -> None:
    await database.change("progress", [ReplaceOne({"_id": name}, progress, upsert=True)])


async def end_progress(database: Database, name: str) -> None:
    await database.delete("progress", {"_id": name})


async def insert_job(database: Database, job: Document) -> None:
    await database.insert("jobs", [job])


async def read_job(database: Database, id: str) -> Document | None:
    return await database.find_one("jobs", {"_id": id})


async def update_running_job(database: Database, id: str, fields: Document) -> None:
    await database.change("jobs", [UpdateOne({"_id": id, "status": "running"}, {"$set": fields})])


async def begin_parcels(database: Database, budget: str, sender: str) -> None:
    """A rerun sends everything again, so what an earlier run noted, and perhaps never sent, is forgotten."""
    await note_parcels(database, budget, [sender])
    await database.delete("parcels", {"budget": budget, "_id": {"$ne": sender}})


async def note_parcels(database: Database, budget: str, ids: Sequence[str]) -> None:
    await database.insert("parcels", [{"_id": id, "budget": budget} for id in ids])


async def finish_parcel(database: Database, budget: str, id: str) -> None:
    await database.delete("parcels", {"_id": id})
    if not await database.find_one("parcels", {"budget": budget}):
        await database.change("budgets", [UpdateOne({"_id": job_id(budget)}, {"$set": {"input_done": True}})])
