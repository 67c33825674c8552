"""The whole store at a glance: statuses, money over time, and the most reused targets."""

from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial

import attrs

from actors import together
from socialrec.model import Document, Status, to_usd
from socialrec.reports.facts import read_facts
from socialrec.reports.search import Listed, listed
from socialrec.reports.sharing import TARGETS, count_tokens
from socialrec.reports.signals.reuse import traits_of
from socialrec.reports.spend import SpendReport, spend
from socialrec.store import Database
from socialrec.store.budgets import committed, day_id, job_id
from socialrec.store.runs import count_tokens as count_stored

WINDOW = 20_000
"""Statuses and reuse are told for this many of the latest launches, so the time does not grow with the store."""
DAYS = 30

_LISTED = 10
_LATEST = [("first_transfer_at", -1)]


@attrs.frozen
class Day:
    day: date
    daily_usd: Decimal
    """What the daily budget paid."""
    jobs_usd: Decimal
    cap_usd: Decimal | None


@attrs.frozen
class JobBudget:
    name: str
    spent_usd: Decimal
    cap_usd: Decimal


@attrs.frozen
class Reused:
    url: str
    platform: str
    tokens: int
    """Of all that are recorded."""


@attrs.frozen(kw_only=True)
class Overview:
    tokens: int
    unconverged: int
    statuses: dict[str, int]
    days: list[Day]
    jobs: list[JobBudget]
    spending: SpendReport
    reused: list[Reused]
    latest: list[Listed]


async def overview(database: Database, now: datetime, daily_budget: Decimal | None) -> Overview:
    [recent] = await database.aggregate(
        "tokens",
        [
            {"$sort": dict(_LATEST)},
            {"$limit": WINDOW},
            {"$project": {"social_urls.status": 1, "targets": 1}},
            {"$facet": {"statuses": _STATUSES, "targets": _TARGETS}},
        ],
    )
    statuses = {group["_id"]: group["entries"] for group in recent["statuses"]}
    days = [now.date() - timedelta(days=back) for back in reversed(range(DAYS))]
    jobs = await database.find("budgets", {"_id": {"$regex": f"^{job_id('')}"}}, limit=50)
    return Overview(
        **await count_stored(database),
        statuses={status.value: statuses[status] for status in Status if status in statuses},
        days=await _days(database, days, daily_budget),
        jobs=[
            JobBudget(job["_id"].removeprefix(job_id("")), to_usd(committed(job).total()), to_usd(job["cap"]))
            for job in jobs
        ],
        spending=await spend(database, since=days[0]),
        reused=await _reused(database, recent["targets"]),
        latest=await listed(database, {}, _LISTED),
    )


_STATUSES: list[Document] = [
    {"$unwind": "$social_urls"},
    {"$group": {"_id": "$social_urls.status", "entries": {"$sum": 1}}},
]
_TARGETS: list[Document] = [
    {"$unwind": "$targets"},
    {"$group": {"_id": "$targets", "tokens": {"$sum": 1}, "example": {"$first": "$_id"}}},
    {"$match": {"tokens": {"$gt": 1}}},
    {"$sort": {"tokens": -1, "_id": 1}},
    {"$limit": _LISTED * 5},
]


async def _days(database: Database, days: list[date], daily_budget: Decimal | None) -> list[Day]:
    spent: dict[str | None, Decimal] = {}
    for line in (await spend(database, by="day", since=days[0])).lines:
        spent[line.period] = spent.get(line.period, 0) + line.spent_usd
    books = await database.by_id("budgets", map(day_id, days))
    found = []
    for day in days:
        book, total = books.get(day_id(day)), spent.get(day.isoformat(), Decimal(0))
        # A book also holds open reservations, which are not spent yet.
        daily = min(total, to_usd((committed(book) if book else Counter()).total()))
        stored_cap = to_usd(book["cap"]) if book and book["cap"] is not None else None
        found.append(Day(day, daily, total - daily, daily_budget if day == days[-1] else stored_cap))
    return found


async def _reused(database: Database, groups: list[Document]) -> list[Reused]:
    """Leaves out what the signals do not count as reuse, such as a newspaper's home page."""
    examples = await database.by_id("tokens", [group["example"] for group in groups])
    links = {
        entry.link.target.id: entry.link
        for token in await read_facts(database, list(examples.values()))
        for entry in token.entries
        if entry.link.target and any(traits_of(entry))
    }
    ids = [group["_id"] for group in groups if group["_id"] in links][:_LISTED]
    counts = await together(*(partial(count_tokens, database, TARGETS, TARGETS.query(id)) for id in ids))
    found = [Reused(links[id].url, links[id].platform, count) for id, count in zip(ids, counts, strict=True)]
    return sorted(found, key=lambda each: -each.tokens)
