"""One way in: which entries it takes, who pays, and whether it has finished."""

from collections.abc import Callable
from datetime import datetime

import attrs
import trio

from socialrec.model import Entry, Status, Token
from socialrec.model.status import NOT_TRIED
from socialrec.pipeline.catalog import Catalog
from socialrec.platforms.links import classify


@attrs.frozen(kw_only=True)
class Scope:
    """Every way in takes `pending` entries, `error` ones that are due, and untried ones that are now possible."""

    reopen: frozenset[Status] = frozenset()
    """Also these. Only observations made after `since` answer them."""
    since: datetime | None = None
    reads_profiles_again: bool = False
    budget: str | None = None
    keeps_budget: bool = False
    """Whether a token's own budget pays, as for `retry`, rather than `budget`."""
    live: bool = False
    """It goes before backfills."""
    patient: bool = False
    """Its input has no end."""
    optional: bool = False
    """It fills owed parts, and what it cannot do leaves nothing undone."""

    def takes(self, entry: Entry, now: datetime, catalog: Catalog) -> bool:
        status = entry.status
        if status is Status.PENDING or status in self.reopen:
            return True
        if status is Status.ERROR:
            return entry.due_at is None or entry.due_at <= now
        return status in NOT_TRIED and catalog.is_possible(classify(entry.final_url))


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
    scope: Scope
    on_result: Callable[[TokenResult], None] | None = None
    active: dict[str, set[str]] = attrs.field(factory=dict)
    """The URLs of each token that are in a window now."""
    unknown: int = 0
    unread: int = 0
    """Addresses that the upstream failed to answer for."""
    problem: str | None = None
    held_settled: int = 0
    """Reopened entries that were held back, which the store does not show."""
    finished: trio.Event = attrs.field(factory=trio.Event)
    _open: int = attrs.field(default=1, init=False)

    @property
    def is_idle(self) -> bool:
        """Whether nothing is open but its input."""
        return self._open <= 1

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
        if self.on_result:
            self.on_result(result)
