"""One connection to RabbitMQ with one channel, from trio. Every failure is a BrokerError."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

import aio_pika
import attrs
import trio
from aio_pika.abc import AbstractChannel, AbstractConnection, AbstractIncomingMessage

from actors import Mailbox, plain_errors
from socialrec.bridge import Bridge
from socialrec.broker.address import BrokerAddress
from socialrec.errors import BrokerError

T = TypeVar("T")
Delivery = AbstractIncomingMessage

_CONNECT_SECONDS = 5
_REPLY_SECONDS = 30
_CLOSE_SECONDS = 1

# Each failure is reported by us. Without a handler, Python would print the client's own account of it as well.
for _client in ("aiormq", "aio_pika"):
    logging.getLogger(_client).addHandler(logging.NullHandler())


@attrs.frozen
class Message:
    """A persistent JSON message."""

    body: bytes
    headers: Mapping[str, Any] = attrs.field(factory=dict)
    id: str | None = None
    expires_in: float | None = None


class Channel:
    """Each method crosses to asyncio once, however many messages it carries."""

    _connection: AbstractConnection
    _channel: AbstractChannel

    def __init__(self, bridge: Bridge, address: BrokerAddress) -> None:
        self._bridge = bridge
        self._address = address
        self._handled = Mailbox[Delivery]()
        self._losses = Mailbox[object]()

    async def declare_exchange(self, name: str) -> None:
        await self._run(lambda: self._channel.declare_exchange(name, "topic", durable=True))

    async def check_exchange(self, name: str) -> None:
        await self._run(lambda: self._channel.declare_exchange(name, passive=True))

    async def declare_queue(self, name: str, arguments: Mapping[str, Any]) -> None:
        quorum = {"x-queue-type": "quorum", **arguments}
        await self._run(lambda: self._channel.declare_queue(name, durable=True, arguments=quorum))

    async def bind(self, queue: str, exchange: str, key: str) -> None:
        async def bind() -> None:
            await (await self._channel.get_queue(queue, ensure=False)).bind(exchange, key)

        await self._run(bind)

    async def publish(self, exchange: str, key: str, messages: Sequence[Message]) -> None:
        """Return once the broker has confirmed them all. To the exchange "", `key` is a queue that must exist."""

        async def publish() -> None:
            target = await self._channel.get_exchange(exchange, ensure=False)
            await asyncio.gather(
                *(target.publish(_to_amqp(message), key, mandatory=not exchange) for message in messages)
            )

        if messages:
            await self._run(publish)

    async def consume(self, queue: str, prefetch: int) -> Mailbox[Delivery]:
        """The mailbox never holds more than `prefetch` deliveries."""
        deliveries = Mailbox[Delivery]()

        async def deliver(delivery: Delivery) -> None:
            deliveries.post(delivery)

        async def consume() -> None:
            underlay = await self._channel.get_underlay_channel()
            underlay.on_consumer_cancel_callbacks.add(lambda _: self._losses.post(f"{queue} was deleted"))
            await self._channel.set_qos(prefetch_count=prefetch)
            await (await self._channel.get_queue(queue, ensure=False)).consume(deliver)

        await self._run(consume)
        return deliveries

    async def get(self, queue: str) -> Delivery | None:
        async def get() -> Delivery | None:
            return await (await self._channel.get_queue(queue, ensure=False)).get(fail=False, timeout=None)

        return await self._run(get)

    def acknowledge(self, delivery: Delivery) -> None:
        """It does not wait. If the connection is lost first, the message is delivered again."""
        self._handled.post(delivery)

    async def _send_acknowledgements(self) -> None:
        while True:
            await self._acknowledge(await self._handled.take())

    async def _acknowledge(self, deliveries: list[Delivery]) -> None:
        await self._run(lambda: asyncio.gather(*(delivery.ack() for delivery in deliveries)))

    async def _raise_loss(self) -> None:
        raise self._error((await self._losses.take())[0])

    async def _connect(self) -> None:
        self._connection = await aio_pika.connect(self._address.url)

    async def _open(self) -> None:
        self._channel = await self._connection.channel(on_return_raises=True)
        self._channel.close_callbacks.add(lambda _, cause: self._losses.post(cause))

    async def _run(self, operation: Callable[[], Awaitable[T]], seconds: float = _REPLY_SECONDS) -> T:
        async def translated() -> T:
            try:
                return await operation()
            except (Exception, asyncio.CancelledError) as error:
                # A connection that dies ends the calls in flight with any of a dozen types, cancellation included.
                task = asyncio.current_task()
                if task and task.cancelling():
                    raise asyncio.CancelledError from error
                raise self._error(error) from error

        with trio.move_on_after(seconds):
            return await self._bridge.run(translated())
        raise self._error(f"no answer in {seconds} s")

    def _error(self, cause: object) -> BrokerError:
        return BrokerError(f"RabbitMQ at {self._address.shown}: {str(cause or '') or 'the connection was lost'}")


def _to_amqp(message: Message) -> aio_pika.Message:
    return aio_pika.Message(
        message.body,
        headers=dict(message.headers),
        content_type="application/json",
        delivery_mode=aio_pika.DeliveryMode.PERSISTENT,
        message_id=message.id,
        expiration=message.expires_in,
    )


@contextlib.asynccontextmanager
async def open_channel(bridge: Bridge, address: BrokerAddress) -> AsyncIterator[Channel]:
    """Losing the channel cancels the block, and raises BrokerError."""
    channel = Channel(bridge, address)
    await channel._run(channel._connect, _CONNECT_SECONDS)
    try:
        await channel._run(channel._open, _CONNECT_SECONDS)
        with plain_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(channel._raise_loss)
                nursery.start_soon(channel._send_acknowledgements)
                yield channel
                nursery.cancel_scope.cancel()
    finally:
        with trio.move_on_after(_CLOSE_SECONDS, shield=True), contextlib.suppress(BrokerError):
            await channel._run(channel._connection.close)
