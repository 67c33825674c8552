"""Keeps one part of the service connected to RabbitMQ, through any number of outages."""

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


class Connection:
    """Each part has its own, so that a missing exchange or a blocked publisher stops no other."""

    def __init__(self, name: str, bridge: Bridge, address: BrokerAddress) -> None:
        self.name = name
        self.is_up = False
        self.tried = trio.Event()
        """Set once the first attempt has worked or failed."""
        self._bridge = bridge
        self._address = address
        self._problem: str | None = None

    async def keep(
        self, declare: Callable[[Channel], Awaitable[None]], work: Callable[[Channel], Awaitable[None]]
    ) -> None:
        """Until cancelled. After a BrokerError both start again on a new channel."""

        async def connected() -> None:
            async with open_channel(self._bridge, self._address) as channel:
                await declare(channel)
                if self._problem:
                    log.info("The %s connection is back.", self.name)
                self.is_up, self._problem = True, None
                self.tried.set()
                await work(channel)

        await supervise(connected, restart_on=(BrokerError,), report=self._report, longest_wait=_LONGEST_WAIT)

    def _report(self, error: Exception, _: float) -> None:
        if str(error) != self._problem:
            log.warning("The %s connection is down, and is tried again until it works. %s", self.name, error)
        self.is_up, self._problem = False, str(error)
        self.tried.set()
