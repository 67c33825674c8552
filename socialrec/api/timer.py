"""The retry timer."""

import logging
import math
from collections.abc import AsyncIterator

import trio

from actors import supervise
from socialrec.errors import StoreError
from socialrec.model import Status
from socialrec.pipeline import retrying
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.job import Job, Scope

log = logging.getLogger(__name__)

_TICKS_TO_OWED_PARTS = 60


async def run_timer(engine: Engine, seconds: float) -> None:
    """A tick only hands work over, so one platform's long queue delays no other's retries."""
    context = engine.context
    due = Job(Scope(keeps_budget=True, patient=True))
    owed = Job(Scope(reopen=frozenset({Status.OK}), keeps_budget=True, patient=True, optional=True))

    async def admit(job: Job, pages: AsyncIterator[retrying.Found]) -> None:
        async for page in pages:
            for token, urls in page:
                engine.passes.admit(job, token, context.clock(), urls=urls)

    async def tick_forever() -> None:
        # A key may have been added or a cap raised since the last start.
        await admit(due, retrying.unfinished_tokens(context, (), in_hand=False))
        ticks = math.inf
        while True:
            await admit(due, retrying.due_tokens(context, context.clock()))
            if ticks >= _TICKS_TO_OWED_PARTS and owed.is_idle:
                await admit(owed, retrying.owing_tokens(context, context.clock()))
                ticks = 0
            ticks += 1
            await trio.sleep(seconds)

    await supervise(
        tick_forever,
        restart_on=(StoreError,),
        report=lambda error, wait: log.warning("The retry timer starts again in %g s: %s", wait, error),
    )
