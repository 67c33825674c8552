"""Records what a call is sent, and plays it back. So any client's replies can be stored and read again."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

import attrs
import httpx

from socialrec.model import Clock, Exchange, Reply
from socialrec.net import Http, Response

_HIDDEN = b"[secret]"
_SHORTEST_SECRET = 6  # A shorter one would be found in any text, and is no real key.


class Tape(Http):
    """Makes requests through `http`, and notes each response. `heard` is awaited before the caller sees one."""

    def __init__(
        self, http: Http, clock: Clock, heard: Callable[[], Awaitable[None]] | None = None, shown_url: str | None = None
    ) -> None:
        """`shown_url` is noted in place of one that holds a key."""
        self._shown_url = shown_url
        self._http = http
        self._clock = clock
        self._heard = heard
        self._noted: dict[tuple[str, str, str], list[Exchange]] = {}

    @property
    def exchanges(self) -> tuple[Exchange, ...]:
        return tuple([exchange for chain in self._noted.values() for exchange in chain])

    def clear(self) -> None:
        self._noted = {}

    async def request(self, method: str, url: str, **options: Any) -> Response:
        response = await self._http.request(method, url, **options)
        at, secrets = self._clock(), _secrets_in(options.get("secrets"))
        if secrets:  # Parsers keep excerpts, so they too are given what is stored.
            response = attrs.evolve(response, body=_hide(response.body, secrets))
        key = method, url, repr(options.get("json"))
        # Of a request that is repeated, only the last response was acted on.
        self._noted.pop(key, None)
        self._noted[key] = [
            Exchange(
                each.method,
                self._shown_url or _hide(each.url.encode(errors="replace"), secrets).decode(),
                each.status,
                _hide(_header_lines(each, without_cookies=bool(secrets)), secrets),
                each.body,
                at,
                each.truncated,
                each is not response,
            )
            for each in (*response.hops, response)
        ]
        if self._heard:
            await self._heard()
        return response


def _secrets_in(headers: Mapping[str, str] | None) -> list[bytes]:
    """A provider may echo the key that it was sent."""
    keys = [value.split()[-1] for value in headers.values() if value.strip()] if headers else []
    return [key.encode() for key in keys if len(key) >= _SHORTEST_SECRET]


def _hide(text: bytes, secrets: Iterable[bytes]) -> bytes:
    for secret in secrets:
        text = text.replace(secret, _HIDDEN)
    return text


def _header_lines(response: Response, *, without_cookies: bool) -> bytes:
    """A cookie that answers a key can be as good as the key."""
    pairs = response.headers.raw
    return b"\r\n".join(
        [b"%b: %b" % pair for pair in pairs if not (without_cookies and pair[0].lower() == b"set-cookie")]
    )


def headers_of(exchange: Exchange) -> list[tuple[bytes, bytes]]:
    return [line.partition(b": ")[::2] for line in exchange.headers.split(b"\r\n") if line]


class TapeEnded(Exception):
    """Today's client wants a request that the stored call did not make."""


class Playback(Http):
    """Answers each request with the next stored response, whatever it asks for: a client's URLs may have changed."""

    def __init__(self, reply: Reply) -> None:
        self._exchanges = iter(reply.exchanges)

    async def request(self, method: str, url: str, **options: Any) -> Response:
        follow, hops = options.get("follow"), list[Response]()
        for each in self._exchanges:
            headers = httpx.Headers(headers_of(each))
            response = Response(each.status, headers, each.body, each.url, each.truncated, each.method, tuple(hops))
            if not each.followed or (callable(follow) and not follow(response.location)):
                return response
            hops.append(response)
        raise TapeEnded
