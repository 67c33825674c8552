"""The names of exchanges and queues, and how a message is put off or set aside."""

import logging
from collections import Counter
from collections.abc import Mapping

import trio

from socialrec.broker.channel import Channel, Delivery, Message
from socialrec.broker.connection import Connection, Work
from socialrec.broker.frames import OWN_PREFIX
from socialrec.broker.mover import Mover
from socialrec.settings import Settings

log = logging.getLogger(__name__)

EVENT_EXCHANGE = "socialRecordExchange"
EVENT_KEY = "token.social.recorded"
CHANGE_KEY = "token.social.changed"
REASON_HEADER = f"{OWN_PREFIX}reason"
ASKED_HEADER = f"{OWN_PREFIX}asked"

_MOST_DELIVERIES = 50
# RabbitMQ 4 drops a message after 20 deliveries unless told otherwise, and looking at a dead letter is one.
_KEEPS_ALL = {"x-delivery-limit": 1_000_000}


def _dead_letters_to(queue: str) -> dict[str, str]:
    return {
        "x-dead-letter-exchange": "",
        "x-dead-letter-routing-key": queue,
        "x-dead-letter-strategy": "at-least-once",
        "x-overflow": "reject-publish",  # Without it the strategy is ignored.
    }


class WorkQueue:
    """A queue, one whose messages expire back into it, and one for those that cannot be handled."""

    _mover: Mover

    def __init__(self, settings: Settings, event: str, purpose: str, *, one_consumer: bool = False) -> None:
        suffix = "" if settings.env == "prod" else f".{settings.env}"
        self.name, self._later, self.dead = (
            f"socialrec.{event}.{purpose}{role}{suffix}" for role in ("", "-later", "-dead")
        )
        self.outcomes = Counter[str]()
        """How the messages of this process have ended."""
        self._delay = settings.ask_again_seconds
        self._arguments = {"x-delivery-limit": _MOST_DELIVERIES, "x-single-active-consumer": one_consumer}

    async def declare(self, channel: Channel) -> None:
        await channel.declare_queue(self.dead, _KEEPS_ALL)
        await channel.declare_queue(self.name, _dead_letters_to(self.dead) | self._arguments)
        await channel.declare_queue(self._later, _dead_letters_to(self.name))

    async def keep(self, connection: Connection, declare: Work, consume: Work) -> None:
        """Until cancelled. `consume` may postpone its deliveries and set them aside."""

        async def work(channel: Channel, publisher: Channel) -> None:
            async with trio.open_nursery() as nursery:
                self._mover = Mover(publisher, nursery)
                await consume(channel)

        await connection.keep_two(declare, work)

    def finish(self, channel: Channel, delivery: Delivery, outcome: str) -> None:
        self.outcomes[outcome] += 1
        channel.acknowledge(delivery)

    async def postpone(
        self, channel: Channel, delivery: Delivery, body: bytes, headers: Mapping[str, int] | None = None
    ) -> None:
        """The broker does the waiting, so the queue goes on and a crash loses nothing."""
        message = Message(body, headers or {}, expires_in=self._delay)
        await self._mover.move(self._later, message, lambda: self.finish(channel, delivery, "postponed"))

    async def set_aside(self, channel: Channel, delivery: Delivery, reason: str) -> None:
        """A rejection could carry no reason, so the message is published again with one."""

        def moved() -> None:
            log.warning("Moved a message to %s: %s", self.dead, reason)
            self.finish(channel, delivery, "dead")

        await self._mover.move(self.dead, Message(delivery.body, {REASON_HEADER: reason}), moved)


def flow_queue(settings: Settings) -> WorkQueue:
    return WorkQueue(settings, "flow", "record")


def bulk_queue(settings: Settings) -> WorkQueue:
    return WorkQueue(settings, "bulk", "record")


def alert_queue(settings: Settings) -> WorkQueue:
    return WorkQueue(settings, "social-recorded", "namesilo-alert", one_consumer=True)


QUEUES = {"flow": flow_queue, "bulk": bulk_queue, "alert": alert_queue}
