"""The timer: retries, owed parts and second looks."""

import logging
import math
from functools import partial

import trio

from actors import supervise, together
from socialrec.api.awaited import ask_about_awaited, complete_profiles
from socialrec.api.second_looks import SecondLooks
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
    profiles = Job(Way.COMPLETE, Pace.BACKGROUND)

    async def admit(job: Job, pages: unfinished.Found) -> None:
        async for page in pages:
            await engine.admit(job, page)

    async def take_up_what_is_due() -> None:
        # Since the last start a key may have been added, a cap raised, or a profile left half read.
        await admit(due, unfinished.unfinished_tokens(context, (), in_hand=False))
        await complete_profiles(engine, profiles, None, only_history=False)
        ticks = math.inf
        while True:
            await admit(due, unfinished.due_tokens(context))
            await ask_about_awaited(engine, launches, only_due=True)
            await complete_profiles(engine, profiles, context.clock(), only_history=False)
            if ticks >= _TICKS_TO_OWED_PARTS and not owed.in_hand:
                await admit(owed, unfinished.owed_tokens(context))
                ticks = 0
            ticks += 1
            await trio.sleep(seconds)

    async def read_histories() -> None:
        while True:
            await complete_profiles(engine, profiles, context.clock(), only_history=True)
            await trio.sleep(seconds)

    def report(error: Exception, wait: float) -> None:
        log.warning("The retry timer starts again in %g s: %s", wait, error)

    tasks = (take_up_what_is_due, read_histories, partial(SecondLooks(engine).run, seconds))
    await together(*(partial(supervise, task, restart_on=(StoreError,), report=report) for task in tasks))
