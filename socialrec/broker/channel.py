"""One connection to RabbitMQ with one channel, from trio. Every failure is a BrokerError."""

import asyncio
import contextlib
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any

import aio_pika
import attrs
import trio
from aio_pika.abc import AbstractChannel, AbstractConnection, AbstractIncomingMessage
from aio_pika.connection import make_url
from aio_pika.exceptions import ChannelNotFoundEntity, DeliveryError, PublishError

from actors import Mailbox, plain_errors
from socialrec.bridge import Bridge
from socialrec.broker.address import BrokerAddress
from socialrec.broker.transport import Transport
from socialrec.errors import BrokerError

log = logging.getLogger(__name__)

Delivery = AbstractIncomingMessage
"""It has its body and those of our own headers that are integers. See `frames`."""

_CONNECT_SECONDS = 5
_REPLY_SECONDS = 30
_CLOSE_SECONDS = 1
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5
_QUIET_SECONDS = 60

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

    def __init__(self, bridge: Bridge, address: BrokerAddress, *, patient: bool) -> None:
        self.alarm: str | None = None
        """Why the broker reads nothing from this connection. It says so only once we have published."""
        self._patient = patient
        self._transport = Transport(self._hear_alarm)
        self._calls = set[trio.CancelScope]()
        self._quiet_until = -math.inf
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

    async def count(self, queue: str) -> int | None:
        """The messages that wait in a queue, or None if there is no such queue."""

        async def count() -> int | None:
            with contextlib.suppress(ChannelNotFoundEntity):
                async with self._connection.channel() as spare:  # A missing queue closes the channel that asks.
                    return (await spare.declare_queue(queue, passive=True)).declaration_result.message_count
            return None

        return await self._run(count)

    async def publish(self, exchange: str, key: str, messages: Sequence[Message]) -> list[bool]:
        """Whether the broker confirmed each. One that a full queue refused has still reached the other queues.

        To the exchange "", `key` is a queue that must exist.
        """

        async def confirmed(publishing: Awaitable[object]) -> bool:
            try:
                await publishing
            except PublishError:
                raise self._error(f"there is no queue {key}") from None
            except DeliveryError:
                return False
            return True

        async def publish() -> list[bool]:
            target = await self._channel.get_exchange(exchange, ensure=False)
            return await asyncio.gather(
                *(confirmed(target.publish(_to_amqp(message), key, mandatory=not exchange)) for message in messages)
            )

        return await self._run(publish) if messages else []

    async def put(self, queue: str, messages: Sequence[Message]) -> None:
        """Return once the queue has them all. No other gets them, so sending the refused again makes no duplicate."""
        pause = _FIRST_PAUSE
        while not all(taken := await self.publish("", queue, messages)):
            messages = [message for message, is_taken in zip(messages, taken, strict=True) if not is_taken]
            if trio.current_time() >= self._quiet_until:
                self._quiet_until = trio.current_time() + _QUIET_SECONDS
                log.warning("The queue %s refuses messages, as a full one does. They wait until it has room.", queue)
            await trio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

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
            await self.acknowledge_now(await self._handled.take())

    async def acknowledge_now(self, deliveries: list[Delivery]) -> None:
        await self._run(lambda: asyncio.gather(*(delivery.ack() for delivery in deliveries)))

    async def _raise_loss(self) -> None:
        raise self._error((await self._losses.take())[0])

    def _hear_alarm(self, alarm: str | None) -> None:
        if alarm and not self._patient:
            self._losses.post(alarm)
        elif alarm and not self.alarm:
            log.warning("RabbitMQ at %s is %s. Publishing waits until that ends.", self._address.shown, alarm)
        self.alarm = alarm
        for call in self._calls:
            call.deadline = self._deadline(_REPLY_SECONDS)

    def _deadline(self, seconds: float) -> float:
        """A blocked connection is waited for, since a new one would only be blocked with the same messages."""
        return math.inf if self.alarm else trio.current_time() + seconds

    async def _connect(self) -> None:
        self._connection = connection = aio_pika.Connection(make_url(self._address.url))
        connection.kwargs["transport_factory"] = self._transport  # `aio_pika.connect` does not pass it on.
        await connection.connect()

    async def _close(self) -> None:
        if self.alarm:
            self._transport.abort()  # The broker would not read a goodbye.
        await self._connection.close()

    async def _open(self) -> None:
        self._channel = await self._connection.channel(on_return_raises=True)
        self._channel.close_callbacks.add(lambda _, cause: self._losses.post(cause))

    async def _run[T](self, operation: Callable[[], Awaitable[T]], seconds: float = _REPLY_SECONDS) -> T:
        async def translated() -> T:
            try:
                return await operation()
            except BrokerError:
                raise
            except (Exception, asyncio.CancelledError) as error:
                # A connection that dies ends the calls in flight with any of a dozen types, cancellation included.
                task = asyncio.current_task()
                if task and task.cancelling():
                    raise asyncio.CancelledError from error
                raise self._error(error) from error

        with trio.move_on_at(self._deadline(seconds)) as call:
            self._calls.add(call)
            try:
                return await self._bridge.run(translated())
            finally:
                self._calls.remove(call)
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
async def open_channel(bridge: Bridge, address: BrokerAddress, *, patient: bool = True) -> AsyncIterator[Channel]:
    """Losing the channel cancels the block, and raises BrokerError. So does an alarm, unless it is `patient`."""
    channel = Channel(bridge, address, patient=patient)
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
            await channel._run(channel._close)
