"""Runs one of socialrec's `Route.fetch` functions with no I/O, so that any engine can make its requests."""

import json as jsonlib
import types
from collections.abc import Callable, Sequence

import ada_url
import attrs

from socialrec.model import Result, Status, Target
from socialrec.net import BadJson, NetError, Response, TooManyRedirects
from socialrec.platforms.contract import Doubt, Paused, Route

_MAX_HOPS = 5


@attrs.define
class Wanted:
    """A request, addressed to the gateway."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


@attrs.define
class _Headers:
    """Reads the engine's own headers only when a parser asks."""

    _read: Callable[[str], str | None]

    def get(self, name, default=None):
        value = self._read(name)
        return default if value is None else value

    def get_list(self, name):
        return [value] if (value := self._read(name)) else []

    def __contains__(self, name):
        return self._read(name) is not None


@types.coroutine
def _reply_to(wanted: Wanted):
    return (yield wanted)


class Lookup:
    """It is the `Call` and the `Http` of one fetch. An engine makes the `wanted` request until that is None."""

    resumed = None

    def __init__(self, gateway: str, route: Route, targets: Sequence[Target]) -> None:
        self.route = route
        self.targets = targets
        self.id = targets[0].id
        self.reserved = route.price.of(len(targets)) if route.price else 0
        self.results: dict[Target, Result] = {}
        self.wanted: Wanted | None = None
        self._gateway = gateway
        self._fetch = route.fetch(self, targets)
        self._resume(None)

    def replied(self, status: int, header: Callable[[str], str | None], body: bytes) -> None:
        self._resume((status, _Headers(header), body))

    def _resume(self, reply) -> None:
        self.wanted = None
        try:
            self.wanted = self._fetch.send(reply)
        except StopIteration as stop:
            self.results |= stop.value
        except Doubt as doubt:
            self.results |= dict.fromkeys(self.targets, doubt.result)
        except (NetError, Paused) as error:
            status = Status.INVALID if isinstance(error, BadJson) else Status.ERROR
            self.results |= dict.fromkeys(self.targets, Result(status, str(error)))

    @property
    def http(self) -> Lookup:
        return self

    def get(self, url, **options):
        return self.request("GET", url, **options)

    async def request(
        self, method, url, *, headers=None, secrets=None, json=None, max_bytes=None, follow=False, **_
    ) -> Response:
        headers = {"User-Agent": "socialrec-bench", **(headers or {}), **(secrets or {})}
        body = None
        if json is not None:
            body, headers["Content-Type"] = jsonlib.dumps(json).encode(), "application/json"
        for _ in range(1 + _MAX_HOPS):
            host, _, path = ada_url.normalize_url(url).partition("://")[2].partition("/")
            wanted = Wanted(method, f"{self._gateway}/{path.partition('#')[0]}", headers | {"Host": host}, body)
            status, reply_headers, content = await _reply_to(wanted)
            response = Response(status, reply_headers, content[:max_bytes], url)
            url = follow and response.location
            if not url or (callable(follow) and not follow(url)):
                return response
        raise TooManyRedirects("too_many_redirects")

    def also(self, target: Target, result: Result) -> None:
        self.results[target] = result

    # A peer has no rate limit, no budget and no journal.

    async def permit(self) -> None: ...

    async def journal(self, note) -> None: ...

    def charge(self, items) -> None: ...

    def waive(self) -> None: ...

    def slow_down(self, seconds) -> None: ...
