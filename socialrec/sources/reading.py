"""The reading of one token's profile: which of its parts is read next, and what they have come to."""

from collections.abc import Iterable
from enum import Enum, auto

import attrs

from socialrec.model import TokenRow
from socialrec.model.profiles import CHAIN, HISTORY, METADATA
from socialrec.sources import dexscreener, jupiter, solanatracker
from socialrec.sources.chain.launches import LAUNCHPAD
from socialrec.sources.profiles import merged

TRACKERS = (jupiter.NAME, dexscreener.NAME)
OWN = "source"
"""The one part of a profile that is read from the user's own source."""


class Step(Enum):
    BATCH = auto()
    """Upstreams that take many addresses a request."""
    METADATA = auto()
    HISTORY = auto()


@attrs.define(eq=False)
class Reading:
    address: str
    todo: list[str]
    uri: str | None = None
    has_links: bool = False
    fallbacks: tuple[str, ...] = ()
    """Parts that are read only if the token's own JSON cannot be, and it has no links by then."""
    with_history: bool = False
    is_urgent: bool = False
    is_spare: bool = False

    row: TokenRow | None = attrs.field(default=None, init=False)
    """Of the last step alone."""
    tried: set[str] = attrs.field(factory=set, init=False)
    unread: dict[str, str] = attrs.field(factory=dict, init=False)
    """Why each part that failed did."""
    is_in_doubt: bool = attrs.field(default=False, init=False)
    """One of them may yet give links."""

    @property
    def step(self) -> Step | None:
        if self.batch_parts:
            return Step.BATCH
        if METADATA in self.todo:
            return Step.METADATA
        return Step.HISTORY if HISTORY in self.todo and self.with_history else None

    @property
    def batch_parts(self) -> list[str]:
        return [part for part in self.todo if part not in (METADATA, HISTORY)]

    @property
    def owed(self) -> list[str]:
        return [*self.todo, *self.unread]

    @property
    def problem(self) -> str | None:
        return next(reversed(self.unread.values()), None)

    def hear(self, part: str, row: TokenRow | None) -> None:
        """With None the upstream does not know the token."""
        self._end(part)
        if row:
            self.row = merged(self.row, row) if self.row else row
            self.has_links |= bool(row.links)
            self.follow(part, row)
        if part == METADATA:
            self.fallbacks = ()

    def follow(self, part: str, row: TokenRow) -> None:
        """Take up the further parts that a row names."""
        if row.uri and part != METADATA and (row.uri != self.uri or METADATA not in self.tried):
            self.uri = row.uri
            self.tried.discard(METADATA)
            self._add([METADATA])
        if part == CHAIN and row.launchpad == LAUNCHPAD and "launched_at" not in row.on_chain:
            self._add([HISTORY])

    def fail(self, part: str, problem: str, *, is_passing: bool = True) -> None:
        self._end(part)
        self.unread[part] = problem
        self.is_in_doubt |= is_passing and part != HISTORY

    def end_step(self) -> None:
        """The free trackers come before the one that has a quota."""
        if not (self.has_links or self.batch_parts or METADATA in self.todo):
            free = [part for part in self.fallbacks if part != solanatracker.NAME and part not in self.tried]
            self._add(free or self.fallbacks)

    def _add(self, parts: Iterable[str]) -> None:
        self.todo += [part for part in parts if part not in self.tried and part not in self.todo]

    def _end(self, part: str) -> None:
        self.tried.add(part)
        self.todo = [each for each in self.todo if each != part]
