"""The one crossing from trio to the asyncio libraries (pymongo, aio-pika)."""

import contextlib
import math
from collections.abc import AsyncIterator, Coroutine
from typing import Any, TypeVar

import trio
import trio_asyncio

from actors import plain_errors

T = TypeVar("T")

_CALLBACKS_A_STEP = 256

# Importing trio-asyncio makes every later `asyncio.run` of the host, in any thread, use a loop built on trio.
# This gives code outside trio its own event loop policy back.
trio_asyncio._loop._FakedPolicy.policy = trio_asyncio._loop._original_policy


class Bridge:
    def __init__(self, loop: Any) -> None:
        self._loop = loop

    async def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run an asyncio coroutine from any trio task. Cancelling the caller cancels it."""
        result: T = await self._loop.run_aio_coroutine(coroutine)
        return result


@contextlib.asynccontextmanager
async def open_bridge() -> AsyncIterator[Bridge]:
    with plain_errors():
        async with trio_asyncio.open_loop(queue_len=math.inf) as loop:
            _run_callbacks_together(loop)
            yield Bridge(loop)


def _run_callbacks_together(loop: Any) -> None:
    """trio-asyncio runs one callback for each step of trio's scheduler, and a query takes a dozen callbacks.

    With hundreds of requests in each step, every query would take most of a second.
    """
    run_one = loop._main_loop_one

    async def run_ready(no_wait: bool = False) -> None:
        await run_one(no_wait)
        with contextlib.suppress(trio.WouldBlock):
            for _ in range(_CALLBACKS_A_STEP):
                await run_one(no_wait=True)

    loop._main_loop_one = run_ready
