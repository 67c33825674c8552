"""The rules of a request, whatever the transport: its deadline, its redirects and its secrets."""

import copy
import json as jsonlib
import os
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypedDict, Unpack, cast

import attrs
import httpx
import trio

from socialrec.net.body import ACCEPT_ENCODING, WhenLarge, read_body
from socialrec.net.cookies import Cookies
from socialrec.net.deadline import Deadline
from socialrec.net.errors import NetError, ProxyFailed, TimedOut, TooManyRedirects
from socialrec.net.headers import Headers, agent_header, checked
from socialrec.net.network import Dialler, Network, Resolver
from socialrec.net.origins import Origin, is_on_this_machine, parse_gateway, split
from socialrec.net.proxies import Proxies
from socialrec.net.resolver import SystemResolver
from socialrec.net.response import Response, redirect_location
from socialrec.net.sockets import dial
from socialrec.net.transport import Transport

MAX_HOPS = 5
MAX_BYTES = 8 * 1024 * 1024
_SLOW_SECONDS = 1

Follow = bool | Callable[[str], bool]


class _GetOptions(TypedDict, total=False):
    headers: Mapping[str, str] | None
    secrets: Mapping[str, str] | None
    seconds: float | None
    max_bytes: int
    truncate: bool
    follow: Follow
    when_large: WhenLarge | None


@attrs.define(repr=False)
class _Exchange:
    """One request, as it changes from hop to hop."""

    method: str
    url: str
    content: bytes | None
    headers: Headers
    secrets: Headers
    deadline: Deadline
    sent: bool = False
    cookies: Cookies | None = None

    def note_sent(self) -> None:
        self.sent = True

    def redirect(self, status: int, location: str) -> None:
        self.url = location
        if status < 307 and self.method != "HEAD":
            self.method, self.content = "GET", None


class Http:
    """Made by `open_http`. Any number of tasks can share one."""

    def __init__(
        self,
        transport: httpx.AsyncBaseTransport,
        gateway: httpx.URL | None,
        seconds: float,
        user_agent: str | None = None,
        *,
        unguarded: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._transport = transport
        self._guarded = True
        self._unguarded = unguarded
        self._gateway = gateway
        self._seconds = seconds
        self._default_headers = {
            b"User-Agent": agent_header(user_agent),
            b"Accept": b"*/*",
            b"Accept-Encoding": ACCEPT_ENCODING,
        }

    def to_own_server(self, url: str) -> Http:
        """For a server that the user named, whose address may be private. Give it no stranger's URL."""
        own = copy.copy(self)
        own._transport, own._guarded = self._unguarded or self._transport, False
        own._gateway = None if is_on_this_machine(url) else self._gateway
        return own

    async def get(self, url: str, **options: Unpack[_GetOptions]) -> Response:
        return await self.request("GET", url, **options)

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        secrets: Mapping[str, str] | None = None,
        json: Any = None,
        seconds: float | None = None,
        max_bytes: int = MAX_BYTES,
        truncate: bool = False,
        follow: Follow = False,
        when_large: WhenLarge | None = None,
    ) -> Response:
        """Gives the reply, whatever its status, or raises a `NetError`.

        `secrets` are headers that never follow a redirect to another origin. A request that has any is taken
        to cost money, and is never sent twice. `seconds` is the deadline for everything, redirects included,
        except the wait for a free connection.
        `max_bytes` caps the inflated body, which `truncate` cuts rather than fails. `follow` can be a
        function that is asked about each next URL; when it says no, the redirect itself is the reply.
        `when_large` is awaited, off the clock, for each `LARGE_BYTES` of a body beyond the first, and for the
        first too if the reply is slow to begin.

        A request that is cancelled may have been sent.
        """
        content = None if json is None else jsonlib.dumps(json, separators=(",", ":")).encode()
        exchange = _Exchange(method, url, content, {}, {}, Deadline(self._seconds if seconds is None else seconds))
        try:
            exchange.headers, exchange.secrets = checked(headers), checked(secrets)
            run = partial(
                self._run,
                exchange,
                max_bytes,
                truncate,
                follow,
                partial(_off_the_clock, exchange.deadline, when_large) if when_large else None,
            )
            if not secrets:
                with exchange.deadline.scope:
                    return await run()
            elif response := await exchange.deadline.run_with_grace(run):
                return response
            raise ProxyFailed("proxy_timeout") if exchange.deadline.awaits_proxy else TimedOut("timeout")
        except NetError as error:
            kind, reason = type(error), error.reason
        # A new error, raised outside the handler, has no cause that could name the URL.
        raise kind(reason, sent=exchange.sent)

    async def _run(
        self, exchange: _Exchange, max_bytes: int, truncate: bool, follow: Follow, when_large: WhenLarge | None
    ) -> Response:
        first_origin, late_at = None, trio.current_time() + _SLOW_SECONDS
        hops: tuple[Response, ...] = ()
        for _ in range(1 + MAX_HOPS):
            origin, target = split(exchange.url, guarded=self._guarded)
            if first_origin is None:
                first_origin = origin
            elif origin != first_origin:
                exchange.secrets = {}
            reply = await self._transport.handle_async_request(self._build(exchange, origin, target))
            stream = cast(httpx.AsyncByteStream, reply.stream)
            try:
                location = follow and redirect_location(reply.status_code, reply.headers, exchange.url)
                if not location or (callable(follow) and not follow(location)):
                    if when_large and trio.current_time() > late_at:
                        await when_large()  # Thousands of slow hosts may be waited for, and answer at once.
                    encoding = reply.headers.get("content-encoding", "")
                    body, truncated = await read_body(stream, encoding, max_bytes, truncate, when_large)
                    return Response(
                        reply.status_code, reply.headers, body, exchange.url, truncated, exchange.method, hops
                    )
            finally:
                await stream.aclose()
            hops += (Response(reply.status_code, reply.headers, b"", exchange.url, method=exchange.method),)
            if "set-cookie" in reply.headers:
                exchange.cookies = exchange.cookies or Cookies()
                exchange.cookies.keep(origin, target, reply.headers)
            exchange.redirect(reply.status_code, location)
        raise TooManyRedirects("too_many_redirects")

    def _build(self, exchange: _Exchange, origin: Origin, target: bytes) -> httpx.Request:
        headers = {
            b"Host": origin.host_header,
            **self._default_headers,
            **exchange.headers,
            **exchange.secrets,
        }
        if exchange.cookies and (cookie := exchange.cookies.header(origin, target)):
            headers[b"Cookie"] = b"%s; %s" % (headers[b"Cookie"], cookie) if b"Cookie" in headers else cookie
        only_reads = exchange.method in ("GET", "HEAD")
        if exchange.content is not None:
            headers.setdefault(b"Content-Type", b"application/json")
        if exchange.content is not None or not only_reads:
            headers[b"Content-Length"] = b"%d" % len(exchange.content or b"")
        return httpx.Request(
            exchange.method,
            self._gateway or origin.url,
            headers=list(headers.items()),
            stream=httpx.ByteStream(exchange.content or b""),
            # httpx parses a URL at ten times the cost of ada, so it is given only the origin, already parsed.
            extensions={
                "target": target,
                "on_send": exchange.note_sent,
                "deadline": exchange.deadline,
                "repeatable": only_reads and not exchange.secrets,
            },
        )


async def _off_the_clock(deadline: Deadline, wait: WhenLarge) -> None:
    with deadline.paused(since=trio.current_time()):
        await wait()


@asynccontextmanager
async def open_http(
    gateway: str | None,
    seconds: float = 30,
    *,
    user_agent: str | None = None,
    environ: Mapping[str, str] = os.environ,
    resolver: Resolver | None = None,
    dialler: Dialler = dial,
    tls: ssl.SSLContext | None = None,
    transport: Callable[[Network], httpx.AsyncBaseTransport] = Transport,
) -> AsyncIterator[Http]:
    """With a `gateway`, every request goes there in plain HTTP, with its own path and Host header.

    Without one, the proxy variables of `environ` apply. A value that cannot be used is a `SettingsError`.
    """
    gateway_url = None if gateway is None else parse_gateway(gateway)
    proxies = Proxies(environ) if gateway is None else None
    network = partial(Network, resolver or SystemResolver(), dialler, tls, proxies)
    # The user's own servers have connections of their own, which no stranger's URL can come to use.
    async with transport(network()) as guarded, transport(network(guarded=False)) as unguarded:
        yield Http(guarded, gateway_url, seconds, user_agent, unguarded=unguarded)
