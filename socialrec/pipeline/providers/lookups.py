"""The messages between the URL-lock actor and the pools."""

from datetime import datetime

import attrs

from socialrec.model import Document, Hold, Observation, Target
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.jobs import Pace


@attrs.frozen(eq=False)
class Lookup:
    """A target that the URL-lock actor holds and has decided to look up."""

    target: Target
    service: Service
    purse: Purse
    pace: Pace
    epoch: int
    """Of the heartbeat, when its lease was claimed."""
    intent: Document | None = None
    """The journal of a side effect that was begun for it, and must be read back instead of repeated."""
    stored_reply: str | None = None
    """The id of a reply that was paid for and never understood. It is read before another is bought."""
    awaits_control: bool = False
    """That reply came while the route was working, so a control is all that its bad news lacks."""
    alone: bool = False
    """It was in a call that failed, and is now tried by itself."""
    repeated: bool = False
    """It has had the second try that some bad news gets."""


@attrs.frozen
class Observed:
    """The answer to a look-up."""

    observation: Observation


@attrs.frozen
class Overheard:
    """A reply gave this in full, though nobody had asked."""

    observation: Observation


@attrs.frozen
class HeldBack:
    lookup: Lookup
    reason: Hold
    until: datetime


@attrs.frozen
class Unconfirmed:
    """This reply's bad news about a target still lacks its control. With None, it has turned out to be no news."""

    target: Target
    reply_id: str | None


@attrs.frozen
class Lapsed:
    """The lease lapsed while this waited, so it must be decided afresh."""

    target: Target


Report = Observed | Overheard | HeldBack | Unconfirmed | Lapsed
