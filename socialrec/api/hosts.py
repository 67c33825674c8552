"""The recorder for hosts that do not run trio.

Each has every public method of `Recorder`, by its shape: a call, an iterator, or a block that gives an iterator.
"""

import asyncio
import contextlib
import inspect
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterator
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Self

from socialrec.api.pump import FromAsyncio, Pump
from socialrec.api.recorder import Recorder
from socialrec.api.trio_thread import TrioThread
from socialrec.settings import Settings

_Method = Callable[..., Any]
_Start = Callable[[Recorder], Any]


class _Host:
    _thread: TrioThread
    _calling: _Method
    _iterating: _Method
    _block: _Method

    def __init__(self, settings: Settings | None = None, *, retry_seconds: float | None = None) -> None:
        self._arguments = settings, retry_seconds

    def __init_subclass__(cls) -> None:
        for name, method in inspect.getmembers(Recorder, inspect.isfunction):
            if not (name.startswith("_") or hasattr(cls, name)):
                is_block = hasattr(method, "__wrapped__")
                shape = (
                    cls._block if is_block else cls._iterating if inspect.isasyncgenfunction(method) else cls._calling
                )
                setattr(cls, name, cls._mirrored(method, shape))

    @staticmethod
    def _mirrored(method: _Method, shape: _Method) -> _Method:
        @wraps(method)
        def mirror(self: _Host, *arguments: Any, **named: Any) -> Any:
            arguments, named = tuple(map(self._for_trio, arguments)), {k: self._for_trio(v) for k, v in named.items()}
            return shape(self, lambda recorder: method(recorder, *arguments, **named))

        return mirror

    def _for_trio(self, argument: object) -> object:
        return argument

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> _Method: ...


async def _result(start: _Start, recorder: Recorder) -> Any:
    given = start(recorder)
    return await given if inspect.isawaitable(given) else given


class BlockingRecorder(_Host):
    """`with BlockingRecorder(settings) as recorder:` has the methods of `Recorder`, safe from any thread.

    With `retry_seconds` the timer runs too.
    """

    def __enter__(self) -> Self:
        self._thread = TrioThread(*self._arguments)
        try:
            self._thread.opened.result()
        except BaseException:
            self._thread.close(at_once=True)
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._thread.close(at_once=kind is not None)
        try:
            self._thread.closed.result()
        except KeyboardInterrupt:
            self.__exit__(KeyboardInterrupt)
            raise

    def call[T](self, function: Callable[[Recorder], Awaitable[T]]) -> T:
        """Run any trio function on the `Recorder` itself."""
        future, cancel = self._thread.call(function)
        try:
            return future.result()
        except KeyboardInterrupt:
            cancel()
            raise

    def _calling(self, start: _Start) -> Any:
        return self.call(partial(_result, start))

    @contextlib.contextmanager
    def _block(self, start: _Start) -> Iterator[Iterator[Any]]:
        with contextlib.closing(Pump(self._thread, start)) as pump:
            self.call(pump.wait_open)
            yield _Items(self, pump)

    def _iterating(self, start: _Start) -> Iterator[Any]:
        with self._block(start) as items:
            yield from items


class AsyncioRecorder(_Host):
    """`async with AsyncioRecorder(settings) as recorder:` is `BlockingRecorder` for asyncio."""

    async def __aenter__(self) -> Self:
        self._thread, self._loop = TrioThread(*self._arguments), asyncio.get_running_loop()
        try:
            await asyncio.wrap_future(self._thread.opened)
        except BaseException:
            self._thread.close(at_once=True)
            raise
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._thread.close(at_once=kind is not None)
        try:
            await asyncio.wrap_future(self._thread.closed)
        except asyncio.CancelledError:
            await self.__aexit__(asyncio.CancelledError)
            raise

    async def call[T](self, function: Callable[[Recorder], Awaitable[T]]) -> T:
        """Run any trio function on the `Recorder` itself."""
        future, cancel = self._thread.call(function)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            cancel()
            raise

    async def _calling(self, start: _Start) -> Any:
        return await self.call(partial(_result, start))

    @contextlib.asynccontextmanager
    async def _block(self, start: _Start) -> AsyncIterator[AsyncIterator[Any]]:
        with contextlib.closing(Pump(self._thread, start)) as pump:
            await self.call(pump.wait_open)
            yield _Items(self, pump)

    async def _iterating(self, start: _Start) -> AsyncIterator[Any]:
        async with self._block(start) as items:
            async for item in items:
                yield item

    def _for_trio(self, argument: object) -> object:
        return FromAsyncio(argument, self._loop) if isinstance(argument, AsyncIterable) else argument


class _Items:
    """An iterator for either host. A wait that is cancelled loses no item."""

    def __init__(self, host: Any, pump: Pump) -> None:
        self._host, self._pump = host, pump

    @property
    def position(self) -> object:
        """Of `news`."""
        return self._pump.position

    def __iter__(self) -> Self:
        return self

    def __aiter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if not self._pump.ready:
            self._host.call(self._pump.wait_ready)
        return self._pump.take(StopIteration)

    async def __anext__(self) -> Any:
        if not self._pump.ready:
            await self._host.call(self._pump.wait_ready)
        return self._pump.take(StopAsyncIteration)
