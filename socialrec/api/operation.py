"""One command over many tokens. Every way in ends in the same pass."""

import contextlib
import hashlib
import logging
import math
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator, Callable, Collection, Sequence
from datetime import datetime, timedelta

import trio

from socialrec.api.awaited import ask_about_awaited, complete_profiles
from socialrec.api.feeding import Checked, Feeder, Tokens
from socialrec.api.ranges import launches_between
from socialrec.api.ration import Ration
from socialrec.api.summary import Summary, Tally, read_summary
from socialrec.api.watching import Watch
from socialrec.errors import UsageError
from socialrec.model import Status, TokenRow
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.jobs import Job, Pace, TokenResult, Way
from socialrec.pipeline.passes import unfinished
from socialrec.reports.words import moment
from socialrec.sources import Rows
from socialrec.store import Database
from socialrec.store.jobs import end_progress, read_progress, write_progress

log = logging.getLogger(__name__)

REOPENABLE = frozenset(Status) - {Status.OK, Status.PENDING}
_RESUMED_FOR = timedelta(days=14)
_LAUNCH_GAP = timedelta(seconds=3)


def to_reopenable(names: Collection[Status | str]) -> frozenset[Status]:
    if unknown := set(names) - REOPENABLE:
        raise UsageError(f"{min(unknown)!r} cannot be reopened; choose from {', '.join(sorted(REOPENABLE))}")
    return frozenset(map(Status, names))


class Operation:
    """It can give its summary also after it was cancelled."""

    def __init__(self, engine: Engine, on_result: Callable[[TokenResult], None] | None = None) -> None:
        self._engine = engine
        self._context = engine.context
        self._budget = engine.context.settings.policy.job
        self._on_result = on_result
        self._feeder = Feeder()
        self._tally = Tally(engine.context.run, engine.context.treasury.ledger.totals())
        self._changes_before = Counter(engine.load().changes)
        self.tokens_read = 0
        self.is_reading = True

    async def record(self, tokens: Tokens) -> None:
        job = Job(Way.RECORD, budget=self._budget)
        ration = Ration(self._engine, job)

        async def take(rows: list[TokenRow]) -> None:
            await self._engine.accept(job, Rows(rows))

        # A stream may never end, so it is paid for in its own order.
        is_stream = self._on_result or isinstance(tokens.rows if isinstance(tokens, Checked) else tokens, AsyncIterable)
        taking = contextlib.nullcontext(take) if is_stream else ration.looking_ahead(take)
        async with self._running(job, ration), taking as give:
            await self._feeder.feed(tokens, give)

    async def refresh(self, tokens: Tokens) -> None:
        # A list names its own job. A stream cannot, and goes by the name of its budget, if that has one.
        content = (
            hashlib.sha256(repr(tokens).encode(errors="replace")).hexdigest() if isinstance(tokens, Sequence) else ""
        )
        name = content or self._context.settings.policy.budget_name
        job = Job(Way.REFRESH, budget=self._budget, since=self._context.clock())
        async with self._resumed(f"refresh {name}", job) if name else self._running(job):
            await self._feeder.feed(tokens, lambda rows: self._engine.accept(job, Rows(rows)))

    async def backfill(self, start: datetime, end: datetime, limit: int | None = None) -> None:
        context = self._context
        pages = launches_between(context.database, self._engine.upstreams, context.settings, start, end, limit)
        job = Job(Way.FEED, budget=self._budget)
        ration = Ration(self._engine, job)
        await ration.expect(min((end - start) / _LAUNCH_GAP, limit or math.inf))
        async with self._running(job, ration):
            async for page in pages:
                await self._engine.accept(job, page)

    async def watch(self) -> None:
        """Record new launches until cancelled."""
        live, behind = (self._counted(Job(Way.FEED, pace, self._budget)) for pace in (Pace.LIVE, Pace.BACKGROUND))
        await Watch(self._engine, live, behind).run()

    async def retry(self, reopen: Collection[Status | str] = ()) -> None:
        statuses = to_reopenable(reopen)
        job = Job(Way.REOPEN if statuses else Way.RETRY, budget=self._budget, reopen=statuses)
        if statuses:
            running = self._resumed(" ".join(["reopen", *sorted(statuses)]), job)
        else:
            ration = Ration(self._engine, job)
            ration.withhold()
            running = self._running(job, ration)
        owed = Job(Way.FILL, budget=self._budget, since=self._context.clock())
        launches = Job(Way.FEED, budget=self._budget)
        profiles, histories = (Job(Way.COMPLETE, budget=self._budget) for _ in range(2))
        async with self._running(owed), running, self._running(launches), self._running(profiles):
            await complete_profiles(self._engine, profiles, None, only_history=False)
            self._note(await ask_about_awaited(self._engine, launches, only_due=False))
            await self._admit(job, unfinished.unfinished_tokens(self._context, statuses))
            await self._admit(owed, unfinished.owed_tokens(self._context))
        async with self._running(histories):  # They are slow, and all else is done by now.
            await complete_profiles(self._engine, histories, None, only_history=True)

    async def summary(self, database: Database | None = None) -> Summary:
        """Give a `database` once the recorder has closed its own."""
        context = self._context
        if database is None:
            await context.treasury.write_out()
        self._tally.rejected = self._feeder.rejected
        self._tally.changes = dict(Counter(self._engine.load().changes) - self._changes_before)
        return await read_summary(database or context.database, context.catalog, context.clock, self._tally)

    @contextlib.asynccontextmanager
    async def _running(self, job: Job, ration: Ration | None = None) -> AsyncIterator[Job]:
        """The body feeds the job. On leaving, all that it fed is waited for, even if its input has failed."""
        self._counted(job)
        try:
            with self._engine.feeding(job):
                yield job
        except Exception:
            await self._finish(job, ration)
            raise
        self.is_reading = False
        await self._finish(job, ration)

    async def _finish(self, job: Job, ration: Ration | None) -> None:
        if ration:
            await ration.spend()
        await self._engine.finish(job)

    @contextlib.asynccontextmanager
    async def _resumed(self, name: str, job: Job) -> AsyncIterator[Job]:
        """For a job that looks again. Until it has finished, a rerun takes what was observed since it first began."""
        database, now = self._context.database, self._context.clock()
        earlier = await read_progress(database, name)
        if earlier and now - earlier["since"] < _RESUMED_FOR:
            job.since = earlier["since"]
            log.info(
                "Going on with the job that began at %s. What it has looked at is not asked again.",
                moment(earlier["since"]),
            )
        else:
            job.since = now
            await write_progress(database, name, {"since": now})
        async with self._running(job):
            yield job
        if not (job.held or job.unread):
            await end_progress(database, name)

    def _counted(self, job: Job) -> Job:
        job.on_result, job.on_accepted = self._on_result, self._note
        self._tally.jobs.append(job)
        return job

    async def _admit(self, job: Job, pages: unfinished.Found) -> None:
        catalog = self._context.catalog
        async for page in pages:
            now = self._context.clock()
            taken = [
                (token, urls)
                for token, urls in page
                if not token.converged or any(job.takes(entry, now, catalog) for entry in token.entries)
            ]
            self._note([token.address for token, _ in taken])
            await self._engine.admit(job, taken)
            await trio.lowlevel.checkpoint()

    def _note(self, addresses: list[str]) -> None:
        self.tokens_read += len(addresses)
        self._tally.addresses.add(addresses)
