"""Starts the actors of one recorder, and stops them in an order that loses nothing."""

import contextlib
import logging
import math
from collections.abc import Awaitable, Callable, Iterator

import attrs
import trio

from socialrec.model import Clock
from socialrec.net import open_http
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.context import Context, Counters
from socialrec.pipeline.intake import Intake
from socialrec.pipeline.job import Job
from socialrec.pipeline.lease import Lease
from socialrec.pipeline.passes import Passes
from socialrec.pipeline.reuse import Rules
from socialrec.pipeline.treasury import Treasury
from socialrec.pipeline.url_lock import UrlLock
from socialrec.pipeline.writer import Writer
from socialrec.platforms import all_platforms
from socialrec.settings import Settings
from socialrec.sources import Source, default_source
from socialrec.store import open_database, runs
from socialrec.store.events import start_owing_events
from socialrec.store.rates import claims_in

log = logging.getLogger(__name__)

_SHARE_FOR_REPLIES = 0.6
_TICK = 0.002


@attrs.define(eq=False)
class Engine:
    context: Context
    intake: Intake
    passes: Passes
    lock: UrlLock
    writer: Writer
    core: trio.Nursery
    """Its tasks outlive a cancelled host, until the last result is stored."""
    before_close: list[Callable[[], Awaitable[None]]] = attrs.field(factory=list)
    """Each is run then, while the writer still works."""
    input_done: bool = False
    """Set before a stop that leaves nothing of the job outside the store."""
    cut_short: bool = False
    """Whether some input was dropped or some reopened entry held back, so that the job is not finished."""
    stop: trio.Event = attrs.field(factory=trio.Event)

    @property
    def is_quiet(self) -> bool:
        return self.passes.idle and self.lock.idle and self.writer.idle

    @contextlib.contextmanager
    def feeding(self, job: Job) -> Iterator[None]:
        """Around a job's input: batches linger until it ends, and the job cannot finish before."""
        self.intake.busy += not job.scope.optional
        try:
            yield
        except BaseException:
            self.cut_short = True
            raise
        finally:
            self.intake.busy -= not job.scope.optional
            job.done()

    async def finish(self, job: Job) -> None:
        await job.finished.wait()
        self.passes.forget(job)
        self.cut_short |= bool(job.held_settled or job.unread)


async def run_engine(
    settings: Settings, clock: Clock, source: Source | None, *, task_status: trio.TaskStatus[Engine]
) -> None:
    """Once started it is ended only by `Engine.stop`, within `drain_seconds`, or by an error."""
    catalog = Catalog(settings)
    with trio.CancelScope() as lifetime:
        async with (
            open_database(settings, write=True) as database,
            open_http(settings.gateway, settings.request_seconds) as http,
        ):
            lease = Lease(database, settings.lease_seconds)
            async with trio.open_nursery() as core:
                context = Context(
                    settings=settings,
                    clock=clock,
                    database=database,
                    http=http,
                    catalog=catalog,
                    rules=Rules.of(settings),
                    lease=lease,
                    treasury=Treasury(database, settings, lease, clock, core),
                    counters={platform: Counters() for platform in all_platforms()},
                )
                await _begin_run(context)
                async with trio.open_nursery() as front:
                    engine = _start_actors(
                        context, source or default_source(http, settings, claims_in(database)), core, front
                    )
                    lifetime.shield = True
                    task_status.started(engine)
                    try:
                        await engine.stop.wait()
                    finally:
                        lifetime.deadline = trio.current_time() + settings.drain_seconds
                        engine.lock.stopping = engine.passes.stopping = True
                        engine.lock.pools.stop_by(trio.current_time() + _SHARE_FOR_REPLIES * settings.drain_seconds)
                        front.cancel_scope.cancel()
                while not (engine.is_quiet and context.treasury.idle):  # noqa: ASYNC110 (it asks four actors)
                    await trio.sleep(_TICK)
                for last_step in engine.before_close:
                    await last_step()
                core.cancel_scope.cancel()
            await context.treasury.close(input_done=engine.input_done and not engine.cut_short)
            await lease.end({"ended_at": clock(), "after": await runs.count_tokens(database)})
            lifetime.deadline = math.inf
    if lifetime.cancelled_caught:
        log.warning("The stop ran out of time. The next run goes on from what was stored.")


def _start_actors(context: Context, source: Source, core: trio.Nursery, front: trio.Nursery) -> Engine:
    """`front` holds what brings new work or spends, and stops first. `core` holds what stores."""
    lock = UrlLock(context, front)
    writer = Writer(context)
    passes = Passes(context, lock, writer)
    engine = Engine(context, Intake(context, source, lock, writer, passes, front), passes, lock, writer, core)
    for actor in (
        lock.run,
        writer.run,
        passes.draw_from_backlog,
        context.lease.keep,
        context.treasury.ledger.keep,
    ):
        core.start_soon(actor)
    front.start_soon(
        lock.pools.flush_last_batches, lambda: engine.is_quiet and not engine.intake.busy, passes.has_backlog
    )
    return engine


async def _begin_run(context: Context) -> None:
    database = context.database
    if context.settings.amqp_url:
        await start_owing_events(database)
    last, before = await runs.last_run(database), await runs.count_tokens(database)
    await context.lease.renew({"started_at": context.clock(), "before": before})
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
