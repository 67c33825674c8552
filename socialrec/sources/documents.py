"""Fetches what a token's `uri` names. It is a stranger's URL, and gets the guard and the bounds of any site."""

import math
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlsplit

import attrs
import trio
from cachetools import LRUCache

from actors import Breaker, RateChannel, plain_errors
from socialrec.errors import UpstreamError
from socialrec.model import Clock, Exchange, TokenRow
from socialrec.net import Http, NetError, NoSuchHost, Refused, TooLarge
from socialrec.platforms.tape import Tape
from socialrec.settings import Settings
from socialrec.sources.ipfs import Content
from socialrec.sources.metadata import read_metadata

MAX_BYTES = 256 * 1024
GATEWAY_RATE = 3

_SITE_RATE = 2
_HOSTS = 4096
_HEAD_START = 2
"""Seconds that a gateway has before the next is asked as well."""
_CLOSED_TO_PROGRAMS = ("ipfs.io", "dweb.link", "w3s.link", "nftstorage.link", "cf-ipfs.com", "cloudflare-ipfs.com")
_LONGEST_PAUSE = 300


class Missing(UpstreamError):
    """The host says that there is no such document, or it is none that we would ever read."""


@attrs.define
class _Host:
    rate: RateChannel
    breaker: Breaker[bool] = attrs.field(factory=partial(Breaker[bool], first_wait=1, longest_wait=_LONGEST_PAUSE))
    waiting: int = 0


Found = tuple[TokenRow, tuple[Exchange, ...]]
_Acquire = Callable[[RateChannel], Awaitable[None]]


class Documents:
    def __init__(self, http: Http, settings: Settings, clock: Clock) -> None:
        self._http = http
        self._settings = settings
        self._clock = clock
        self._hosts = LRUCache[str, _Host](_HOSTS)

    async def read(self, address: str, uri: str, *, urgent: bool = False, is_spare: bool = False) -> Found:
        """Raises UpstreamError."""
        acquire: _Acquire = RateChannel.acquire_spare if is_spare else partial(RateChannel.acquire, urgent=urgent)
        if content := Content.at(uri):
            return await self._from_gateways(address, uri, content, acquire)
        url = uri.replace("ar://", "https://arweave.net/", 1) if uri.startswith("ar://") else uri
        url = url if "://" in url else f"https://{url}"
        return await self._get(address, url, self._host(url, "web", _SITE_RATE), None, acquire)

    def _host(self, url: str, rate_name: str, rate: float) -> _Host:
        name = url.partition("://")[2].partition("/")[0].lower()
        if name not in self._hosts:
            self._hosts[name] = _Host(RateChannel(self._settings.rates.get(rate_name, rate) * self._settings.speedup))
        return self._hosts[name]

    async def _from_gateways(self, address: str, uri: str, content: Content, acquire: _Acquire) -> Found:
        """The least busy is asked first, and the first good answer wins."""
        urls = [f"{_base(gateway)}/ipfs/{content.id}{content.path}" for gateway in self._settings.ipfs_gateways]
        hosts = {url: self._host(url, "ipfs", GATEWAY_RATE) for url in urls}
        urls.sort(key=lambda url: (hosts[url].breaker.reason is not None, hosts[url].waiting))
        if uri.startswith("http") and uri not in hosts and not _is_closed(uri):  # It may be pinned only there.
            urls, hosts[uri] = [*urls, uri], self._host(uri, "web", _SITE_RATE)
        found: list[Found] = []

        async def ask(url: str, next_turn: trio.CancelScope) -> None:
            try:
                found.append(await self._get(address, url, hosts[url], content, acquire, next_turn))
                nursery.cancel_scope.cancel()
            except UpstreamError:
                next_turn.cancel()

        with plain_errors():
            async with trio.open_nursery() as nursery:
                for url in urls:
                    with trio.CancelScope() as next_turn:
                        nursery.start_soon(ask, url, next_turn)
                        await trio.sleep_forever()
        if not found:
            raise UpstreamError("no IPFS gateway gave the token's metadata; see the setting ipfs_gateways")
        return found[0]

    async def _get(
        self,
        address: str,
        url: str,
        host: _Host,
        content: Content | None,
        acquire: _Acquire,
        next_turn: trio.CancelScope | None = None,
    ) -> Found:
        await self._wait_for_turn(host, acquire)
        tape, began = Tape(self._http, self._clock), trio.current_time()
        if next_turn:
            next_turn.deadline = began + _HEAD_START
        try:
            response = await tape.get(url, max_bytes=MAX_BYTES, follow=True)
        except (Refused, TooLarge, NoSuchHost) as error:
            is_final = not isinstance(error, NoSuchHost)
            raise (Missing if is_final else UpstreamError)(f"its metadata cannot be read: {error.reason}") from None
        except NetError as error:
            host.breaker.trip(True, began=began)
            raise UpstreamError(f"its metadata cannot be read: {error.reason}") from None
        except trio.Cancelled:
            if content and trio.current_time() > began + _HEAD_START:
                host.breaker.trip(True, began=began)
            raise
        if response.status == 429:
            host.breaker.trip(True, began=began, wait=response.retry_after)
        if response.status != 200:
            failure = Missing if response.status in (404, 410) else UpstreamError
            raise failure(f"its metadata cannot be read: HTTP {response.status}")
        host.breaker.close(began=math.inf)
        row = read_metadata(address, response.body) if content is None or content.fits(response.body) else None
        if row is None:
            raise UpstreamError("what its uri gives is not its metadata")
        return row, tape.exchanges

    async def _wait_for_turn(self, host: _Host, acquire: _Acquire) -> None:
        if not host.breaker.is_open:
            host.waiting += 1
            try:
                await acquire(host.rate)
            finally:
                host.waiting -= 1
        if host.breaker.is_open:
            raise UpstreamError("the host of its metadata is paused")


def _base(gateway: str) -> str:
    return (gateway if "://" in gateway else f"https://{gateway}").rstrip("/").removesuffix("/ipfs")


def _is_closed(url: str) -> bool:
    host = urlsplit(url.replace("[", "")).netloc
    return any(f".{host}".endswith(f".{name}") for name in _CLOSED_TO_PROGRAMS)
