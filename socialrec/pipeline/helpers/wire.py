"""What a recorder and its helper send each other, and the pipes that carry it."""

import contextlib
import fcntl
import os
import pickle
import struct
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import trio

from actors import Mailbox
from socialrec.model import Result, Target
from socialrec.store.packing import Packed

_LENGTH = struct.Struct("!I")
_PIPE_BYTES = 2**20


class Errand(NamedTuple):
    """A call to make. Its `reply_id` names it in all further messages."""

    reply_id: str
    service: str
    targets: Sequence[Target]


class Wait(NamedTuple):
    """The route waits for the `permit` or `make_room` of the recorder's call."""

    reply_id: str
    method: str


class Resume(NamedTuple):
    reply_id: str


class Cancel(NamedTuple):
    reply_id: str


class Done(NamedTuple):
    reply_id: str
    outcome: Mapping[Target, Result] | Exception
    """What the route gave or raised."""
    overheard: dict[Target, Result]
    quiet_for: float
    packed: Packed | None
    heard_at: datetime | None


class Failed(NamedTuple):
    """The route has a bug, which the recorder is to meet and report itself."""

    reply_id: str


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
