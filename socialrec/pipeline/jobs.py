"""A job is one command's work: which entries it takes, who pays, and whether it has finished."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from enum import Enum, auto

import attrs
import trio

from socialrec.model import Entry, Status, Token
from socialrec.model.status import NOT_TRIED
from socialrec.pipeline.catalog import Catalog
from socialrec.platforms.links import classify


class Way(Enum):
    """The ways in. All but FILL take what is `pending`, an `error` that is due, and what has become possible."""

    RECORD = auto()
    """A user's rows, which also mend stored tokens."""
    FEED = auto()
    """Launches from an upstream or the broker, which mend nothing."""
    RETRY = auto()
    """Stored tokens."""
    REOPEN = auto()
    """Also the entries with a status in `Job.reopen`."""
    REFRESH = auto()
    """Also the `ok` entries, and the profile is read again."""
    COMPLETE = auto()
    """Stored tokens whose first profile is still owed parts, their history included."""
    FILL = auto()
    """Only the parts that settled entries are owed. What it cannot do leaves nothing undone."""


class Pace(Enum):
    """Whether a job goes before others, and whether a part-filled batch may wait for more of its input."""

    BULK = False, False
    AWAITED = True, False
    LIVE = True, True
    BACKGROUND = False, True

    def __init__(self, is_urgent: bool, is_endless: bool) -> None:
        self.is_urgent = is_urgent
        self.is_endless = is_endless


_OVER_STORED_TOKENS = frozenset({Way.RETRY, Way.REOPEN, Way.COMPLETE, Way.FILL})


@attrs.frozen
class TokenResult:
    """Where a token stands when nothing more can be done for it now."""

    address: str
    token: Token | None = None
    problem: str | None = None
    """Why the upstream could not be asked. With no token and no problem, it does not know the address."""

    @property
    def converged(self) -> bool:
        return self.token is not None and self.token.converged

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.token.entries if self.token else ()


@attrs.define(eq=False)
class Job:
    way: Way
    pace: Pace = Pace.BULK
    budget: str | None = None
    """The job budget that pays. With None the day's does, or for stored tokens the one that each remembers."""
    reopen: frozenset[Status] = frozenset()
    since: datetime | None = None
    """When a job that looks again first began. Only later observations serve what it looks at again."""
    on_result: Callable[[TokenResult], None] | None = None
    on_accepted: Callable[[list[str]], None] | None = None

    unknown: int = attrs.field(default=0, init=False)
    unread: int = attrs.field(default=0, init=False)
    """Addresses that the upstream failed to answer for, because of `problem`."""
    problem: str | None = attrs.field(default=None, init=False)
    held: int = attrs.field(default=0, init=False)
    """Entries that a budget or a paused provider held back."""
    not_reopened: int = attrs.field(default=0, init=False)
    """Those of them that were settled and to be looked at again, which the store does not show."""
    mended: Counter[str] = attrs.field(factory=Counter, init=False)
    """The tokens whose row changed each field, and under `links` the late links."""
    reading: set[str] = attrs.field(factory=set, init=False)
    """The tokens whose profile is being read, of which no result is reported yet."""
    finished: trio.Event = attrs.field(factory=trio.Event, init=False)
    _open: int = attrs.field(default=1, init=False)

    @property
    def is_timers(self) -> bool:
        """Nobody asked for its work, so it keeps to what each token's own run allowed."""
        return self.pace is Pace.BACKGROUND and self.way in _OVER_STORED_TOKENS

    @property
    def is_idle(self) -> bool:
        """Whether nothing is open but its input."""
        return self._open <= 1

    def budget_for(self, token: Token) -> str | None:
        return token.budget if self.budget is None and self.way in _OVER_STORED_TOKENS else self.budget

    def catalog_for(self, token: Token, catalog: Catalog) -> Catalog:
        return catalog.within(token.consent) if self.is_timers else catalog

    def takes(self, entry: Entry, now: datetime, catalog: Catalog) -> bool:
        status = entry.status
        is_due = entry.due_at is None or entry.due_at <= now
        if self.way is Way.FILL:
            return catalog.is_owed(entry, now) and (is_due or not self.is_timers)
        if status is Status.PENDING or status in self.reopen or (status is Status.OK and self.way is Way.REFRESH):
            return True
        if status is Status.ERROR:
            return is_due
        return status in NOT_TRIED and catalog.is_possible(classify(entry.final_url))

    def add(self) -> None:
        self._open += 1

    def done(self) -> None:
        """Once for each `add`, and once more when the input has ended."""
        self._open -= 1
        if not self._open:
            self.finished.set()

    def report(self, result: TokenResult) -> None:
        if result.problem:
            self.unread, self.problem = self.unread + 1, result.problem
        elif result.token is None:
            self.unknown += 1
        if self.on_result and result.address not in self.reading:
            self.on_result(result)
