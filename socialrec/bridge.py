"""The one crossing from trio to the asyncio libraries (pymongo, aio-pika).

trio-asyncio's last release is from before Python 3.14, so two things are made up for here: it subclasses parts of
asyncio that have gone since, and it does not tell the interpreter which loop is running, as tasks now require.
"""

import asyncio
import contextlib
import heapq
import math
import selectors
import types
import warnings
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from functools import partial
from typing import Any

import sniffio
import trio

from actors import plain_errors

_CALLBACKS_A_STEP = 256
_READS_A_STEP = 32
_SOON_SECONDS = 0.025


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
    """trio-asyncio takes a step of trio's scheduler for each callback, and a query has a dozen callbacks.

    With hundreds of requests in each step, every query would take most of a second. So here a callback runs in the
    step that causes it: the caller's, or the one that finds a socket ready.
    """

    def __init__(self, loop: Any) -> None:
        self._loop = loop
        self._ready = deque[asyncio.Handle]()
        self._is_running = self._is_called_for = False
        self._in_main_loop, self._main_loop_one = loop.call_soon, loop._main_loop_one
        loop.call_soon, loop.call_later = self._call_soon, self._call_later
        loop._main_loop_one = lambda no_wait=False: _as_running_loop(loop, self._step(no_wait))
        # It would start and cancel a trio task for each read. Instead one task watches a selector of asyncio's kind.
        loop._selector, loop._add_callback = selectors.DefaultSelector(), self._ready.append
        loop._cancel_fds = lambda: None
        for name in ("_add_reader", "_add_writer"):
            setattr(loop, name, partial(getattr(asyncio.SelectorEventLoop, name), loop))
        loop._nursery.start_soon(self._watch_sockets, loop._selector)

    async def run[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run an asyncio coroutine from any trio task. Cancelling the caller cancels it."""
        try:
            await trio.lowlevel.checkpoint_if_cancelled()
            self._loop._check_closed()
        except BaseException:
            coroutine.close()
            raise
        task = self._run_now(partial(asyncio.Task, coroutine, loop=self._loop))
        result: T = await self._loop.run_aio_future(task)
        return result

    def _call_soon(self, callback: Callable[..., object], *arguments: object, context: Any = None) -> asyncio.Handle:
        self._ready.append(handle := asyncio.Handle(callback, arguments, self._loop, context))
        if not self._is_running:
            self._call_for_main_loop()
        return handle

    def _call_for_main_loop(self) -> None:
        if not self._is_called_for:
            self._in_main_loop(self._run_now, partial(setattr, self, "_is_called_for", False))
            self._is_called_for = True

    def _run_now[T](self, first: Callable[[], T]) -> T:
        """And then the callbacks that are ready."""
        other_loop, other_library = asyncio._get_running_loop(), sniffio.thread_local.name
        asyncio._set_running_loop(self._loop)
        sniffio.thread_local.name, self._is_running = "asyncio", True
        try:
            result = first()
            for _ in range(_CALLBACKS_A_STEP):
                if not self._ready:
                    break
                if not (handle := self._ready.popleft()).cancelled():
                    handle._run()
            return result
        finally:
            asyncio._set_running_loop(other_loop)
            sniffio.thread_local.name, self._is_running = other_library, False
            if self._ready:
                self._call_for_main_loop()

    async def _watch_sockets(self, selector: Any) -> None:
        """A large message takes many reads or writes, and all that its socket is ready for are made in one step."""
        while True:
            await trio.lowlevel.wait_readable(selector.fileno())
            for _ in range(_READS_A_STEP):
                if not (events := selector.select(0)):
                    break
                self._run_now(partial(self._loop._process_events, events))

    def _call_later(
        self, delay: float, callback: Callable[..., object], *arguments: object, context: Any = None
    ) -> asyncio.TimerHandle:
        """Each query sets a timer and cancels it. The main loop is woken only for one that is due before all others."""
        loop = self._loop
        timer = asyncio.TimerHandle(loop.time() + delay, callback, arguments, loop, context)
        if loop._timers and loop._timers[0] <= timer:
            heapq.heappush(loop._timers, timer)
        else:
            loop._queue_handle(timer)
        return timer

    async def _step(self, no_wait: bool) -> None:
        """Of the main loop. Cancelled timers are dropped a few at a time, so that it does not wake for each."""
        timers, soon = self._loop._timers, self._loop.time() + _SOON_SECONDS
        while timers and timers[0].cancelled() and timers[0].when() < soon:
            heapq.heappop(timers)
        await self._main_loop_one(no_wait)
        with contextlib.suppress(trio.WouldBlock):
            for _ in range(_CALLBACKS_A_STEP):
                await self._main_loop_one(no_wait=True)


@contextlib.asynccontextmanager
async def open_bridge() -> AsyncIterator[Bridge]:
    with plain_errors():
        async with _trio_asyncio.open_loop(queue_len=math.inf) as loop:
            bridge = Bridge(loop)
            loop._check_callback = lambda *_: None  # It is slow, and asyncio's own loop makes it only to debug.
            await loop.synchronize()  # Its main loop was waiting already, and takes the next callback the old way.
            yield bridge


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
