"""This run's budget channels and its part of the ledger."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial

import attrs
import trio

from actors import Balance, BudgetChannel, Tally, together
from socialrec.model import Clock, Document, to_micro
from socialrec.pipeline.heartbeat import Heartbeat
from socialrec.settings import Policy, Settings
from socialrec.store import Database
from socialrec.store.budgets import StoredBook, day_id, job_id
from socialrec.store.ledger import Line, write_lines

# An Apify item costs 25 times an X one, so without a share of its own it would leave X nothing.
_APIFY_DAILY_SHARE = Decimal("0.6")
_BACKLOG_HEAD_START = 0.1
_DAY = timedelta(days=1)
_FLUSH_SECONDS = 2


@attrs.frozen
class Purse:
    """Who pays."""

    budget: str | None
    paced: bool = False
    """Backlog on the daily budget, which must leave live tokens their share."""


def caps_of(policy: Policy, *, daily: bool) -> Document:
    """The cap of the daily or the job budget and its caps by provider, in micro-dollars."""
    cap = policy.daily_budget if daily else policy.budget
    shares = {"apify": cap * _APIFY_DAILY_SHARE} if daily and cap is not None else {}
    return {
        "cap": None if cap is None else to_micro(cap),
        "caps": {provider: to_micro(usd) for provider, usd in {**shares, **policy.provider_caps}.items()},
    }


class Ledger:
    def __init__(self, database: Database, run: str, clock: Clock) -> None:
        self._database = database
        self._run = run
        self._clock = clock
        self._lines: dict[tuple[date, str], Line] = defaultdict(Line)
        self._unwritten: set[tuple[date, str]] = set()
        self._writing = trio.Lock()

    def line(self, provider: str) -> Line:
        """Today's line, for the caller to add to."""
        key = self._clock().date(), provider
        self._unwritten.add(key)
        return self._lines[key]

    def totals(self) -> dict[str, tuple[int, int]]:
        """Requests and micro-dollars so far, by provider."""
        totals: dict[str, tuple[int, int]] = {}
        for (_, provider), line in self._lines.items():
            requests, spent = totals.get(provider, (0, 0))
            totals[provider] = requests + line.requests, spent + line.spent
        return totals

    async def flush(self) -> None:
        async with self._writing:
            keys, self._unwritten = self._unwritten, set()
            try:
                await write_lines(self._database, self._run, {key: self._lines[key] for key in keys})
            except trio.Cancelled:
                self._unwritten |= keys
                raise

    async def keep(self) -> None:
        while True:
            await trio.sleep(_FLUSH_SECONDS)
            await self.flush()


class _BookWithLedger:
    """Writes money to the ledger along with the budget, so that the two agree after a crash."""

    def __init__(self, book: StoredBook, ledger: Ledger) -> None:
        self._book = book
        self._ledger = ledger
        self._entered: Mapping[str, Tally] = {}

    async def read(self) -> Balance:
        return await self._book.read()

    async def write(self, mine: Mapping[str, Tally]) -> bool:
        before = self._entered
        self._enter(mine)
        written, _ = await together(partial(self._book.write, mine), self._ledger.flush)
        if not written:
            self._enter(before)
        return bool(written)

    def _enter(self, tallies: Mapping[str, Tally]) -> None:
        for provider in {*tallies, *self._entered}:
            new, old = tallies.get(provider, Tally()), self._entered.get(provider, Tally())
            self._ledger.line(provider).spent += new.spent + new.reserved - old.spent - old.reserved
        self._entered = tallies


class Treasury:
    """Owns a budget channel for each book that this run draws on, and starts each at its first use."""

    def __init__(
        self, database: Database, settings: Settings, heartbeat: Heartbeat, clock: Clock, nursery: trio.Nursery
    ) -> None:
        self.ledger = Ledger(database, heartbeat.run, clock)
        self.spent_by_platform = Counter[str]()
        self._database = database
        self._settings = settings
        self._heartbeat = heartbeat
        self._clock = clock
        self._nursery = nursery
        self._books: dict[str, StoredBook] = {}
        self._channels: dict[str, BudgetChannel] = {}

    async def write_out(self) -> None:
        """Return when what has been settled so far is in the stored ledger."""
        for channel in list(self._channels.values()):
            await channel.wait_written()
        await self.ledger.flush()

    def book_id(self, budget: str | None) -> str:
        """Which book pays for a job's work, or with None for the work of today."""
        return day_id(self._clock().date()) if budget is None else job_id(budget)

    def channel(self, book_id: str) -> BudgetChannel:
        if book_id not in self._channels:
            channel = self._channels[book_id] = BudgetChannel(_BookWithLedger(self._book(book_id), self.ledger))
            self._nursery.start_soon(channel.run)
        return self._channels[book_id]

    def _book(self, id: str) -> StoredBook:
        if id not in self._books:
            # Another run may store other caps under our job's name, which must not raise ours.
            policy, is_daily = self._settings.policy, not id.startswith(job_id(""))
            caps = caps_of(policy, daily=is_daily) if is_daily or id == self.book_id(policy.job) else None
            self._books[id] = StoredBook(self._database, id, self._heartbeat.run, self._heartbeat.live_runs, caps)
        return self._books[id]

    def share(self, purse: Purse) -> float:
        """Backlog may take the day's total only as far as the day has gone, or it would take all at midnight."""
        if not purse.paced:
            return 1
        now = self._clock()
        return max(_BACKLOG_HEAD_START, (now - datetime.combine(now.date(), time(), UTC)) / _DAY)

    def reopens_at(self, purse: Purse) -> datetime:
        """When work that a cap held back is worth trying again. A job's cap may have been raised by then."""
        now = self._clock()
        if purse.budget is None and not purse.paced:
            return datetime.combine(now.date() + _DAY, time(), UTC)
        return now + timedelta(minutes=self._settings.backoff_minutes)

    async def begin(self) -> None:
        policy = self._settings.policy
        if policy.job is not None:
            await self._book(job_id(policy.job)).begin_job(caps_of(policy, daily=False))

    async def close(self, *, input_done: bool) -> None:
        """Call it once the channels have stopped."""
        await self.ledger.flush()
        own = self.book_id(self._settings.policy.job)
        for id, book in self._books.items():
            await book.close(input_done=input_done and id == own)
