"""Carries the items of iterators between the recorder's thread and its host's."""

import asyncio
import contextlib
import inspect
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable
from functools import partial
from typing import Any

import trio

from actors import Mailbox
from socialrec.api.recorder import Recorder
from socialrec.api.trio_thread import TrioThread

_AHEAD = 200
_END: Any = object()


class Pump:
    """Holds a method's block or iterator open in one trio task, a bounded number of items ahead of the host.

    The host calls `take` and `close`, and has the others run on trio's thread.
    """

    def __init__(self, thread: TrioThread, start: Callable[[Recorder], Any]) -> None:
        self.ready = deque[tuple[Any, object]]()
        self.position: object = None
        self._is_open = self._has_ended = False
        self._error: Exception | None = None
        self._to_host, self._to_pump = Mailbox[None](), Mailbox[None]()
        self.close = thread.call(partial(self._run, start))[1]

    async def _run(self, start: Callable[[Recorder], Any], recorder: Recorder) -> None:
        try:
            given = start(recorder)
            async with contextlib.aclosing(given) if inspect.isasyncgen(given) else given as source:
                self._is_open, self.position = True, getattr(source, "position", None)
                self._to_host.wake()
                async for item in source:
                    self.ready.append((item, getattr(source, "position", None)))
                    self._to_host.wake()
                    while len(self.ready) >= _AHEAD:
                        await self._to_pump.take()
        except Exception as error:
            self._error = error
        finally:
            self._has_ended = True
            self._to_host.wake()

    async def wait_open(self, _: Recorder) -> None:
        while not (self._is_open or self._has_ended):
            await self._to_host.take()
        if self._error and not self._is_open:
            raise self._error

    async def wait_ready(self, _: Recorder) -> None:
        self._to_pump.wake()
        while not (self.ready or self._has_ended):
            await self._to_host.take()

    def take(self, end: type[Exception]) -> Any:
        if not self.ready:
            raise self._error or end
        item, self.position = self.ready.popleft()
        return item


class FromAsyncio(AsyncIterator[Any]):
    """The host's async iterable, which runs on the host's own loop, for trio."""

    def __init__(self, items: AsyncIterable[Any], loop: asyncio.AbstractEventLoop) -> None:
        self._items, self._loop = aiter(items), loop

    async def _next(self) -> Any:
        return await anext(self._items, _END)

    async def __anext__(self) -> Any:
        done, token = trio.Event(), trio.lowlevel.current_trio_token()
        future = asyncio.run_coroutine_threadsafe(self._next(), self._loop)
        future.add_done_callback(lambda _: token.run_sync_soon(done.set))
        try:
            await done.wait()
        finally:
            future.cancel()
        if (item := future.result()) is _END:
            raise StopAsyncIteration
        return item
