"""The one crossing from trio to the asyncio libraries (pymongo, aio-pika).

trio-asyncio's last release is from before Python 3.14, so three things are made up for here: it subclasses parts of
asyncio that have gone since, it does not tell the interpreter which loop is running, as tasks now require, and it does
not take the `context` that transports now pass.
"""

import asyncio
import contextlib
import math
import types
import warnings
from collections.abc import AsyncIterator, Coroutine, Generator
from typing import Any

import trio

from actors import plain_errors

_CALLBACKS_A_STEP = 256


def _import_trio_asyncio() -> Any:
    """It also replaces functions of asyncio for the whole process. We need none of that, and put them back."""
    events: Any = asyncio.events
    before = [(vars(module), dict(vars(module))) for module in (asyncio, asyncio.events, asyncio.tasks)]
    events.BaseDefaultEventLoopPolicy = events._BaseDefaultEventLoopPolicy
    vars(asyncio)["AbstractChildWatcher"] = object
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            import trio_asyncio
    finally:
        del events.BaseDefaultEventLoopPolicy, vars(asyncio)["AbstractChildWatcher"]
        for names, originals in before:
            names.update(originals)
    return trio_asyncio


_trio_asyncio = _import_trio_asyncio()


class Bridge:
    def __init__(self, loop: Any) -> None:
        self._loop = loop

    async def run[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run an asyncio coroutine from any trio task. Cancelling the caller cancels it."""
        result: T = await self._loop.run_aio_coroutine(coroutine)
        return result


@contextlib.asynccontextmanager
async def open_bridge() -> AsyncIterator[Bridge]:
    with plain_errors():
        async with _trio_asyncio.open_loop(queue_len=math.inf) as loop:
            _drive_callbacks(loop)
            _accept_contexts(loop)
            loop._check_callback = lambda *_: None  # It is slow, and asyncio's own loop makes it only to debug.
            await loop.synchronize()  # Its main loop was waiting already, and takes the next callback the old way.
            yield Bridge(loop)


def _accept_contexts(loop: Any) -> None:
    add_reader, add_writer = loop._add_reader, loop._add_writer
    loop._add_reader = lambda *arguments, context=None: add_reader(*arguments)
    loop._add_writer = lambda *arguments, context=None: add_writer(*arguments)


def _drive_callbacks(loop: Any) -> None:
    """trio-asyncio runs one callback for each step of trio's scheduler, and a query takes a dozen callbacks.

    With hundreds of requests in each step, every query would take most of a second.
    """
    run_one = loop._main_loop_one

    async def run_ready(no_wait: bool) -> None:
        await run_one(no_wait)
        with contextlib.suppress(trio.WouldBlock):
            for _ in range(_CALLBACKS_A_STEP):
                await run_one(no_wait=True)

    loop._main_loop_one = lambda no_wait=False: _as_running_loop(loop, run_ready(no_wait))


@types.coroutine
def _as_running_loop(loop: Any, coroutine: Coroutine[Any, Any, None]) -> Generator[Any, Any]:
    """The loop is asyncio's running one during each step of a trio coroutine, and at no other time."""
    answer = None
    while True:
        other = asyncio._get_running_loop()
        asyncio._set_running_loop(loop)
        try:
            request = coroutine.send(answer)
        except StopIteration:
            return
        finally:
            asyncio._set_running_loop(other)
        answer = yield request
