"""Opens connections: resolves a name once, checks the addresses, and dials those very addresses."""

import errno
import socket
import ssl
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from ipaddress import ip_address

import httpx
import trio

from socialrec.net.addresses import is_null, is_public
from socialrec.net.deadline import Deadline
from socialrec.net.descriptors import NONE_LEFT
from socialrec.net.errors import BadCertificate, ForbiddenAnswer, LocalFailure, NoSuchHost, ProxyFailed, Unreachable
from socialrec.net.origins import literal_address
from socialrec.net.proxies import Proxies, Proxy
from socialrec.net.resolver import NO_SUCH_NAME
from socialrec.net.sockets import Socket, start_tls
from socialrec.net.tunnels import open_tunnel

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Gives the IP addresses of a name, or raises `socket.gaierror`."""
Dialler = Callable[[str, int], Awaitable[socket.socket]]
"""Connects to an IP address and port as `socialrec.net.sockets.dial` does, or raises `OSError`."""

_ADDRESSES_PER_FAMILY = 3
_SECONDS_BEFORE_NEXT_ADDRESS = 4
_SECONDS_BEFORE_NEXT_TUNNEL = 10
_CONNECT_REASONS: dict[int | None, str] = {
    errno.ECONNREFUSED: "connection_refused",
    errno.ENETUNREACH: "no_network",
}


class Network:
    def __init__(
        self,
        resolver: Resolver,
        dialler: Dialler,
        tls: ssl.SSLContext | None,
        proxies: Proxies | None = None,
        *,
        guarded: bool = True,
    ) -> None:
        self._guarded = guarded
        self._resolver = resolver
        self._dialler = dialler
        self._tls = tls
        self._tls_lock = trio.Lock()
        self._proxies = proxies

    async def connect(
        self, host: str, port: int, deadline: Deadline | None = None, *, scheme: str | None = None
    ) -> Socket:
        """A connection with no TLS to the host. `scheme` picks the proxy, and by default the port decides it."""
        addresses = await self._checked_addresses(host)
        scheme = scheme or ("https" if port == 443 else "http")
        if self._proxies and (proxy := self._proxies.choose(scheme, host, port)):
            tunnel = partial(self._tunnel, proxy, deadline or Deadline())
            return await _first_to_connect(addresses, port, tunnel, _SECONDS_BEFORE_NEXT_TUNNEL)
        return await _first_to_connect(addresses, port, self._dial, _SECONDS_BEFORE_NEXT_ADDRESS)

    async def connect_tls(self, host: str, port: int, deadline: Deadline | None = None) -> Socket:
        context = await self.tls_context()
        return await _secured(await self.connect(host, port, deadline, scheme="https"), context, host)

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

    async def _tunnel(self, proxy: Proxy, deadline: Deadline, address: str, port: int) -> Socket:
        deadline.awaits_proxy = True
        sock = await self._reach(proxy)
        try:
            await open_tunnel(sock, proxy, address, port, deadline)
        except BaseException:
            sock.close()
            raise
        return sock

    async def _reach(self, proxy: Proxy) -> Socket:
        """The user chose the proxy, so its address may be private."""
        context = await self.tls_context() if proxy.scheme == "https" else None
        try:
            addresses = [proxy.host] if literal_address(proxy.host) else _in_order(await self._resolve(proxy.host))
            sock = await _first_to_connect(addresses, proxy.port, self._dial, _SECONDS_BEFORE_NEXT_ADDRESS)
            return await _secured(sock, context, proxy.host) if context else sock
        except LocalFailure:
            raise
        except BadCertificate as error:
            raise ProxyFailed("proxy_bad_certificate") from error
        except (NoSuchHost, Unreachable) as error:
            raise ProxyFailed("proxy_unreachable") from error

    async def _checked_addresses(self, host: str) -> Sequence[str]:
        if literal_address(host):
            return [host]  # The gateway, or one that `origins.split` has checked.
        found = await self._resolve(host)
        public = [address for address in found if not self._guarded or is_public(ip_address(address))]
        if not public:
            is_blocked = any(is_null(ip_address(address)) for address in found)
            raise ForbiddenAnswer("null_address" if is_blocked else "private_address")
        return _in_order(public)

    async def _resolve(self, host: str) -> Sequence[str]:
        try:
            return await self._resolver(host)
        except OSError as error:
            if isinstance(error, socket.gaierror) and error.errno in NO_SUCH_NAME:
                raise NoSuchHost("no_such_host") from error
            raise _failure(error, "resolver_failed") from error


def _in_order(addresses: Sequence[str]) -> Sequence[str]:
    # IPv4 first: where it is missing it fails at once, while broken IPv6 tends to hang.
    version_4 = [address for address in addresses if ":" not in address]
    version_6 = [address for address in addresses if ":" in address]
    return version_4[:_ADDRESSES_PER_FAMILY] + version_6[:_ADDRESSES_PER_FAMILY]


async def _secured(sock: Socket, context: ssl.SSLContext, host: str) -> Socket:
    try:
        return await start_tls(sock, context, host)
    except ssl.SSLCertVerificationError as error:
        raise BadCertificate("bad_certificate") from error
    except OSError as error:
        raise _failure(error, "tls_failed") from error


async def _first_to_connect(
    addresses: Sequence[str], port: int, connect: Callable[[str, int], Awaitable[Socket]], seconds: float
) -> Socket:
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
