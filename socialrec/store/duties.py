"""Work that only one of the processes on a database does at a time."""

from pymongo import UpdateOne

from socialrec.store.database import Database


async def claim_duty(database: Database, name: str, run: str, seconds: float) -> bool:
    """Become or stay, for so long by the server's clock, the run that has the duty. With 0 it is given up."""
    is_free = {"$or": [{"$eq": ["$run", run]}, {"$lte": ["$until", "$$NOW"]}]}
    claim = {"_id": "$_id", "run": run, "until": {"$add": ["$$NOW", int(seconds * 1000)]}}
    await database.change(
        "duties", [UpdateOne({"_id": name}, [{"$replaceWith": {"$cond": [is_free, claim, "$$ROOT"]}}], upsert=True)]
    )
    return await database.find_one("duties", {"_id": name, "run": run}) is not None
