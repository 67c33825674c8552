"""A token as it arrives, as it is cleaned, and as it is stored."""

from datetime import datetime

import attrs

from socialrec.model.status import UNSETTLED, Status


@attrs.frozen
class TokenRow:
    """A token as a file or an upstream gives it: typed, with its links still as the launcher wrote them."""

    address: str
    symbol: str | None = None
    image: str | None = None
    launched_at: datetime | None = None
    links: tuple[tuple[str, str], ...] | None = None
    """(field name, raw text) in field order. None means that an upstream must be asked."""
    source: str | None = None
    """The upstream that gave the links, or None when the caller did."""
    name: str | None = None
    description: str | None = None
    creator: str | None = None
    """The launcher's wallet."""


@attrs.frozen
class Profile:
    """A token after intake: its URLs are canonical and without repeats."""

    address: str
    symbol: str | None
    image: str | None
    launched_at: datetime | None
    fingerprints: tuple[str, ...]
    urls: tuple[str, ...]
    junk: int
    source: str | None


@attrs.frozen
class Entry:
    """One canonical URL on one token."""

    url: str
    stored_at: datetime
    status: Status = Status.PENDING
    reason: str | None = None
    resolved_url: str | None = None
    attempts: int = 0
    attempted_at: datetime | None = None
    due_at: datetime | None = None
    links: int = 0
    """How many `token_links` it has."""

    @property
    def final_url(self) -> str:
        """Where it leads, which decides its platform."""
        return self.resolved_url or self.url


@attrs.frozen
class Token:
    """A stored token."""

    address: str
    symbol: str | None
    launched_at: datetime | None
    entries: tuple[Entry, ...]
    recorded_at: datetime | None = None
    budget: str | None = None
    """The job budget that pays for its look-ups, or None for the daily one."""

    @property
    def converged(self) -> bool:
        return not any(entry.status in UNSETTLED for entry in self.entries)
