"""Opens connections: resolves a name once, checks the addresses, and dials those very addresses."""

import errno
import socket
import ssl
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address

import httpx
import trio

from socialrec.net.addresses import is_public
from socialrec.net.errors import BadCertificate, NoSuchHost, Refused, Unreachable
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
    errno.EMFILE: "no_descriptors",
    errno.ENFILE: "no_descriptors",
}


class Network:
    def __init__(self, resolver: Resolver, dialler: Dialler, tls: ssl.SSLContext | None) -> None:
        self._resolver = resolver
        self._dialler = dialler
        self._tls = tls
        self._tls_lock = trio.Lock()

    async def connect(self, host: str, port: int) -> socket.socket:
        # One address at a time, not a race, so that a connection never holds more than one descriptor.
        *earlier, last = await self._addresses(host)
        for address in earlier:
            with trio.move_on_after(_SECONDS_BEFORE_NEXT_ADDRESS), suppress(OSError):
                return await self._dialler(address, port)
        try:
            return await self._dialler(last, port)
        except OSError as error:
            raise Unreachable(_CONNECT_REASONS.get(error.errno, "connect_failed")) from error

    async def connect_tls(self, host: str, port: int) -> socket.socket:
        try:
            context = await self.tls_context()
            return await start_tls(await self.connect(host, port), context, host)
        except ssl.SSLCertVerificationError as error:
            raise BadCertificate("bad_certificate") from error
        except OSError as error:
            raise Unreachable(_CONNECT_REASONS.get(error.errno, "tls_failed")) from error

    async def tls_context(self) -> ssl.SSLContext:
        async with self._tls_lock:
            if self._tls is None:
                # Reading the root certificates takes a third of a second.
                self._tls = await trio.to_thread.run_sync(httpx.create_ssl_context)
            return self._tls

    async def _addresses(self, host: str) -> Sequence[str]:
        if literal_address(host):
            return [host]  # The gateway, or one that `origins.split` has checked.
        try:
            found = await self._resolver(host)
        except OSError as error:
            if isinstance(error, socket.gaierror) and error.errno in NO_SUCH_NAME:
                raise NoSuchHost("no_such_host") from error
            raise Unreachable(_CONNECT_REASONS.get(error.errno, "resolver_failed")) from error
        public = [address for address in found if is_public(ip_address(address))]
        if not public:
            raise Refused("private_address")
        # IPv4 first: where it is missing it fails at once, while broken IPv6 tends to hang.
        version_4 = [address for address in public if ":" not in address]
        version_6 = [address for address in public if ":" in address]
        return version_4[:_ADDRESSES_PER_FAMILY] + version_6[:_ADDRESSES_PER_FAMILY]
