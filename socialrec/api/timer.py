"""The retry timer."""

import logging
import math

import trio

from actors import supervise
from socialrec.api.awaited import ask_about_awaited
from socialrec.errors import StoreError
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.jobs import Job, Pace, Way
from socialrec.pipeline.passes import unfinished

log = logging.getLogger(__name__)

_TICKS_TO_OWED_PARTS = 60


async def run_timer(engine: Engine, seconds: float) -> None:
    """A tick only hands work over, so one platform's long queue delays no other's retries."""
    context = engine.context
    due, owed = Job(Way.RETRY, Pace.BACKGROUND), Job(Way.FILL, Pace.BACKGROUND)
    launches = Job(Way.FEED, Pace.BACKGROUND, context.settings.policy.job)

    async def admit(job: Job, pages: unfinished.Found) -> None:
        async for page in pages:
            await engine.admit(job, page)

    async def tick_forever() -> None:
        # A key may have been added or a cap raised since the last start.
        await admit(due, unfinished.unfinished_tokens(context, (), in_hand=False))
        ticks = math.inf
        while True:
            await admit(due, unfinished.due_tokens(context))
            await ask_about_awaited(engine, launches, only_due=True)
            if ticks >= _TICKS_TO_OWED_PARTS and owed.is_idle:
                await admit(owed, unfinished.owed_tokens(context))
                ticks = 0
            ticks += 1
            await trio.sleep(seconds)

    await supervise(
        tick_forever,
        restart_on=(StoreError,),
        report=lambda error, wait: log.warning("The retry timer starts again in %g s: %s", wait, error),
    )
