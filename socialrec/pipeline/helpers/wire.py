"""Carries messages both ways between two processes, over pipes."""

import contextlib
import fcntl
import os
import pickle
import struct
from collections.abc import Callable
from typing import Any

import trio

from actors import Mailbox

_LENGTH = struct.Struct("!I")
_PIPE_BYTES = 2**20


class Wire:
    """All that is posted in one step of the scheduler goes in one write. Both ends are ours, so pickle is safe."""

    def __init__(self) -> None:
        self._unsent = Mailbox[object]()
        self.post = self._unsent.post

    async def run(self, reading: int, writing: int, hear: Callable[[Any], None]) -> None:
        """Until the other end closes."""
        for pipe in (reading, writing):
            os.set_blocking(pipe, False)
            with contextlib.suppress(OSError, AttributeError):  # Only Linux has this.
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._send, writing)
            await _receive(reading, hear)
            nursery.cancel_scope.cancel()

    async def _send(self, pipe: int) -> None:
        with contextlib.suppress(BrokenPipeError):
            while True:
                data = pickle.dumps(await self._unsent.take(), pickle.HIGHEST_PROTOCOL)
                left = memoryview(_LENGTH.pack(len(data)) + data)
                while left:  # Under load a step is long, so none is waited for while the pipe has room.
                    try:
                        left = left[os.write(pipe, left) :]
                    except BlockingIOError:
                        await trio.lowlevel.wait_writable(pipe)


async def _receive(pipe: int, hear: Callable[[Any], None]) -> None:
    buffer = bytearray()
    while True:
        await trio.lowlevel.wait_readable(pipe)
        if not (data := os.read(pipe, _PIPE_BYTES)):
            return
        buffer += data
        while len(buffer) >= _LENGTH.size and len(buffer) >= (end := _LENGTH.size + _LENGTH.unpack_from(buffer)[0]):
            for message in pickle.loads(buffer[_LENGTH.size : end]):
                hear(message)
            del buffer[:end]
