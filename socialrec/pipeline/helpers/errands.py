"""What a recorder and a helper say to each other about a call."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from socialrec.model import Result, Target
from socialrec.store.packing import Packed


class Errand(NamedTuple):
    """A call to make. Its `id` is that of its reply."""

    id: str
    service: str
    targets: Sequence[Target]


class Wait(NamedTuple):
    """The route waits for the `permit` or `make_room` of the recorder's call."""

    id: str
    method: str


class Resume(NamedTuple):
    id: str


class Cancel(NamedTuple):
    id: str


class Done(NamedTuple):
    id: str
    outcome: Mapping[Target, Result] | Exception
    """What the route gave or raised."""
    overheard: dict[Target, Result]
    quiet_for: float
    packed: Packed | None
    heard_at: datetime | None
