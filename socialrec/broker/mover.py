"""Moves deliveries to other queues, and keeps their consumer from waiting for that."""

from collections.abc import Callable

import trio

from socialrec.broker.channel import Channel, Message

_MOST_WAITING = 100


class Mover:
    """`publisher` is not the connection that consumes: under an alarm it is blocked, and acks would be too."""

    def __init__(self, publisher: Channel, nursery: trio.Nursery) -> None:
        self._publisher = publisher
        self._nursery = nursery
        self._places = trio.Semaphore(_MOST_WAITING)

    async def move(self, queue: str, message: Message, then: Callable[[], None]) -> None:
        """It waits only for a place. `then` is called once the queue has the message."""

        async def move() -> None:
            await self._publisher.put(queue, [message])
            self._places.release()
            then()

        await self._places.acquire()
        self._nursery.start_soon(move)
