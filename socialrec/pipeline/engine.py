"""Starts the actors of one recorder, is all that the rest of socialrec sees of them, and stops them in order."""

import contextlib
import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

import attrs
import trio

from actors import Lull, Mailbox
from socialrec.model import Clock, Token, TokenRow
from socialrec.pipeline.budget import Treasury
from socialrec.pipeline.catalog import Catalog, http_for
from socialrec.pipeline.context import Context
from socialrec.pipeline.heartbeat import Heartbeat
from socialrec.pipeline.helpers.crew import Crew
from socialrec.pipeline.intake.actor import Intake
from socialrec.pipeline.jobs import Job, Pace, TokenResult, Way
from socialrec.pipeline.keeper import ReplyKeeper
from socialrec.pipeline.passes.actor import Admit, Counters, Passes
from socialrec.pipeline.providers.lookups import Report
from socialrec.pipeline.providers.pools import Pools
from socialrec.pipeline.targets.lock import Question, UrlLock
from socialrec.pipeline.writer.actor import Writer
from socialrec.settings import Settings
from socialrec.sources import Rows, Source, Upstreams
from socialrec.store import leases, open_database, runs
from socialrec.store.events import start_owing_events
from socialrec.store.providers import claims_in
from socialrec.store.tokens import count_tokens

log = logging.getLogger(__name__)

_SHARE_FOR_REPLIES = 0.6


class Companion(Protocol):
    """A part that works beside the actors for as long as they store, such as the relay."""

    async def run(self) -> None: ...

    async def close(self) -> None:
        """Called once the last token is written, while the writer still runs."""


@attrs.frozen(kw_only=True)
class Load:
    """What the actors have done and have in hand."""

    platforms: Mapping[str, Counters]
    tokens_converged: int
    changes: Mapping[str, int]
    paused: Mapping[str, str]
    profiles_waiting: int
    targets_held: int
    writes_waiting: int


class Engine:
    """`front` holds what brings new work or spends, and stops first. `core` holds what stores."""

    def __init__(self, context: Context, source: Source | None, core: trio.Nursery, front: trio.Nursery) -> None:
        self.context = context
        self.second_looks = Job(Way.LOOK, Pace.SPARE)
        self.looks = Counter[str]()
        """How many second looks were `made`, and how many were `merged` into a later one."""
        self.upstreams = Upstreams(context.http, context.settings, context.clock, claims_in(context.database), source)
        to_lock = Mailbox[Question | Report](lull=context.lull)
        self._pools = Pools(context, front, to_lock.post)
        self._lock = UrlLock(context, to_lock, self._pools)
        self._writer = Writer(context)
        self._passes = Passes(context, self._lock, self._writer, self._pools.overdue)
        self._intake = Intake(context, self.upstreams, self._lock, self._writer, self._passes, front)
        self._core = core
        self._companions: list[Companion] = []
        self._stop = trio.Event()
        self._input_done = False
        self._cut_short = False
        for actor in (self._lock, self._writer, self._passes, context.keeper):
            core.start_soon(actor.run)
        for keep in (context.heartbeat.keep, context.treasury.ledger.keep, self._pools.controls.keep_stored):
            core.start_soon(keep)
        core.start_soon(self._writer.announcer.keep_listing)
        front.start_soon(self._pools.flush_last_batches, self._passes.has_backlog)

    # Work in.

    @contextlib.contextmanager
    def feeding(self, job: Job) -> Iterator[None]:
        """Around a job's input: batches linger until it ends, and the job cannot finish before."""
        lull = Lull() if job.way is Way.FILL else self.context.input_lull
        lull.hold()
        try:
            yield
        except BaseException:
            self._cut_short = True
            raise
        finally:
            lull.release()
            job.done()

    async def accept(self, job: Job, rows: Rows) -> None:
        """Return when there is room for more. If cancelled, the rows are still recorded."""
        if rows.reply:
            self.context.keeper.keep(rows.reply)
        if job.on_accepted:
            job.on_accepted([row.address for row in rows.rows])
        await self._intake.accept(job, rows.rows, rows.reply.id if rows.reply else None)

    async def accept_one(self, job: Job, row: TokenRow, listed_in: str | None = None) -> TokenResult:
        """Return once the token is stored. If cancelled, it is still recorded."""
        return await self._intake.accept_one(job, row, listed_in)

    async def admit(self, job: Job, found: Sequence[tuple[Token, Sequence[str] | None]]) -> None:
        """Start passes over stored tokens: over the given URLs of each, or with None over all."""
        await self._passes.wait_for_room()
        now = self.context.clock()
        for token, urls in found:
            self._passes.admit(Admit(job, token, now, urls=urls))

    async def wait_stored(self) -> None:
        """Return when every token that was accepted is stored and admitted, or cannot be."""
        await self._intake.wait_stored()

    async def finish(self, job: Job) -> None:
        """Wait until nothing more can be done for a job whose input has ended."""
        try:
            await job.finished.wait()
        finally:
            self._cut_short |= bool(job.not_reopened or job.unread or not job.finished.is_set())

    # News out.

    @contextlib.contextmanager
    def listening(self, listener: Callable[[Token], None], *, to_every_write: bool = False) -> Iterator[None]:
        """It is told of every token that converges meanwhile, once that is stored. It must not block."""
        announcer = self._writer.announcer
        listeners = announcer.write_listeners if to_every_write else announcer.listeners
        listeners.append(listener)
        try:
            yield
        finally:
            listeners.remove(listener)

    async def published(self, marks: Sequence[tuple[str, str]]) -> None:
        await self._writer.published(marks)

    def load(self) -> Load:
        return Load(
            platforms=self._passes.counters,
            tokens_converged=self._writer.announcer.converged,
            changes=dict(self._writer.noticer.counts),
            paused=self._pools.pauses(),
            profiles_waiting=self._intake.profiles_waiting,
            targets_held=self._lock.held,
            writes_waiting=self._writer.waiting,
        )

    # Its life.

    def accompany(self, companion: Companion) -> None:
        self._companions.append(companion)
        self._core.start_soon(companion.run)

    async def end_input(self) -> None:
        """No more is coming: batches stop lingering, and what was accepted is stored."""
        self._pools.close()
        await self._intake.wait_stored()

    @property
    def is_stopped(self) -> bool:
        return self._stop.is_set()

    def stop(self, *, input_done: bool) -> None:
        """`input_done` says that the host has given all it meant to, so that its job budget may finish."""
        self._input_done = input_done
        self._stop.set()

    async def _load_state(self) -> None:
        await self._pools.controls.load()

    async def _stop_front(self, lifetime: trio.CancelScope) -> None:
        """After `stop` or an error nothing new is sent, and paid calls under way get their share of the time."""
        try:
            await self._stop.wait()
        finally:
            seconds = self.context.settings.drain_seconds
            lifetime.deadline = trio.current_time() + seconds
            self._lock.stop()
            self._passes.stop()
            self._pools.stop_by(trio.current_time() + _SHARE_FOR_REPLIES * seconds)

    async def _drain_core(self) -> None:
        await self.context.lull.wait()
        await self.context.treasury.write_out()
        await self._pools.controls.store()
        await self._writer.announcer.list_finished()
        for companion in self._companions:
            await companion.close()


async def run_engine(
    settings: Settings, clock: Clock, source: Source | None, *, task_status: trio.TaskStatus[Engine]
) -> None:
    """Once started it is ended only by `Engine.stop`, within `drain_seconds`, or by an error."""
    catalog = Catalog(settings)
    with trio.CancelScope() as lifetime:
        async with open_database(settings, write=True) as database, http_for(settings) as http:
            heartbeat, input_lull = Heartbeat(database, settings.lease_seconds), Lull()
            lull = Lull(within=input_lull)
            keeper = ReplyKeeper(database, settings, heartbeat.run, lull)
            async with trio.open_nursery() as core:
                context = Context(
                    settings=settings,
                    clock=clock,
                    database=database,
                    http=http,
                    catalog=catalog,
                    heartbeat=heartbeat,
                    treasury=Treasury(database, settings, heartbeat, clock, core),
                    keeper=keeper,
                    crew=Crew(settings, clock, keeper, core),
                    lull=lull,
                    input_lull=input_lull,
                )
                await _begin_run(context)
                async with trio.open_nursery() as front:
                    engine = Engine(context, source, core, front)
                    await engine._load_state()
                    lifetime.shield = True
                    task_status.started(engine)
                    await engine._stop_front(lifetime)
                    front.cancel_scope.cancel()
                await engine._drain_core()
                core.cancel_scope.cancel()
            await context.treasury.close(input_done=engine._input_done and not engine._cut_short)
            await leases.release(database, heartbeat.run)
            await heartbeat.end({"ended_at": clock(), "after": await count_tokens(database)})
            lifetime.deadline = math.inf
    if lifetime.cancelled_caught:
        log.warning("The stop ran out of time. The next run goes on from what was stored.")


async def _begin_run(context: Context) -> None:
    database = context.database
    if context.settings.amqp_url:
        await start_owing_events(database)
    await context.keeper.store_leftovers()
    last, before = await runs.last_run(database), await count_tokens(database)
    await context.heartbeat.renew({"started_at": context.clock(), "before": before})
    await context.treasury.begin()
    if last and before["unconverged"]:
        if "ended_at" in last:
            why = "ended before they settled"
        elif last["_id"] in await runs.live_runs(database):
            why = "is at work or has only just died, so its leases are waited for"
        else:
            why = "died, so what it paid for is read back before anything is asked again"
        log.info(
            "Going on from the store, where %d of %d tokens are unfinished. The last run, %s, %s.",
            before["unconverged"],
            before["tokens"],
            last["_id"],
            why,
        )
