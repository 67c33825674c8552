"""The pass over one entry: which targets it asks about, and what their observations come to."""

import logging
from datetime import datetime, timedelta

from socialrec.model import Bundle, Entry, Observation, Status, Target, Token
from socialrec.model.observations import cause_of
from socialrec.model.status import UNSETTLED
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.jobs import Job, Way
from socialrec.pipeline.targets.reuse import Asker, look_since
from socialrec.pipeline.writer.entries import Outcome, is_unseen
from socialrec.platforms.links import classify
from socialrec.platforms.walking import Walk

log = logging.getLogger(__name__)

_SHARED_FOR = timedelta(minutes=5)
"""The timer's entries that are owed one part take one look at it."""


class EntryPass:
    """It makes no request and no write. `advance` names the targets that it lacks, and `hear` is given them."""

    __slots__ = (
        *("_catalog", "_consent", "_fills", "_fresh", "_heard", "_lacking", "_missing"),
        *("address", "asker", "canary", "entry", "job", "platform", "started_at", "walk"),
    )

    def __init__(
        self, job: Job, token: Token, entry: Entry, catalog: Catalog, platform: str, started_at: datetime, fresh: bool
    ) -> None:
        self.job = job
        self.address = token.address
        self.entry = entry
        self.platform = platform
        """Whose window it sits in."""
        self.started_at = started_at
        self.canary = False
        """It tests whether a provider is back, for the entries that are parked."""
        self.walk: Walk
        self._catalog = catalog = job.catalog_for(token, catalog)
        is_reopened = entry.status in job.reopen
        since = job.since if is_reopened or job.way is Way.REFRESH else None
        if job.way is Way.LOOK and token.launched_at and entry.status is not Status.PENDING:
            since = look_since(token.launched_at, started_at, catalog.settings.look_spans)
        self.asker = Asker(
            cause_of(token.address, entry.url),
            entry.stored_at,
            entry.added_at or token.launched_at,
            since=since,
            missing_since=(job.since or started_at - _SHARED_FOR) if job.way is Way.FILL else None,
            reopened=is_reopened,
            settled=entry.status not in UNSETTLED,
            budget=job.budget_for(token),
            pace=job.pace_for(entry),
            may_pay=catalog.consent.paid,
        )
        self._consent = token.consent if job.is_timers else catalog.consent
        self._fresh = fresh
        self._fills = catalog.is_owed(entry, started_at)
        self._heard: dict[Target, Observation | None] = {}
        self._lacking: list[Target] = []
        self._missing = 0

    def hear(self, target: Target, observation: Observation) -> bool:
        """True means that it has all that it asked for."""
        self._heard[target] = observation
        self._missing -= 1
        return not self._missing

    def advance(self) -> list[Target]:
        """The further targets to ask about. With none, it has its `outcome`."""
        entry, self._lacking = self.entry, []
        try:
            stay = self.job.way is Way.FILL and entry.status is Status.OK and not is_unseen(entry)
            self.walk = self._catalog.walk(entry, self._ask, stay=stay)
        except Exception:
            log.exception("A bug in assembling %s. Please report it.", ascii(entry.url))
            self.walk, self._lacking = Walk([classify(entry.url)], Bundle(Status.INVALID, "internal_error")), []
        self._missing = len(self._lacking)
        return self._lacking

    def _ask(self, target: Target) -> Observation | None:
        if target not in self._heard:
            self._heard[target] = None
            self._lacking.append(target)
        return self._heard[target]

    def outcome(self) -> Outcome:
        links, bundle, _ = self.walk
        assert bundle
        # Only the look-up of what a link itself names counts as the entry's attempt.
        own = [self._heard.get(link.target) for link in links if link.target]
        caused = [each.observed_at for each in own if each and each.cause == self.asker.cause]
        return Outcome(
            self.address,
            self.entry,
            links,
            bundle,
            tuple([each for each in self._heard.values() if each and each.id]),
            max(caused, default=None),
            self.started_at,
            self.asker.budget,
            self._consent,
            self._fresh,
            self._fills,
            self.job.way in (Way.FILL, Way.LOOK) and self.entry.status not in UNSETTLED,
            self.job.way is Way.LOOK and not (self.entry.is_from_look and self.entry.status is Status.PENDING),
        )
