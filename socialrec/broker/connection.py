"""Keeps one part of the service connected to RabbitMQ, through any number of outages."""

import contextlib
import logging
from collections.abc import Awaitable, Callable

import trio

from actors import supervise
from socialrec.bridge import Bridge
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, open_channel
from socialrec.errors import BrokerError

log = logging.getLogger(__name__)

_LONGEST_WAIT = 5

Work = Callable[[Channel], Awaitable[None]]


class Connection:
    """Each part has its own, so that a missing exchange or a blocked publisher stops no other."""

    def __init__(self, name: str, bridge: Bridge, address: BrokerAddress) -> None:
        self.name = name
        self.tried = trio.Event()
        """Set once the first attempt has worked or failed."""
        self._bridge = bridge
        self._address = address
        self._problem: str | None = None
        self._channels: list[Channel] = []

    @property
    def alarm(self) -> str | None:
        """Why the broker holds back what this part publishes."""
        return next((channel.alarm for channel in self._channels if channel.alarm), None)

    @property
    def is_up(self) -> bool:
        return bool(self._channels) and not self.alarm

    async def keep(self, declare: Work, work: Work) -> None:
        """Until cancelled. After a BrokerError both start again on a new channel."""
        await self._keep(1, declare, work)

    async def keep_two(self, declare: Work, work: Callable[[Channel, Channel], Awaitable[None]]) -> None:
        """Likewise with two connections, which are lost and made together."""
        await self._keep(2, declare, work)

    async def _keep(self, count: int, declare: Work, work: Callable[..., Awaitable[None]]) -> None:
        async def connected() -> None:
            async with contextlib.AsyncExitStack() as stack:
                channels = [
                    await stack.enter_async_context(open_channel(self._bridge, self._address)) for _ in range(count)
                ]
                await declare(channels[0])
                if self._problem:
                    log.info("The %s connection is back.", self.name)
                self._channels, self._problem = channels, None
                self.tried.set()
                await work(*channels)

        await supervise(connected, restart_on=(BrokerError,), report=self._report, longest_wait=_LONGEST_WAIT)

    def _report(self, error: Exception, _: float) -> None:
        if str(error) != self._problem:
            log.warning("The %s connection is down, and is tried again until it works. %s", self.name, error)
        self._channels, self._problem = [], str(error)
        self.tried.set()
