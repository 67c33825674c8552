"""What passes between the URL-lock actor and the pools."""

from datetime import datetime

import attrs

from socialrec.model import Document, Known, Result, Target
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.reuse import Asker


@attrs.frozen
class Purse:
    """Who pays."""

    budget: str | None
    paced: bool
    """Backlog on the daily budget, which must leave live tokens their share."""

    @classmethod
    def of(cls, asker: Asker, *, live: bool = False) -> "Purse":
        return cls(asker.budget, asker.budget is None and asker.patient and not (asker.live or live))


@attrs.define(eq=False)
class Lookup:
    """A target that the URL-lock actor holds and has decided to look up. Its pool owns it until it reports."""

    target: Target
    service: Service
    asker: Asker
    known: Known | None
    """What the store held when this was decided, or None if it had no document."""
    epoch: int
    intent: Document | None = None
    """The journal of a side effect that was begun for it, and must be read back instead of repeated."""
    suspect: bool = False
    """It was in a request that failed, and is now tried alone."""
    live: bool = False
    withdrawn: bool = False

    @property
    def purse(self) -> Purse:
        return Purse.of(self.asker, live=self.live)


@attrs.frozen
class Observed:
    lookup: Lookup
    result: Result
    at: datetime


@attrs.frozen
class Overheard:
    """A reply gave this in full, though nobody had asked."""

    target: Target
    result: Result
    at: datetime


@attrs.frozen
class HeldBack:
    lookup: Lookup
    reason: str
    until: datetime


@attrs.frozen
class Lapsed:
    """The lease lapsed while this waited, so it must be decided afresh."""

    lookup: Lookup


Report = Observed | Overheard | HeldBack | Lapsed
