"""Opens connections: resolves a name once, checks the addresses, and dials those very addresses."""

import errno
import socket
import ssl
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import ip_address

import httpx
import trio

from socialrec.net.addresses import is_null, is_public
from socialrec.net.descriptors import NONE_LEFT
from socialrec.net.errors import BadCertificate, ForbiddenAnswer, LocalFailure, NoSuchHost, Unreachable
from socialrec.net.origins import literal_address
from socialrec.net.resolver import NO_SUCH_NAME
from socialrec.net.sockets import start_tls

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Gives the IP addresses of a name, or raises `socket.gaierror`."""
Dialler = Callable[[str, int], Awaitable[socket.socket]]
"""Connects to an IP address and port as `socialrec.net.sockets.dial` does, or raises `OSError`."""

_ADDRESSES_PER_FAMILY = 3
_SECONDS_BEFORE_NEXT_ADDRESS = 4
_CONNECT_REASONS: dict[int | None, str] = {
    errno.ECONNREFUSED: "connection_refused",
    errno.ENETUNREACH: "no_network",
}


class Network:
    def __init__(self, resolver: Resolver, dialler: Dialler, tls: ssl.SSLContext | None) -> None:
        self._resolver = resolver
        self._dialler = dialler
        self._tls = tls
        self._tls_lock = trio.Lock()

    async def connect(self, host: str, port: int) -> socket.socket:
        return await _first_to_connect(await self._addresses(host), port, self._dial, _SECONDS_BEFORE_NEXT_ADDRESS)

    async def connect_tls(self, host: str, port: int) -> socket.socket:
        try:
            context = await self.tls_context()
            return await start_tls(await self.connect(host, port), context, host)
        except ssl.SSLCertVerificationError as error:
            raise BadCertificate("bad_certificate") from error
        except OSError as error:
            raise _failure(error, "tls_failed") from error

    async def tls_context(self) -> ssl.SSLContext:
        async with self._tls_lock:
            if self._tls is None:
                # Reading the root certificates takes a third of a second.
                try:
                    self._tls = await trio.to_thread.run_sync(httpx.create_ssl_context)
                except OSError as error:
                    raise LocalFailure("no_descriptors" if error.errno in NONE_LEFT else "no_tls_roots") from error
            return self._tls

    async def _dial(self, address: str, port: int) -> socket.socket:
        try:
            return await self._dialler(address, port)
        except OSError as error:
            raise _failure(error, "connect_failed") from error

    async def _addresses(self, host: str) -> Sequence[str]:
        if literal_address(host):
            return [host]  # The gateway, or one that `origins.split` has checked.
        try:
            found = await self._resolver(host)
        except OSError as error:
            if isinstance(error, socket.gaierror) and error.errno in NO_SUCH_NAME:
                raise NoSuchHost("no_such_host") from error
            raise _failure(error, "resolver_failed") from error
        public = [address for address in found if is_public(ip_address(address))]
        if not public:
            is_blocked = any(is_null(ip_address(address)) for address in found)
            raise ForbiddenAnswer("null_address" if is_blocked else "private_address")
        # IPv4 first: where it is missing it fails at once, while broken IPv6 tends to hang.
        version_4 = [address for address in public if ":" not in address]
        version_6 = [address for address in public if ":" in address]
        return version_4[:_ADDRESSES_PER_FAMILY] + version_6[:_ADDRESSES_PER_FAMILY]


async def _first_to_connect(addresses: Sequence[str], port: int, connect: Dialler, seconds: float) -> socket.socket:
    # One address at a time, not a race, so that a connection never holds more than one descriptor.
    *earlier, last = addresses
    for address in earlier:
        with trio.move_on_after(seconds):
            try:
                return await connect(address, port)
            except LocalFailure:
                raise
            except Unreachable:
                pass
    return await connect(last, port)


def _failure(error: OSError, reason: str) -> Unreachable:
    if error.errno in NONE_LEFT:
        return LocalFailure("no_descriptors")
    return Unreachable(_CONNECT_REASONS.get(error.errno, reason))
