"""Puts dead letters back on their queues."""

from collections.abc import Callable, Iterable

from socialrec.bridge import Bridge
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, Delivery, Message, open_channel
from socialrec.broker.topology import WorkQueue

_BATCH = 100


async def requeue(
    bridge: Bridge, address: BrokerAddress, queues: Iterable[WorkQueue], on_moved: Callable[[str, int], None]
) -> None:
    """`on_moved` is told a queue's name and the size of each batch, beginning with 0 if the queue exists.

    Only as many are taken as were there at the start. One that dies again lands behind them, so there is no loop.
    """
    async with open_channel(bridge, address) as channel, open_channel(bridge, address) as publisher:
        for queue in queues:
            if (left := await channel.count(queue.dead)) is None:
                continue
            on_moved(queue.name, 0)
            while letters := await _take(channel, queue.dead, min(left, _BATCH)):
                await publisher.put(queue.name, [Message(letter.body) for letter in letters])
                await channel.acknowledge_now(letters)
                left -= len(letters)
                on_moved(queue.name, len(letters))


async def _take(channel: Channel, queue: str, most: int) -> list[Delivery]:
    letters: list[Delivery] = []
    while len(letters) < most and (letter := await channel.get(queue)) is not None:
        letters.append(letter)
    return letters
