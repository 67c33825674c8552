"""The API's own replies. The others are the reports, as they are."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import attrs

from socialrec.model import Document, Status, Token


@attrs.frozen
class Error:
    error: str


@attrs.frozen
class Health:
    alive: bool


@attrs.frozen
class Readiness:
    ready: bool
    checks: Mapping[str, bool]


@attrs.frozen
class ListedEntry:
    url: str
    status: Status


@attrs.frozen
class ListedToken:
    address: str
    symbol: str | None
    launched_at: datetime | None
    recorded_at: datetime | None
    converged: bool
    entries: tuple[ListedEntry, ...]

    @classmethod
    def of(cls, token: Token) -> ListedToken:
        entries = tuple(ListedEntry(entry.url, entry.status) for entry in token.entries)
        return cls(token.address, token.symbol, token.launched_at, token.recorded_at, token.converged, entries)


@attrs.frozen
class TokenPage:
    tokens: tuple[ListedToken, ...]
    next: str | None


@attrs.frozen(kw_only=True)
class Job:
    """Once it has ended, `summary` is what `socialrec backfill --json` prints."""

    id: str
    kind: Literal["reconcile", "retry"]
    status: Literal["running", "done", "failed", "interrupted"]
    started_at: datetime
    ended_at: datetime | None
    tokens_read: int
    summary: Document | None
    error: str | None
