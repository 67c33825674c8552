"""The recorder for a host that does not run trio. It gets a thread of its own."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Collection, Iterable
from concurrent.futures import Future
from typing import Any, Self

import trio

from actors import plain_errors
from socialrec.api.feeding import TokenInput
from socialrec.api.recorder import Recorder, open_recorder
from socialrec.api.statistics import Statistics
from socialrec.api.summary import Summary
from socialrec.errors import UsageError
from socialrec.inputs import Rejected
from socialrec.model import Status
from socialrec.pipeline.jobs import TokenResult
from socialrec.settings import Settings


class _RecorderThread:
    """Runs calls on a recorder in its own trio thread, and gives their futures."""

    def __init__(self, settings: Settings | None, retry_seconds: float | None) -> None:
        self.opened, self.closed = Future[None](), Future[None]()
        for future in (self.opened, self.closed):
            future.set_running_or_notify_cancel()  # So that a cancelled waiter cannot cancel it.
        self._settings = settings
        self._retry_seconds = retry_seconds
        self._lock = threading.Lock()
        self._calls: set[Future[Any]] = set()
        self._started = Future[trio.lowlevel.TrioToken]()
        self._closing = trio.Event()
        self._scope = trio.CancelScope()
        self._is_open = False
        threading.Thread(target=self._run, name="socialrec", daemon=True).start()

    def _run(self) -> None:
        error: BaseException | None = None
        try:
            trio.run(self._serve)
        except BaseException as caught:
            error = caught
        with self._lock:
            self._is_open = False
        for future in self._calls | {self.opened}:
            if not future.done():
                future.set_exception(error or UsageError("the recorder was closed"))
        if error:
            self.closed.set_exception(error)
        else:
            self.closed.set_result(None)

    async def _serve(self) -> None:
        self._started.set_result(trio.lowlevel.current_trio_token())
        with self._scope, plain_errors():
            async with open_recorder(self._settings) as self._recorder, trio.open_nursery() as self._nursery:
                if self._retry_seconds is not None:
                    self._nursery.start_soon(self._recorder.run_retry_timer, self._retry_seconds)
                self._is_open = True
                self.opened.set_result(None)
                await self._closing.wait()
                self._nursery.cancel_scope.cancel()

    def call[T](self, function: Callable[[Recorder], Awaitable[T]]) -> Future[T]:
        future = Future[T]()
        future.set_running_or_notify_cancel()

        async def run() -> None:
            try:
                future.set_result(await function(self._recorder))
            except Exception as error:
                future.set_exception(error)
            self._calls.discard(future)

        def start() -> None:
            if not self._nursery.cancel_scope.cancel_called:
                self._nursery.start_soon(run)

        with self._lock:
            if not self._is_open:
                raise UsageError("this recorder is closed")
            self._calls.add(future)
            self._soon(start)
        return future

    def close(self, *, at_once: bool) -> None:
        with self._lock:
            self._is_open = False
        self._soon(self._scope.cancel if at_once else self._closing.set)

    def _soon(self, function: Callable[[], object]) -> None:
        try:
            self._started.result().run_sync_soon(function)
        except trio.RunFinishedError:
            return  # The thread is about to fail every open call.


async def _statistics(recorder: Recorder) -> Statistics:
    return recorder.statistics()


class BlockingRecorder:
    """`with BlockingRecorder(settings) as recorder:` has the methods of `Recorder`, safe from any thread.

    With `retry_seconds` the retry timer runs too.
    """

    def __init__(self, settings: Settings | None = None, *, retry_seconds: float | None = None) -> None:
        self._arguments = settings, retry_seconds

    def __enter__(self) -> Self:
        self._thread = _RecorderThread(*self._arguments)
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

    def record(self, token: TokenInput) -> TokenResult:
        return self._thread.call(lambda recorder: recorder.record(token)).result()

    def submit(self, token: TokenInput) -> bool:
        return self._thread.call(lambda recorder: recorder.submit(token)).result()

    def record_many(self, tokens: Iterable[TokenInput | Rejected]) -> Summary:
        return self._thread.call(lambda recorder: recorder.record_many(tokens)).result()

    def retry(self, *, reopen: Collection[Status | str] = ()) -> Summary:
        return self._thread.call(lambda recorder: recorder.retry(reopen=reopen)).result()

    def statistics(self) -> Statistics:
        return self._thread.call(_statistics).result()

    def call[T](self, function: Callable[[Recorder], Awaitable[T]]) -> T:
        """Run any trio function on the `Recorder` itself."""
        return self._thread.call(function).result()


class AsyncioRecorder:
    """`async with AsyncioRecorder(settings) as recorder:` is `BlockingRecorder` for asyncio."""

    def __init__(self, settings: Settings | None = None, *, retry_seconds: float | None = None) -> None:
        self._arguments = settings, retry_seconds

    async def __aenter__(self) -> Self:
        self._thread = _RecorderThread(*self._arguments)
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

    async def record(self, token: TokenInput) -> TokenResult:
        return await self.call(lambda recorder: recorder.record(token))

    async def submit(self, token: TokenInput) -> bool:
        return await self.call(lambda recorder: recorder.submit(token))

    async def record_many(self, tokens: Iterable[TokenInput | Rejected]) -> Summary:
        return await self.call(lambda recorder: recorder.record_many(tokens))

    async def retry(self, *, reopen: Collection[Status | str] = ()) -> Summary:
        return await self.call(lambda recorder: recorder.retry(reopen=reopen))

    async def statistics(self) -> Statistics:
        return await self.call(_statistics)

    async def call[T](self, function: Callable[[Recorder], Awaitable[T]]) -> T:
        """Run any trio function on the `Recorder` itself."""
        return await asyncio.wrap_future(self._thread.call(function))
