"""What the sandbox says about the requests that it got. Times are Unix seconds."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import attrs

from socialrec.sandbox.options import ProviderName


@attrs.frozen(kw_only=True)
class Usage:
    requests: int
    calls: int
    """Requests, less Apify polls, later hops of a same-site redirect, account checks and IANA's list."""
    items: int
    """Billed items."""
    usd: Decimal
    lookups: int
    """Answers about a target, "not found" among them. A batch of 50 makes 50."""
    failed_lookups: int
    """Targets that were named but refused, spoiled or falsely answered by a fault, or left without an item."""
    repeats: int
    """Answers about a target that had been answered before."""
    repeat_usd: Decimal
    """The repeats' share of the price of their requests."""
    rate_limited: int
    """Requests refused by a rate limit or quota."""
    faulted: int
    """Requests that met a scripted fault."""
    peak_per_second: int
    """The most requests in any one second."""
    first_at: float | None
    last_at: float | None


@attrs.frozen(kw_only=True)
class Bill(Usage):
    """The total, and by provider: `bill.usd`, `bill["apify"].calls`."""

    providers: Mapping[ProviderName, Usage] = attrs.field(repr=False)
    cpu_seconds: float
    """The sandbox's own CPU time since the bill was opened."""

    def __getitem__(self, provider: ProviderName) -> Usage:
        return self.providers[provider]

    @property
    def paid_repeats(self) -> int:
        return self["twitterapi"].repeats + self["apify"].repeats


@attrs.frozen
class Lookup:
    """How often one target was asked about."""

    provider: ProviderName
    kind: str
    id: str
    answered: int
    failed: int


@attrs.frozen(kw_only=True)
class ApifyRun:
    id: str
    actor: str
    input: Mapping[str, Any]
    query: Mapping[str, str]
    status: str
    items: int
    usd: Decimal
    started_at: float


@attrs.frozen(kw_only=True)
class LoggedRequest:
    at: float
    provider: ProviderName
    method: str
    host: str
    path: str
    """With the query."""
    headers: Mapping[str, str]
    ids: Sequence[str]
    status: int | None
    """None when the connection was dropped."""


def to_dollars(micros: int) -> Decimal:
    return Decimal(micros) / 1_000_000
