"""One fact about a token."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import attrs

from socialrec.model import Document


@attrs.frozen
class Signal:
    name: str
    entry_url: str | None
    """None for a signal about the token itself: its image, wallet, name or description."""
    value: bool | int | str | None
    """None means unknown, which is not the same as False or 0."""
    evidence: Sequence[str | Document]
    observed_at: datetime
    subject: str | None = None
    """The id of what it is about: an object, a target, an image, a site or a tracker."""
    shared_by: str | None = None
    """For reuse above zero: `few`, so that it may be a launcher's own, or a `crowd`, which says nothing of one."""


@attrs.frozen
class Kind:
    """What the signals of one name have in common."""

    type: type[bool] | type[int] | type[str]
    label: str
    says: Callable[[Any, Signal], str]
    """Puts a known value into words."""
    combine: Callable[[Sequence[Any]], Any] = max
    """Gives one value for a token from those of its entries."""
    stands_out: bool = True
    """Whether a value other than False or 0 is worth a reader's attention by itself."""
