"""The `runs` collection: one document for each recorder that was opened, kept alive by its heartbeat.

Liveness is judged on the server's clock, so the clocks of the workers need not agree.
"""

from pymongo import UpdateOne

from socialrec.model import Document
from socialrec.store.database import Database
from socialrec.store.tokens import UNCONVERGED


async def count_tokens(database: Database) -> Document:
    return {
        "tokens": await database.count("tokens"),
        "unconverged": await database.count("tokens", UNCONVERGED),
    }


async def beat(database: Database, run: str, seconds: float, fields: Document | None = None) -> None:
    """Stay alive for so many seconds from now."""
    values = {name: {"$literal": value} for name, value in (fields or {}).items()}
    change = {"alive_until": {"$add": ["$$NOW", int(seconds * 1000)]}, **values}
    await database.change("runs", [UpdateOne({"_id": run}, [{"$set": change}], upsert=True)])


async def live_runs(database: Database) -> set[str]:
    alive = await database.find("runs", {"$expr": {"$gt": ["$alive_until", "$$NOW"]}}, {"_id": 1})
    return {run["_id"] for run in alive}


async def last_run(database: Database) -> Document | None:
    runs = await database.find("runs", {}, sort=[("alive_until", -1)], limit=1)
    return runs[0] if runs else None
