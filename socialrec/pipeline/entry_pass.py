"""The pass over one entry: ask for its target and follow-ups, follow redirects, and assemble the bundle."""

import logging
from collections.abc import Callable
from datetime import datetime

import attrs

from socialrec.model import Answer, Bundle, Entry, Placed, Result, Status, Target, Token
from socialrec.model.status import UNSETTLED
from socialrec.pipeline.context import Context
from socialrec.pipeline.entries import Outcome
from socialrec.pipeline.job import Job
from socialrec.pipeline.reuse import Asker, cause_of
from socialrec.pipeline.url_lock import Question, UrlLock
from socialrec.platforms.contract import Link
from socialrec.platforms.gather import MAX_HOPS
from socialrec.platforms.links import classify

log = logging.getLogger(__name__)

_NO_OBSERVATION = frozenset({Status.PENDING, Status.SKIPPED_PAID})
_MOVED = Result(Status.NOT_FOUND, "moved")


class EntryPass:
    """It has no task of its own. It moves on, in the caller's step, when the last answer that it lacked comes."""

    __slots__ = (
        "_answers",
        "_asker",
        "_attempted_at",
        "_context",
        "_first",
        "_hops",
        "_lock",
        "_missing",
        "_on_step",
        "address",
        "canary",
        "entry",
        "fresh",
        "job",
        "link",
        "outcome",
        "platform",
        "reused",
        "started_at",
    )

    def __init__(
        self,
        context: Context,
        lock: UrlLock,
        job: Job,
        token: Token,
        entry: Entry,
        *,
        platform: str,
        started_at: datetime,
        fresh: bool,
        on_step: Callable[["EntryPass"], None],
    ) -> None:
        """`on_step` is called with the `outcome` set, or without it when a redirect has moved `link` on."""
        self.job = job
        self.address = token.address
        self.entry = entry
        self.link: Link = classify(entry.final_url if job.scope.optional else entry.url)
        self.platform = platform
        """Whose window it sits in."""
        self.started_at = started_at
        self.fresh = fresh
        self.canary = False
        self.reused = False
        self.outcome: Outcome | None = None
        scope = job.scope
        reopened = entry.status in scope.reopen
        self._asker = Asker(
            cause_of(token.address, entry.url),
            entry.stored_at,
            token.launched_at,
            since=scope.since if reopened or scope.reads_profiles_again else None,
            reopened=reopened and entry.status is not Status.OK,
            settled=entry.status not in UNSETTLED,
            budget=token.budget if scope.keeps_budget else scope.budget,
            live=scope.live,
            patient=scope.patient,
        )
        self._context = context
        self._lock = lock
        self._on_step = on_step
        self._answers: dict[Target, Answer | None] = {}
        self._missing = 0
        self._first: Target | None = None
        self._hops = 0
        self._attempted_at: datetime | None = None

    def advance(self) -> None:
        bundle = self._gather()
        if bundle is None:
            return
        if self._first and (own := self._answers[self._first]):
            if own.cause == self._asker.cause:
                self._attempted_at = max(own.observed_at, self._attempted_at or own.observed_at)
            self.reused = self._attempted_at is None and bundle.status not in _NO_OBSERVATION
        if bundle.status is Status.OK and bundle.redirect:
            if self._hops < MAX_HOPS:
                self.link, self._first, self._hops = classify(bundle.redirect), None, self._hops + 1
                self._on_step(self)
                return
            bundle = Bundle(Status.BLOCKED, "too_many_redirects")
        resolved_url = self.link.url if self._hops else None
        self.outcome = Outcome(
            self.address,
            self.entry,
            bundle,
            resolved_url,
            self._attempted_at,
            self.started_at,
            self._asker.budget,
            self.fresh,
        )
        self._on_step(self)

    def _gather(self) -> Bundle | None:
        link, catalog = self.link, self._context.catalog
        if link.row and catalog.is_possible(link):
            return Bundle(Status.OK, rows=(Placed(link.row, 0, self.started_at),))
        try:
            return catalog.gather(link, self._ask)
        except Exception:
            log.exception("A bug in assembling %s. Please report it.", ascii(link.url))
            return None if self._missing else Bundle(Status.INVALID, "internal_error")

    def _ask(self, target: Target) -> Answer | None:
        self._first = self._first or target
        if target not in self._answers:
            self._answers[target] = None
            self._missing += 1
            self._lock.ask(Question(target, self._asker, self._deliver))
        return self._answers[target]

    def _deliver(self, target: Target, answer: Answer) -> None:
        if self.job.scope.optional and answer.result.redirect:
            answer = attrs.evolve(answer, result=_MOVED)  # The token linked what was there, not what is now.
        self._answers[target] = answer
        self._missing -= 1
        if not self._missing:
            self.advance()
