"""A job is one command's work: which entries it takes, who pays, and whether it has finished."""

from collections import Counter
from collections.abc import Callable, Collection
from datetime import datetime
from enum import Enum, auto

import attrs
import trio

from socialrec.model import Entry, Status, Token
from socialrec.model.status import NOT_TRIED
from socialrec.pipeline.catalog import Catalog
from socialrec.platforms.links import classify


class Way(Enum):
    """The ways in. Most take what is `pending`, an `error` that is due, and what has become possible."""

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
    LOOK = auto()
    """A second look: the profile, and every entry that can be looked at. What it cannot do leaves nothing undone."""


class Pace(Enum):
    """Whether a job goes before others, and whether a part-filled batch may wait for more of its input."""

    BULK = 0, False
    AWAITED = 1, False
    LIVE = 1, True
    BACKGROUND = 0, True
    SPARE = -1, True
    """A second look, which takes only what no other work wants."""

    def __init__(self, rank: int, is_endless: bool) -> None:
        self.rank = rank
        self.is_urgent = rank > 0
        self.is_spare = rank < 0
        self.is_endless = is_endless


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

    narrow: Callable[[Token, Collection[str] | None], Collection[str] | None] | None = attrs.field(
        default=None, init=False
    )
    """Of the URLs that are admitted, gives those that may go on now. The others are left as they are stored."""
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
    callers: int = attrs.field(default=0, init=False)
    """Those who are waiting for a single token to be stored."""
    finished: trio.Event = attrs.field(factory=trio.Event, init=False)
    _open: int = attrs.field(default=1, init=False)

    @property
    def is_over_stored_tokens(self) -> bool:
        return self.way in (Way.RETRY, Way.REOPEN, Way.COMPLETE, Way.FILL, Way.LOOK)

    @property
    def is_timers(self) -> bool:
        """Nobody asked for its work, so it keeps to what each token's own run allowed."""
        return self.pace in (Pace.BACKGROUND, Pace.SPARE) and self.is_over_stored_tokens

    @property
    def in_hand(self) -> int:
        """The tokens and entries that are open, while its input is."""
        return self._open - 1

    def pace_for(self, entry: Entry) -> Pace:
        return Pace.SPARE if entry.is_from_look and self.is_timers else self.pace

    def budget_for(self, token: Token) -> str | None:
        return token.budget if self.budget is None and self.is_over_stored_tokens else self.budget

    def catalog_for(self, token: Token, catalog: Catalog) -> Catalog:
        return catalog.within(token.consent) if self.is_timers else catalog

    def takes(self, entry: Entry, now: datetime, catalog: Catalog) -> bool:
        status = entry.status
        is_due = entry.due_at is None or entry.due_at <= now
        if self.way is Way.FILL:
            return catalog.is_owed(entry, now) and (is_due or not self.is_timers)
        if self.way is Way.LOOK and not (entry.is_from_look and status is Status.PENDING):
            is_in_hand = status is Status.PENDING and not entry.reason
            link = classify(entry.final_url)
            return not is_in_hand and link.target is not None and catalog.is_possible(link, is_spare=True)
        if status is Status.PENDING or status in self.reopen or (status is Status.OK and self.way is Way.REFRESH):
            return True
        if status is Status.ERROR:
            return is_due
        return status in NOT_TRIED and catalog.is_possible(
            classify(entry.final_url), is_spare=self.pace_for(entry).is_spare
        )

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
