"""One server of a provider: its queue, its rate limit and its troubles."""

import attrs
import trio

from actors import Batcher, Breaker, RateChannel
from socialrec.model import Hold
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.lookups import Lookup, Purse
from socialrec.platforms.contract import Paused, Provider
from socialrec.store.rates import claims_in

# Requests arrive less evenly than they leave, so the pace stays a little under the limit.
HEADROOM = 0.96

_FIRST_PAUSE = 0.5
_KEY_PAUSE = 5
_LONGEST_PAUSE = 300
_TIER_SECONDS = 600
_ADOPTION_LINGER = 0.05


@attrs.frozen
class Lane:
    """Look-ups that may share a request."""

    service: Service
    purse: Purse
    intent: str | None
    alone: bool

    @classmethod
    def of(cls, lookup: Lookup) -> "Lane":
        return cls(
            lookup.service,
            lookup.purse,
            lookup.intent["id"] if lookup.intent else None,
            lookup.suspect,
        )

    @property
    def size(self) -> int:
        return 1 if self.alone else self.service.route.batch


class Gate:
    def __init__(self, context: Context, provider: Provider, host: str) -> None:
        self.name = f"{provider.name} {host}".strip()
        self.queue = Batcher[Lane, Lookup](lambda lane: lane.size)
        self.breaker = Breaker[Paused](first_wait=_FIRST_PAUSE, longest_wait=_LONGEST_PAUSE)
        self.dispatching = False
        self.turns = 0
        self.failures = 0
        self._context = context
        self._provider = provider
        claim = claims_in(context.database)(self.name) if provider.shared else None
        self._rate = RateChannel(self._paced(provider.rate), claim=claim)
        self._read_tier_at: float | None = None

    def _paced(self, limit: float) -> float:
        return limit * HEADROOM * self._context.settings.speedup

    @property
    def forgettable(self) -> bool:
        untroubled = self.breaker.until + _LONGEST_PAUSE < trio.current_time()
        return not (self.dispatching or self.turns) and untroubled and self._rate.idle

    @property
    def is_given_up(self) -> bool:
        """Whether the pause is too long for entries to wait in memory."""
        breaker = self.breaker
        if breaker.reason is None or breaker.until <= trio.current_time():
            return False
        too_long = breaker.until - breaker.since > self._context.settings.pause_seconds
        return too_long or breaker.reason.hold is Hold.CREDENTIALS

    def add(self, lookup: Lookup, *, again: bool = False) -> None:
        route = lookup.service.route
        linger = _ADOPTION_LINGER if lookup.intent else route.live_linger if lookup.live else route.linger
        self.queue.add(Lane.of(lookup), lookup, linger=0 if again else linger, urgent=lookup.live)

    def pause(self, trouble: Paused, *, began: float) -> None:
        self.breaker.trip(trouble, began=began, wait=trouble.retry_after)
        if trouble.hold is Hold.CREDENTIALS:
            self.breaker.trip(trouble, began=-1, wait=_KEY_PAUSE)
        elif trouble.hold is Hold.QUOTA:
            self._read_tier_at = 0

    async def permit(self) -> None:
        if self._provider.read_rate and self._rate.per_second < float("inf"):
            await self._follow_tier()
        await self._rate.acquire()

    async def _follow_tier(self) -> None:
        """Every tier allows one request, so the account is asked only when there is a second."""
        assert self._provider.read_rate
        if self._read_tier_at is None:
            self._read_tier_at = 0
        elif self._read_tier_at <= trio.current_time():
            self._read_tier_at = trio.current_time() + _TIER_SECONDS
            if limit := await self._provider.read_rate(self._context.http):
                self._rate.per_second = self._paced(limit)
