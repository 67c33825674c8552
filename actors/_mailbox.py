import math
from collections import deque
from typing import Generic, TypeVar

import trio

T = TypeVar("T")


class Mailbox(Generic[T]):
    """A channel with one reader, who takes all that is waiting at once and so works in batches under load."""

    def __init__(self, capacity: float = math.inf) -> None:
        self._capacity = capacity
        self._messages: deque[T] = deque()
        self._reader = trio.lowlevel.ParkingLot()
        self._senders = trio.lowlevel.ParkingLot()

    def __len__(self) -> int:
        return len(self._messages)

    @property
    def idle(self) -> bool:
        """Whether the reader has finished with every message and is waiting for the next."""
        return bool(self._reader)

    async def send(self, message: T) -> None:
        """Wait for room, then add the message. If cancelled, it was not added.

        It is a checkpoint only if it has to wait, so that a quick sender hands over whole batches.
        """
        while len(self._messages) >= self._capacity:
            await self._senders.park()
        self.post(message)

    def post(self, message: T, *, first: bool = False) -> None:
        """Add the message without waiting.

        This is for messages whose number is already bounded, such as replies to admitted work. Actors that
        form a cycle must use it, or each could wait for room at the next.
        """
        if first:
            self._messages.appendleft(message)
        else:
            self._messages.append(message)
        self.wake()

    def wake(self) -> None:
        """End the reader's wait, with or without a message."""
        if self._reader:
            self._reader.unpark()

    async def take(self, limit: int | None = None, *, timeout: float = math.inf) -> list[T]:
        """Wait for a message, a `wake` or the timeout, and take what is there. If cancelled, nothing is taken."""
        if self._messages:
            await trio.lowlevel.checkpoint()
        else:
            with trio.move_on_after(timeout):
                await self._reader.park()
        taken = [self._messages.popleft() for _ in range(min(len(self), limit or len(self)))]
        self._senders.unpark_all()
        return taken


class Reply(Generic[T]):
    """Carries one value back from an actor."""

    def __init__(self) -> None:
        self._given = trio.Event()
        self._value: T

    def give(self, value: T) -> None:
        self._value = value
        self._given.set()

    async def wait(self) -> T:
        await self._given.wait()
        return self._value
