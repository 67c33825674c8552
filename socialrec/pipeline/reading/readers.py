"""Runs the parsers of pages."""

import contextlib
import fcntl
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import trio

from actors import Mailbox, Promise
from socialrec import platforms
from socialrec.pipeline.reading.helper import LENGTH, framed

_QUICK_BYTES = 32 * 1024
_THREADS = 2  # More would only take turns at the interpreter lock, and make the event loop wait for it.
_BUSY_SECONDS, _WINDOW_SECONDS = 0.15, 2
"""Parsing for this long within that long starts a helper. A small or slow run never does."""
_BYTES_AHEAD = 4 * 2**20
"""Sent to one helper and not answered. With more the recorder's own core is the quicker."""
_PIPE_BYTES = 2**20
_CORES_IN_USE = 2
"""By the recorder and by MongoDB. With only these, a helper was measured to gain nothing."""


class PageReaders:
    """A helper only makes things quicker: what it fails to read, for whatever reason, is read here."""

    def __init__(self, most_helpers: int, nursery: trio.Nursery) -> None:
        self._startable = min(most_helpers, (os.process_cpu_count() or 1) - _CORES_IN_USE)
        self._nursery = nursery
        self._threads = trio.CapacityLimiter(_THREADS)
        self._helpers: list[_Helper] = []
        self._busy, self._window_ends = 0.0, 0.0

    async def run[T](self, size: float, read: Callable[[], T]) -> T:
        """`read` must be pure, and go through pickle like its result."""
        helper = min(self._helpers, key=lambda each: each.waiting_bytes, default=None)
        is_free = helper and helper.is_ready and (helper.waiting_bytes < _BYTES_AHEAD or size > _QUICK_BYTES)
        if helper and is_free and (answer := await helper.ask(read)):
            result: T = answer[0]
            return result
        if size <= _QUICK_BYTES:  # That costs less than the change of thread.
            result, seconds = _timed(read)
        else:
            result, seconds = await trio.to_thread.run_sync(_timed, read, limiter=self._threads, abandon_on_cancel=True)
        self._note(seconds)
        return result

    def _note(self, seconds: float) -> None:
        if (now := trio.current_time()) > self._window_ends:
            self._busy, self._window_ends = 0, now + _WINDOW_SECONDS
        self._busy += seconds
        if self._busy > _BUSY_SECONDS and self._startable > 0 and all(each.is_ready for each in self._helpers):
            self._startable, self._busy = self._startable - 1, 0
            self._helpers.append(helper := _Helper())
            self._nursery.start_soon(self._keep, helper)

    async def _keep(self, helper: _Helper) -> None:
        await helper.run()
        self._helpers.remove(helper)


def _timed[T](read: Callable[[], T]) -> tuple[T, float]:
    began = time.perf_counter()
    return read(), time.perf_counter() - began


class _Helper:
    def __init__(self) -> None:
        self.is_ready = False
        self.waiting_bytes = 0
        self._unsent = Mailbox[bytes]()
        self._waiting = deque[tuple[Promise[tuple[Any, ...]], int]]()

    async def ask(self, read: Callable[[], object]) -> tuple[Any, ...]:
        """The result alone in a tuple, or an empty one."""
        promise, frame = Promise[tuple[Any, ...]](), framed(read)
        self._waiting.append((promise, len(frame)))
        self.waiting_bytes += len(frame)
        self._unsent.post(frame)
        del frame
        return await promise.wait()

    async def run(self) -> None:
        """Until the process ends. It is killed on cancellation, and ends by itself if we are."""
        command = [sys.executable, "-P", "-m", "socialrec.pipeline.reading.helper", *platforms.MODULES]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        with contextlib.suppress(OSError):
            process = await trio.lowlevel.open_process(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,
            )
            assert process.stdin and process.stdout
            try:
                async with process.stdin, process.stdout, trio.open_nursery() as nursery:
                    nursery.start_soon(self._send, process.stdin)
                    await self._receive(process.stdout)
                    nursery.cancel_scope.cancel()
            finally:
                process.kill()
                with trio.CancelScope(shield=True):
                    await process.wait()
        self.is_ready = False
        for promise, _ in self._waiting:
            promise.give(())

    async def _send(self, pipe: trio.abc.SendStream) -> None:
        _widen(pipe)
        with contextlib.suppress(trio.BrokenResourceError):
            while True:
                for frame in await self._unsent.take():
                    await _write(pipe, frame)

    async def _receive(self, pipe: trio.abc.ReceiveStream) -> None:
        _widen(pipe)
        buffer = bytearray()
        while data := await pipe.receive_some(_PIPE_BYTES):
            buffer += data
            while len(buffer) >= LENGTH.size and len(buffer) >= (end := LENGTH.size + LENGTH.unpack_from(buffer)[0]):
                if self.is_ready:
                    promise, size = self._waiting.popleft()
                    self.waiting_bytes -= size
                    promise.give(pickle.loads(buffer[LENGTH.size : end]))
                self.is_ready = True
                del buffer[:end]


async def _write(pipe: Any, frame: bytes) -> None:
    """Under load a step of the scheduler is long, so none is waited for while the pipe has room."""
    try:
        written = os.write(pipe.fileno(), frame)
    except OSError:
        written = 0
    if written < len(frame):
        await pipe.send_all(memoryview(frame)[written:])


def _widen(pipe: Any) -> None:
    with contextlib.suppress(OSError, AttributeError):  # Only Linux has this.
        fcntl.fcntl(pipe.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
