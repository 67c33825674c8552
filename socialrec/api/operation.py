"""One command over many tokens. Every way in ends in the same pass."""

import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Collection
from datetime import datetime

import trio

from socialrec.api.feeding import Feeder, Tokens
from socialrec.api.summary import Summary, Tally, read_summary
from socialrec.errors import UsageError
from socialrec.model import Status, TokenRow
from socialrec.pipeline import retrying
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.job import Job, Scope, TokenResult
from socialrec.sources import follow_launches, scan_range
from socialrec.store import Database
from socialrec.store.rates import claims_in

log = logging.getLogger(__name__)

REOPENABLE = frozenset(Status) - {Status.OK, Status.PENDING}


async def within_limit(
    database: Database, pages: AsyncIterator[list[TokenRow]], limit: int | None
) -> AsyncIterator[list[TokenRow]]:
    """`limit` counts tokens that were not stored yet."""
    room = limit
    async for rows in pages:
        if room is not None:
            stored = await database.by_id("tokens", [row.address for row in rows], {"_id": 1})
            new = [row for row in rows if row.address not in stored][:room]
            rows, room = [row for row in rows if row.address in stored] + new, room - len(new)
        yield rows
        if room == 0:
            return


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
        self._tally = Tally(engine.context.lease.run, engine.context.treasury.ledger.totals())
        self.tokens_read = 0
        self.is_reading = True

    async def record(self, tokens: Tokens) -> None:
        async with self._job(Scope(budget=self._budget)) as job:
            await self._feeder.feed(tokens, lambda rows: self._accept(job, rows))

    async def refresh(self, tokens: Tokens) -> None:
        since = self._context.clock()
        scope = Scope(reopen=frozenset({Status.OK}), since=since, reads_profiles_again=True, budget=self._budget)
        async with self._job(scope) as job:
            await self._feeder.feed(tokens, lambda rows: self._accept(job, rows))

    async def backfill(self, start: datetime, end: datetime, limit: int | None = None) -> None:
        context = self._context
        pages = scan_range(context.http, context.settings, start, end, claims_in(context.database))
        async with self._job(Scope(budget=self._budget)) as job:
            async for rows in within_limit(context.database, pages, limit):
                await self._accept(job, rows)

    async def watch(self) -> None:
        """Record new launches until cancelled."""
        job = Job(Scope(budget=self._budget, live=True, patient=True), self._on_result)
        self._tally.jobs.append(job)
        context = self._context
        async for launches in follow_launches(context.http, context.settings, claims_in(context.database)):
            if launches.gap:
                log.warning("Some launches may have been missed just now. `socialrec backfill` can fill the gap.")
            await self._accept(job, launches.rows)

    async def retry(self, reopen: Collection[Status | str] = ()) -> None:
        context, statuses = self._context, to_reopenable(reopen)
        now, own_budget = context.clock(), self._budget is None
        scope = Scope(reopen=statuses, since=now, budget=self._budget, keeps_budget=own_budget)
        owed_scope = Scope(reopen=frozenset({Status.OK}), budget=self._budget, keeps_budget=own_budget, optional=True)
        async with self._job(owed_scope) as owed, self._job(scope) as job:
            await self._admit(job, retrying.unfinished_tokens(context, statuses))
            await self._admit(owed, retrying.owing_tokens(context, now))

    async def summary(self, database: Database | None = None) -> Summary:
        """Give a `database` once the recorder has closed its own."""
        context = self._context
        if database is None:
            await context.treasury.write_out()
        self._tally.rejected = self._feeder.rejected
        return await read_summary(database or context.database, context.catalog, context.clock, self._tally)

    @contextlib.asynccontextmanager
    async def _job(self, scope: Scope) -> AsyncIterator[Job]:
        """The body feeds the job. On leaving, all that it fed is waited for, even if its input has failed."""
        job = Job(scope, self._on_result)
        self._tally.jobs.append(job)
        try:
            with self._engine.feeding(job):
                yield job
        except Exception:
            await self._engine.finish(job)
            raise
        self.is_reading = False
        await self._engine.finish(job)

    async def _accept(self, job: Job, rows: list[TokenRow]) -> None:
        self._note([row.address for row in rows])
        await self._engine.intake.accept(job, rows)

    async def _admit(self, job: Job, pages: AsyncIterator[retrying.Found]) -> None:
        context = self._context
        async for page in pages:
            now = context.clock()
            for token, urls in page:
                if not token.converged or any(job.scope.takes(entry, now, context.catalog) for entry in token.entries):
                    self._note([token.address])
                    self._engine.passes.admit(job, token, now, urls=urls)
            await trio.lowlevel.checkpoint()

    def _note(self, addresses: list[str]) -> None:
        self.tokens_read += len(addresses)
        self._tally.addresses.add(addresses)
