"""Turns host names into addresses with the system's resolver."""

import socket
from collections.abc import Callable, Sequence

import trio
from cachetools import TTLCache

from socialrec.net.descriptors import check_one_is_free, connections_allowed

NO_SUCH_NAME = frozenset({socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)})
_NAME_THAT_EXISTS = "example.com"


def _getaddrinfo(host: str) -> Sequence[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)]


class SystemResolver:
    def __init__(self, look_up: Callable[[str], Sequence[str]] = _getaddrinfo) -> None:
        self._look_up = look_up
        self._answers: TTLCache[str, Sequence[str]] = TTLCache(maxsize=1024, ttl=30)
        # Trio's shared limiter has 40 threads, which 40 dead name servers would hold for half a minute.
        # With a thread of our own for each connection, a slow name delays nothing but itself.
        self._threads = trio.CapacityLimiter(connections_allowed())

    async def __call__(self, host: str) -> Sequence[str]:
        if (addresses := self._answers.get(host)) is None:
            addresses = self._answers[host] = await trio.to_thread.run_sync(
                self._resolve, host, limiter=self._threads, abandon_on_cancel=True
            )
        return addresses

    def _resolve(self, host: str) -> Sequence[str]:
        try:
            return self._ask(host)
        except socket.gaierror as error:
            if error.errno not in NO_SUCH_NAME:
                raise
        # Some systems say "no such name" of every name while they are offline or out of descriptors.
        try:
            self._ask(_NAME_THAT_EXISTS)
        except socket.gaierror:
            raise socket.gaierror(socket.EAI_AGAIN, "no name resolves") from None
        return self._ask(host)  # The trouble may have ended between the two questions.

    def _ask(self, host: str) -> Sequence[str]:
        try:
            return self._look_up(host)
        except socket.gaierror:
            check_one_is_free()
            raise
