"""The `runs` collection: one document for each recorder that was opened, kept alive by its heartbeat.

Liveness is judged on the server's clock, so the clocks of the workers need not agree.
"""

from datetime import datetime

from pymongo import UpdateOne

from socialrec.model import Document
from socialrec.store.database import Database


async def beat(database: Database, run: str, seconds: float, fields: Document | None = None) -> None:
    """Stay alive for so many seconds from now."""
    values = {name: {"$literal": value} for name, value in (fields or {}).items()}
    change = {"alive_until": {"$add": ["$$NOW", int(seconds * 1000)]}, **values}
    await database.change("runs", [UpdateOne({"_id": run}, [{"$set": change}], upsert=True)])


async def live_runs(database: Database) -> set[str]:
    return set(await heartbeats(database))


async def last_run(database: Database) -> Document | None:
    runs = await database.find("runs", {}, sort=[("alive_until", -1)], limit=1)
    return runs[0] if runs else None


async def heartbeats(database: Database) -> dict[str, datetime]:
    """Until when each live run is alive. One that is at work moves its time on."""
    alive = await database.find("runs", {"$expr": {"$gt": ["$alive_until", "$$NOW"]}}, {"alive_until": 1})
    return {run["_id"]: run["alive_until"] for run in alive}
