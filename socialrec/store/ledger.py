"""The `ledger` collection: requests, items and micro-dollars by run, day and provider."""

from collections.abc import Mapping
from datetime import date

import attrs
from pymongo import ReplaceOne

from socialrec.model import Document
from socialrec.store.database import Database


@attrs.define
class Line:
    requests: int = 0
    items: int = 0
    """Targets asked about."""
    billed_items: int = 0
    spent: int = 0
    """Includes the worst case of each request whose outcome is not known."""
    reused: int = 0
    saved_by_reuse: int = 0
    saved_by_batching: int = 0


COUNTERS = tuple(attrs.fields_dict(Line))


async def write_lines(database: Database, run: str, lines: Mapping[tuple[date, str], Line]) -> None:
    documents = [
        {
            "_id": f"{run} {day} {provider}",
            "run": run,
            "day": day.isoformat(),
            "provider": provider,
            **attrs.asdict(line),
        }
        for (day, provider), line in lines.items()
    ]
    await database.change("ledger", [ReplaceOne({"_id": line["_id"]}, line, upsert=True) for line in documents])


async def sum_lines(
    database: Database, by: tuple[str, ...], *, run: str | None = None, since: date | None = None
) -> list[Document]:
    """The counters of one run, or from one day on, summed for each value of the fields in `by`."""
    query = ({"run": run} if run else {}) | ({"day": {"$gte": since.isoformat()}} if since else {})
    group = {"_id": {name: f"${name}" for name in by}, **{name: {"$sum": f"${name}"} for name in COUNTERS}}
    sums = await database.aggregate("ledger", [{"$match": query}, {"$group": group}, {"$sort": {"_id": 1}}])
    return [total.pop("_id") | total for total in sums]
