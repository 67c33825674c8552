"""A recorder in a thread of its own, and the futures of calls to it."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

import trio

from actors import plain_errors
from socialrec.api.recorder import Recorder, open_recorder
from socialrec.errors import UsageError
from socialrec.settings import Settings


class TrioThread:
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

    def call[T](self, function: Callable[[Recorder], Awaitable[T]]) -> tuple[Future[T], Callable[[], None]]:
        """Also gives what cancels the call, after which the future never ends."""
        future, scope = Future[T](), trio.CancelScope()
        future.set_running_or_notify_cancel()

        async def run() -> None:
            try:
                with scope:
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
        return future, lambda: self._soon(scope.cancel)

    def close(self, *, at_once: bool) -> None:
        with self._lock:
            self._is_open = False
        self._soon(self._scope.cancel if at_once else self._closing.set)

    def _soon(self, function: Callable[[], object]) -> None:
        try:
            self._started.result().run_sync_soon(function)
        except trio.RunFinishedError:
            return  # The thread is about to fail every open call.
