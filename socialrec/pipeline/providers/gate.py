"""One server of a provider: its queues, its rate limit and its pauses."""

from typing import NamedTuple

import trio

from actors import Batcher, Breaker, RateChannel
from socialrec.model import Hold
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.providers.lookups import Lookup
from socialrec.platforms.contract import Paused, Provider
from socialrec.store.providers import claims_in

# Requests arrive less evenly than they leave, so the pace stays a little under the limit.
HEADROOM = 0.96

_FIRST_PAUSE = 0.5
_KEY_PAUSE = 5
_LONGEST_PAUSE = 300
_TIER_SECONDS = 600
_READ_BACK_LINGER = 0.05


class Lane(NamedTuple):
    """Look-ups of one route that may share a call."""

    purse: Purse
    size: int
    intent: str | None
    stored_reply: str | None

    @classmethod
    def of(cls, lookup: Lookup) -> Lane:
        size = 1 if lookup.alone else lookup.service.route.batch
        return cls(lookup.purse, size, lookup.intent["id"] if lookup.intent else None, lookup.stored_reply)


class Queue(Batcher[Lane, Lookup]):
    """The look-ups of one route at one gate. Second looks have one of their own."""

    def __init__(self, gate: Gate, service: Service, is_spare: bool) -> None:
        super().__init__(lambda lane: lane.size)
        self.gate = gate
        self.service = service
        self.is_spare = is_spare

    def put(self, lookup: Lookup, *, again: bool) -> None:
        route, is_urgent = self.service.route, lookup.pace.is_urgent
        linger = _READ_BACK_LINGER if self.gate.reads_back else route.live_linger if is_urgent else route.linger
        self.add(Lane.of(lookup), lookup, linger=0 if again else linger, urgent=is_urgent)


class Gate:
    def __init__(self, context: Context, provider: Provider, host: str | None) -> None:
        """With no host it reads back what was paid for, which no limit and no empty credit may hold up."""
        self.name = f"{provider.name} {host or ''}".strip()
        self.reads_back = host is None
        self.queues: dict[tuple[Service, bool], Queue] = {}
        """Those that are being worked off."""
        self.breaker = Breaker[Paused](first_wait=_FIRST_PAUSE, longest_wait=_LONGEST_PAUSE)
        self.calls = 0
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
        return not (self.queues or self.calls) and untroubled and self._rate.idle

    @property
    def is_given_up(self) -> bool:
        """Whether the pause is too long for entries to wait in memory."""
        breaker = self.breaker
        is_refused = breaker.reason is not None and breaker.reason.hold is Hold.CREDENTIALS
        return breaker.is_open and (is_refused or breaker.length > self._context.settings.pause_seconds)

    def pause(self, trouble: Paused, *, began: float) -> None:
        self.breaker.trip(trouble, began=began, wait=trouble.retry_after)
        if trouble.hold is Hold.CREDENTIALS:
            self.breaker.trip(trouble, began=-1, wait=_KEY_PAUSE)
        elif trouble.hold is Hold.QUOTA:
            self._read_tier_at = 0

    async def permit(self, is_spare: bool = False) -> None:
        if self.reads_back:
            return
        if self._provider.read_rate and self._rate.per_second < float("inf"):
            await self._follow_tier()
        await (self._rate.acquire_spare() if is_spare else self._rate.acquire())

    async def _follow_tier(self) -> None:
        """Every tier allows one request, so the account is asked only when there is a second."""
        assert self._provider.read_rate
        if self._read_tier_at is None:
            self._read_tier_at = 0
        elif self._read_tier_at <= trio.current_time():
            self._read_tier_at = trio.current_time() + _TIER_SECONDS
            if limit := await self._provider.read_rate(self._context.http):
                self._rate.per_second = self._paced(limit)
