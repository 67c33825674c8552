"""From a target to what was observed of it, and from that to the bundle of an entry."""

import hashlib
from datetime import datetime

import attrs

from socialrec.model.rows import Document, Row
from socialrec.model.status import Status

_MARK_BYTES = 8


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

    @classmethod
    def of(cls, id: str, url: str | None = None) -> Target:
        kind, _, key = id.partition(":")
        return cls(kind, key, url)


@attrs.frozen
class FollowUp:
    """A further target that a reply names."""

    target: Target
    deeper: bool = False
    """True for a quote: its rows lie one level below those of the reply."""
    expect: str | None = None
    """The id of a row that the observation must hold to count, for a handle that may have changed owner."""


@attrs.frozen
class Result:
    """What a parser read about one target. It is stored whole, so it holds only BSON values."""

    status: Status
    reason: str | None = None
    rows: tuple[Row, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()
    redirect: str | None = None
    """The canonical URL that this target leads to. The entry takes the status of that one."""
    facts: Document | None = None
    """What is no row by itself, for the platform's own `gather`."""
    reply: str | None = None
    """The start of the part of a reply that could not be read, for diagnosis."""


@attrs.frozen
class Observation:
    """One target at one time. With no `id` nothing was observed, and the result says why not."""

    target: Target
    result: Result
    observed_at: datetime
    id: str | None = None
    provider: str | None = None
    cause: str | None = None
    """Stands for the entry that caused the look-up."""
    due_at: datetime | None = None
    """When it is worth asking again: after a failure or a hold, or because the provider is often wrong about this."""
    streak: int = 0
    """Attempts in a row that did not end `ok`, this one included."""
    spelling: str | None = None
    """The URL that was asked for, where another spelling of the target might answer otherwise."""
    standing: tuple[str, ...] = ()
    """The earlier observations of the target that this one does not displace."""
    same_as: str | None = attrs.field(default=None, eq=False)
    """An earlier observation with the same result, which is stored only there."""
    is_turn: bool = attrs.field(default=False, eq=False)
    """It was made just now, and may show a change from the one before. This is not stored."""


def observation_id(reply_id: str, target_id: str) -> str:
    """It follows from the reply and the target, so reading a reply again makes no second observation."""
    return reply_id + _mark(target_id)


def reply_id_of(observation: str) -> str:
    """No such reply is stored if none came, if it was pruned, or if the observation is from format 1."""
    return observation[: -2 * _MARK_BYTES]


def is_about(observation: str, target_id: str) -> bool:
    return observation.endswith(_mark(target_id))


def cause_of(address: str, url: str) -> str:
    return _mark(f"{address} {url}")


def _mark(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=_MARK_BYTES).hexdigest()


@attrs.frozen
class Placed:
    """A row in a bundle."""

    row: Row
    depth: int
    observed_at: datetime


@attrs.frozen
class Bundle:
    """What some observations come to for one URL. Only an `ok` one has rows, and the first is what the URL names."""

    status: Status
    reason: str | None = None
    rows: tuple[Placed, ...] = ()
    redirect: str | None = None
    due_at: datetime | None = None
    observed_at: datetime | None = None
    """When a status other than `ok` was observed."""
    owed: tuple[str, ...] = ()
    """The ids of the targets that are to be looked at again, though the entry need not wait for them."""
