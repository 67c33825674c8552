"""From a question about one target to the bundle of an entry."""

from datetime import datetime

import attrs

from socialrec.model.rows import Document, Row
from socialrec.model.status import Status


@attrs.frozen(cache_hash=True)
class Target:
    """What a URL names, however it is spelled. `kind` picks the route that looks it up."""

    kind: str
    key: str
    url: str | None = attrs.field(default=None, eq=False)
    """Where to ask, when the key alone does not say."""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.key}"


@attrs.frozen
class FollowUp:
    """A further target that a reply names."""

    target: Target
    deeper: bool = False
    """True for a quote: its rows lie one level below those of the reply."""
    expect: str | None = None
    """The id of a row that the answer must hold to count, for a handle that may have changed owner."""


@attrs.frozen
class Result:
    """What one look-up found out about one target. It is stored whole, so it holds only BSON values."""

    status: Status
    reason: str | None = None
    rows: tuple[Row, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()
    redirect: str | None = None
    """The canonical URL that this target leads to. The entry takes the status of that one."""
    facts: Document | None = None
    """What is no row by itself, for the platform's own `gather`."""
    reply: str | None = None
    """The start of an `invalid` reply, kept for diagnosis."""


@attrs.frozen
class Answer:
    """What an asker is told: an observation, or (`pending`, `skipped_paid`) why there is none."""

    result: Result
    observed_at: datetime
    cause: str | None = None
    """The entry that caused the look-up."""
    due_at: datetime | None = None
    """When a failed or held target is worth asking about again."""


@attrs.frozen
class Known:
    """All that is remembered of one target. A failure never displaces an `ok` answer that others can reuse."""

    answer: Answer | None = None
    failure: Answer | None = None
    """An `error`, `invalid` or `exhausted` that came after the answer."""
    streak: int = 0
    """Attempts in a row that did not end `ok`."""

    @property
    def observed_at(self) -> datetime | None:
        latest = self.failure or self.answer
        return latest.observed_at if latest else None


@attrs.frozen
class Placed:
    """A row in a bundle."""

    row: Row
    depth: int
    observed_at: datetime


@attrs.frozen
class Bundle:
    """The outcome for one URL. Only an `ok` one has rows."""

    status: Status
    reason: str | None = None
    rows: tuple[Placed, ...] = ()
    redirect: str | None = None
    due_at: datetime | None = None
    observed_at: datetime | None = None
    """When a status other than `ok` was observed."""
