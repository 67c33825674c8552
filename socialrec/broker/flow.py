"""Records the tokens that `token.flow` names. A message is acknowledged only once its token is stored."""

import json
import logging
import math
from datetime import timedelta

import trio

from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, Delivery
from socialrec.broker.connection import Connection
from socialrec.broker.messages import address_in
from socialrec.broker.topology import ASKED_HEADER, flow_queue
from socialrec.errors import InputError
from socialrec.model import TokenRow
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.jobs import Job, Pace, Way
from socialrec.store.awaited import keep_awaited

log = logging.getLogger(__name__)

_PREFETCH = 500
_REBIND_SECONDS = 30
_QUIET_SECONDS = 60
_LIVE_SECONDS = 60


class FlowConsumer:
    def __init__(self, engine: Engine, address: BrokerAddress, exchange: str) -> None:
        self._settings = engine.context.settings
        self.queue = flow_queue(self._settings)
        self.connection = Connection("flow", engine.context.database.bridge, address)
        self._engine = engine
        self._exchange = exchange
        self._job = Job(Way.FEED, Pace.LIVE, self._settings.policy.job)
        self._quiet_until = -math.inf
        self._live_until = -math.inf

    def is_live(self) -> bool:
        """Whether messages have come lately."""
        return trio.current_time() < self._live_until

    async def run(self) -> None:
        await self.queue.keep(self.connection, self._declare, self._consume)

    async def _declare(self, channel: Channel) -> None:
        await channel.check_exchange(self._exchange)
        await self.queue.declare(channel)
        await self._bind(channel)

    async def _bind(self, channel: Channel) -> None:
        await channel.bind(self.queue.name, self._exchange, self._settings.flow_key)

    async def _stay_bound(self, channel: Channel) -> None:
        """An exchange that is deleted and made anew has lost its bindings, and nobody is told."""
        while True:
            await trio.sleep(_REBIND_SECONDS)
            await self._bind(channel)

    async def _consume(self, channel: Channel) -> None:
        deliveries = await channel.consume(self.queue.name, _PREFETCH)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._stay_bound, channel)
            while True:
                for delivery in await deliveries.take():
                    self._live_until = trio.current_time() + _LIVE_SECONDS
                    nursery.start_soon(self._handle, channel, delivery)

    async def _handle(self, channel: Channel, delivery: Delivery) -> None:
        try:
            address = address_in(delivery.body)
        except InputError as error:
            await self.queue.set_aside(channel, delivery, str(error))
            return
        result = await self._engine.accept_one(self._job, TokenRow(address))
        if result.token:
            self.queue.finish(channel, delivery, "stored")
            return
        asked = _times_asked(delivery) + (result.problem is None)  # An outage uses up no try.
        if asked > self._settings.ask_again_times:
            context, wait = self._engine.context, timedelta(seconds=asked * self._settings.ask_again_seconds)
            await keep_awaited(context.database, address, context.clock(), wait)
            log.info("No upstream knows %s, after %d tries. It is kept, and the timer asks again.", address, asked)
            self.queue.finish(channel, delivery, "unknown")
            return
        if result.problem:
            self._report_outage(result.problem)
        body = json.dumps({"tokenAddress": address}).encode()
        await self.queue.postpone(channel, delivery, body, {ASKED_HEADER: asked})

    def _report_outage(self, problem: str) -> None:
        if trio.current_time() >= self._quiet_until:
            self._quiet_until = trio.current_time() + _QUIET_SECONDS
            log.warning("New tokens wait in the broker until the upstream is back: %s", problem)


def _times_asked(delivery: Delivery) -> int:
    asked = delivery.headers.get(ASKED_HEADER)
    return max(0, asked) if isinstance(asked, int) else 0
