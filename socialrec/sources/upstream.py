"""Asks one upstream for JSON: at its pace, and through its passing failures."""

import copy
import math
import time
from collections.abc import Callable, Mapping

import attrs
import trio

from actors import Claim, RateChannel
from socialrec.errors import UpstreamError
from socialrec.net import BadCertificate, Http, NetError, Refused, Response, TooLarge
from socialrec.settings import Settings

_BACKOFF = (1, 2, 4, 8)
"""Seconds before each further attempt."""
_LIMITED_BACKOFF = 4
"""Makes those waits add up to a minute, the longest window of any of the rate limits."""
_WINDOW = 60

Claims = Callable[[str], Claim]
"""Gives, by name, the timetable of a rate limit that other processes share."""


class Passing(Exception):
    """A failure that another attempt may not meet. `wait` is set when the upstream named one."""

    def __init__(self, cause: str, *, limited: bool = False, wait: float | None = None) -> None:
        super().__init__(cause)
        self.limited = limited
        self.wait = wait


@attrs.define
class Pace:
    rate: RateChannel
    closed_until: float = -math.inf


class Paces:
    """The rate limit of each upstream, which all its clients share. When one of them has to wait, all do."""

    def __init__(self, settings: Settings, claims: Claims | None = None) -> None:
        self.settings = settings
        self._claims = claims
        self._paces: dict[str, Pace] = {}
        self.is_spare = False

    def spare(self) -> Paces:
        """The same limits, for clients that take only what nobody else wants."""
        spare = copy.copy(self)
        spare.is_spare = True
        return spare

    def of(self, name: str, rate: float) -> Pace:
        if name not in self._paces:
            per_second = self.settings.rates.get(name, rate) * self.settings.speedup
            self._paces[name] = Pace(RateChannel(per_second, claim=self._claims(name) if self._claims else None))
        return self._paces[name]


class Upstream:
    def __init__(
        self,
        http: Http,
        paces: Paces,
        *,
        name: str,
        base: str,
        pace: Pace,
        secrets: Mapping[str, str] | None = None,
        if_refused: str = "",
    ) -> None:
        self._name = name
        self._http = http
        self._settings = paces.settings
        self._base = base
        self._secrets = secrets
        self._if_refused = if_refused
        self._pace = pace
        self._is_spare = paces.is_spare

    async def ask(
        self,
        path: str,
        body: object = None,
        *,
        read: Callable[[object], object] = lambda reply: reply,
        urgent: bool = False,
    ) -> object:
        """The reply to a GET, or to a POST of `body`. `read` may raise Passing. No error quotes the reply."""
        for backoff in (*_BACKOFF, None):
            await (self._pace.rate.acquire_spare() if self._is_spare else self._pace.rate.acquire(urgent=urgent))
            self._check_open()
            try:
                return read(await self._attempt(path, body))
            except Passing as failure:
                cause = str(failure)
                if failure.wait is not None:
                    self._obey(failure.wait)
                elif backoff:
                    seconds = backoff * (_LIMITED_BACKOFF if failure.limited else 1)
                    self._pace.rate.defer(seconds / self._settings.speedup)
        raise self._error(f"{cause}, after {len(_BACKOFF) + 1} attempts")

    def changed(self, what: str) -> UpstreamError:
        """To raise for a reply that is JSON, but not in the shape that we know."""
        return self._error(f"{what}; its API may have changed")

    async def _attempt(self, path: str, body: object) -> object:
        method = "GET" if body is None else "POST"
        try:
            response = await self._http.request(method, self._base + path, secrets=self._secrets, json=body)
            if response.status == 200:
                return response.json()
        except (Refused, BadCertificate, TooLarge) as error:
            raise self._error(error.reason) from None
        except NetError as error:
            raise Passing(error.reason) from None
        cause = f"HTTP {response.status}"
        if response.status == 429:
            raise Passing(f"its rate limit or quota is spent ({cause})", limited=True, wait=_wait(response))
        if response.status == 408 or response.status >= 500:
            raise Passing(cause, wait=response.retry_after)
        raise self._error(cause + (self._if_refused if response.status in (401, 402, 403) else ""))

    def _obey(self, seconds: float) -> None:
        """A long wait must not hang a run, so until it is over every request fails without being sent."""
        if seconds > self._settings.pause_seconds:
            self._pace.closed_until = trio.current_time() + seconds
            self._check_open()
        self._pace.rate.defer(seconds)

    def _check_open(self) -> None:
        if (left := self._pace.closed_until - trio.current_time()) > 0:
            raise self._error(f"it asked us to wait, for another {math.ceil(left):,} s")

    def _error(self, cause: str) -> UpstreamError:
        return UpstreamError(f"{self._name} cannot be read: {cause}")


def _wait(response: Response) -> float | None:
    if response.retry_after is not None:
        return response.retry_after
    # Jupiter gives the time at which a slot frees. One outside its window means that the clocks differ.
    try:
        wait = float(response.headers.get("x-ratelimit-reset", "")) - time.time()
    except ValueError:
        return None
    return wait if 0 < wait <= _WINDOW else None
