import math
from collections import deque

import trio

from actors._lull import Lull


class Mailbox[T]:
    """A channel with one reader, who takes all that is waiting at once and so works in batches under load.

    It holds off `lull` from the moment that a message comes until the reader is back and finds nothing.
    """

    def __init__(self, capacity: float = math.inf, *, lull: Lull | None = None) -> None:
        self._capacity = capacity
        self._lull = lull
        self._is_busy = False
        self._urgent: deque[T] = deque()
        self._normal: deque[T] = deque()
        self._reader = trio.lowlevel.ParkingLot()
        self._senders = trio.lowlevel.ParkingLot()

    def __len__(self) -> int:
        return len(self._urgent) + len(self._normal)

    async def send(self, message: T) -> None:
        """Wait for room, then add the message. If cancelled, it was not added.

        It is a checkpoint only if it has to wait, so that a quick sender hands over whole batches.
        """
        await self.wait_for_room()
        self.post(message)

    async def wait_for_room(self) -> None:
        while len(self) >= self._capacity:
            await self._senders.park()

    def post(self, message: T, *, urgent: bool = False) -> None:
        """Add the message without waiting. Urgent ones are taken before the others, each in order of arrival.

        This is for messages whose number is already bounded, such as answers to admitted work. Actors that
        form a cycle must use it, or each could wait for room at the next.
        """
        (self._urgent if urgent else self._normal).append(message)
        if not self._is_busy:
            self._set_busy(True)
        self.wake()

    def wake(self) -> None:
        """End the reader's wait, with or without a message."""
        if self._reader:
            self._reader.unpark()

    async def take(self, limit: int | None = None, *, timeout: float = math.inf) -> list[T]:
        """Wait for a message, a `wake` or the timeout, and take what is there. If cancelled, nothing is taken."""
        if self:
            await trio.lowlevel.checkpoint()
        else:
            self._set_busy(False)
            with trio.move_on_after(timeout):
                await self._reader.park()
            self._set_busy(True)
        count = min(len(self), limit or len(self))
        taken = [(self._urgent or self._normal).popleft() for _ in range(count)]
        self._senders.unpark_all()
        return taken

    def _set_busy(self, is_busy: bool) -> None:
        if self._lull is not None and is_busy != self._is_busy:
            (self._lull.hold if is_busy else self._lull.release)()
        self._is_busy = is_busy


class Promise[T]:
    """Carries one value back from an actor to a task that waits for it."""

    def __init__(self) -> None:
        self._given = trio.Event()
        self._value: T

    def give(self, value: T) -> None:
        self._value = value
        self._given.set()

    async def wait(self) -> T:
        await self._given.wait()
        return self._value
