"""The whole store at a glance: statuses, money over time, and the most reused targets."""

from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial

import attrs

from actors import both, together
from socialrec.model import Status, to_usd
from socialrec.model.status import Hold
from socialrec.platforms.traits import BY, SITE, TRACKER, UNREAD
from socialrec.reports.reading import read_facts
from socialrec.reports.signals.reuse import traits_of
from socialrec.reports.spend import SpendReport, spend
from socialrec.reports.words import reason_words
from socialrec.store import Database
from socialrec.store.awaited import count_awaited
from socialrec.store.budgets import committed, day_id, job_books, job_id, read_books
from socialrec.store.holders import count_all_holders
from socialrec.store.sharing import Listed, Trait, among_latest, list_latest
from socialrec.store.standing import Wait, tally_waits
from socialrec.store.tokens import count_tokens, read_tokens

WINDOW = 2_000
"""Statuses and reuse are told for this many of the latest launches, so the time does not grow with the store."""
DAYS = 30

_LISTED = 10
_NO_TARGETS = (BY, SITE, TRACKER, UNREAD, "account:", "content:")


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
    awaited: int
    """Launches from the broker that no upstream knows yet."""
    unfinished: list[tuple[Wait, int]]
    """Why, for the WINDOW that are due first."""
    statuses: dict[str, int]
    days: list[Day]
    jobs: list[JobBudget]
    spending: SpendReport
    reused: list[Reused]
    latest: list[Listed]


async def overview(database: Database, now: datetime, daily_budget: Decimal | None) -> Overview:
    latest, unfinished = await both(
        partial(among_latest, database, WINDOW, _LISTED * 5, _NO_TARGETS), partial(tally_waits, database, WINDOW)
    )
    statuses, shared = latest
    days = [now.date() - timedelta(days=back) for back in reversed(range(DAYS))]
    jobs = await job_books(database, 50)
    return Overview(
        **await count_tokens(database),
        awaited=await count_awaited(database),
        unfinished=unfinished.most_common(),
        statuses={status.value: statuses[status] for status in Status if status in statuses},
        days=await _days(database, days, daily_budget),
        jobs=[
            JobBudget(job["_id"].removeprefix(job_id("")), to_usd(committed(job).total()), to_usd(job["cap"]))
            for job in jobs
        ],
        spending=await spend(database, since=days[0]),
        reused=await _reused(database, shared),
        latest=await list_latest(database, _LISTED),
    )


def why_unfinished(wait: Wait) -> tuple[str, str]:
    """What holds tokens up, and what would help."""
    status, reason, budget = wait
    if status is None:
        return "Its own profile is still to be read", "`socialrec retry` asks the chain and the upstreams again."
    if status == Status.ERROR:
        return "A look-up failed", "It is tried again later, a few times."
    if reason == Hold.BUDGET:
        if budget:
            return f"The cap of the job {budget} is spent", "Run that job again with a larger `--budget`."
        return "The daily cap is spent", "They go on after midnight UTC, or with a larger `--daily-budget`."
    if reason:
        advice = "`socialrec doctor --live` checks the keys." if reason == Hold.CREDENTIALS else "It is tried again."
        return reason_words(reason).capitalize(), advice
    return "A link has not been reached yet", "If nothing is recording, `socialrec retry` takes them up."


async def _days(database: Database, days: list[date], daily_budget: Decimal | None) -> list[Day]:
    spent: dict[str | None, Decimal] = {}
    for line in (await spend(database, by="day", since=days[0])).lines:
        spent[line.period] = spent.get(line.period, 0) + line.spent_usd
    books = await read_books(database, map(day_id, days))
    found = []
    for day in days:
        book, total = books.get(day_id(day)), spent.get(day.isoformat(), Decimal(0))
        # A book also holds open reservations, which are not spent yet.
        daily = min(total, to_usd((committed(book) if book else Counter()).total()))
        stored_cap = to_usd(book["cap"]) if book and book["cap"] is not None else None
        found.append(Day(day, daily, total - daily, daily_budget if day == days[-1] else stored_cap))
    return found


async def _reused(database: Database, shared: dict[str, str]) -> list[Reused]:
    """Leaves out what the signals do not count as reuse, such as a newspaper's home page."""
    examples = await read_tokens(database, shared.values())
    links = {
        entry.link.target.id: entry.link
        for token in await read_facts(database, list(examples.values()), outcomes=False)
        for entry in token.entries
        if entry.link.target and any(traits_of(entry))
    }
    ids = [id for id in shared if id in links][:_LISTED]
    counts = await together(*(partial(count_all_holders, database, Trait((id,))) for id in ids))
    found = [Reused(links[id].url, links[id].platform, count) for id, count in zip(ids, counts, strict=True)]
    return sorted(found, key=lambda each: -each.tokens)
