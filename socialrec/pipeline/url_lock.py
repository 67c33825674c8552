"""The URL-lock actor: the one place that decides "reuse, wait or look up".

It holds a target from the first ask until the result is on the target's document, so all who ask in between
share one look-up. It works in rounds, each with one batched write and one batched read of the store.
"""

import logging
import math
from collections.abc import Callable
from datetime import datetime

import attrs
import trio
from cachetools import LRUCache

from actors import KeyedLock, Mailbox
from socialrec.model import Answer, Hold, Known, Result, Status, Target
from socialrec.pipeline.context import Context
from socialrec.pipeline.lookups import HeldBack, Lapsed, Lookup, Observed, Overheard, Purse, Report
from socialrec.pipeline.pools import Pools
from socialrec.pipeline.reuse import Asker
from socialrec.store import targets as store
from socialrec.store.targets import Saved, Stored

log = logging.getLogger(__name__)

_CACHE_BYTES = 8 * 1024 * 1024
_ROUND = 2000
_POLL_SECONDS = 0.1
_NOTHING = Known()
_UNSTORABLE = Result(Status.INVALID, "unstorable")


@attrs.frozen
class Question:
    target: Target
    asker: Asker
    deliver: Callable[[Target, Answer], None]
    """Called once, by the actor. It must not block."""


class UrlLock:
    def __init__(self, context: Context, pools_nursery: trio.Nursery) -> None:
        self._context = context
        self._services = context.catalog.services
        # Its length is bounded by the windows of the passes, and by the look-ups that these cause.
        self._mailbox = Mailbox[Question | Report]()
        self.pools = Pools(context, pools_nursery, self._mailbox.post)
        self._held = KeyedLock[Target, Question]()
        self._lookups: dict[Target, Lookup] = {}
        self._elsewhere: list[Target] = []
        self._poll_at = math.inf
        self._cache = LRUCache[Target, tuple[Known, int]](_CACHE_BYTES, getsizeof=lambda entry: entry[1])
        self.stopping = False

    @property
    def idle(self) -> bool:
        return self._mailbox.idle

    @property
    def held(self) -> int:
        return len(self._held)

    def ask(self, question: Question) -> None:
        self._mailbox.post(question, first=question.asker.live)

    async def run(self) -> None:
        while True:
            messages = await self._mailbox.take(_ROUND, timeout=max(0, self._poll_at - trio.current_time()))
            await self._finish([message for message in messages if not isinstance(message, Question)])
            now = self._context.clock()
            undecided = [
                message.target for message in messages if isinstance(message, Question) and self._admit(message, now)
            ]
            if self._poll_at <= trio.current_time():
                undecided, self._elsewhere, self._poll_at = undecided + self._elsewhere, [], math.inf
            if not self.stopping:
                await self._decide(undecided)

    def _admit(self, question: Question, now: datetime) -> bool:
        """Answer from the cache, or join the target's waiters. True means that nobody held the target."""
        target = question.target
        cached = self._cache.get(target)
        if cached and self._reuse(question, cached[0], now):
            return False
        if (lookup := self._lookups.get(target)) and not self.stopping:
            if not question.asker.patient:
                self.pools.hurry(lookup.service)
            if question.asker.live and not lookup.live and self.pools.withdraw(lookup):
                lookup.live = True
                self.pools.submit(lookup)
        return self._held.join(target, question)

    def _reuse(self, question: Question, known: Known, now: datetime) -> bool:
        service, asker = self._services[question.target.kind], question.asker
        answer = self._context.rules.reusable(known, service.route.reuse, asker, now)
        if answer is None:
            return False
        if answer.cause != asker.cause:
            line = self._context.treasury.ledger.line(service.provider.name)
            line.reused += 1
            line.saved_by_reuse += service.route.price.item if service.route.price else 0
        question.deliver(question.target, answer)
        return True

    def _remember(self, target: Target, known: Known, size: int) -> None:
        if known.observed_at:
            self._cache[target] = known, size

    async def _decide(self, targets: list[Target]) -> None:
        context = self._context
        epoch = context.lease.epoch
        found = await store.read_targets(context.database, [target.id for target in targets])
        foreign = any(stored.holder not in (None, context.lease.run) for stored in found.values())
        is_alive = await context.lease.live_runs() if foreign else lambda _: False
        now = context.clock()
        unclaimed: dict[str, Lookup] = {}
        for target in targets:
            stored, service = found.get(target.id), self._services[target.kind]
            asker = self._first_unanswered(target, stored, now)
            if asker is None:
                continue
            holder = stored.holder if stored else None
            if holder and holder != context.lease.run and is_alive(holder):
                self._wait_for_other_process(target)
                continue
            known, intent = (stored.known, stored.intent) if stored else (None, None)
            lookup = Lookup(target, service, asker, known, epoch, intent)
            if service.leased and holder != context.lease.run:
                unclaimed[target.id] = lookup
            else:
                self._start(lookup)
        as_read = {id: found.get(id) for id in unclaimed}
        unsure = await store.claim_targets(context.database, context.lease.run, as_read)
        for id, lookup in unclaimed.items():
            if id in unsure:
                self._wait_for_other_process(lookup.target)
            else:
                self._start(lookup)

    def _first_unanswered(self, target: Target, stored: Stored | None, now: datetime) -> Asker | None:
        """Answer the waiters that need no look-up, and go on holding the target for the others, if any."""
        waiters = self._held.release(target)
        if stored:
            self._remember(target, stored.known, stored.size)
            waiters = [waiter for waiter in waiters if not self._reuse(waiter, stored.known, now)]
        refusal = self._services[target.kind].refusal
        for waiter in waiters:
            if refusal:
                waiter.deliver(target, Answer(refusal, now))
            else:
                self._held.join(target, waiter)
        if refusal or not waiters:
            return None
        return next((waiter.asker for waiter in waiters if waiter.asker.live), waiters[0].asker)

    def _start(self, lookup: Lookup) -> None:
        lookup.live = lookup.asker.live
        self._lookups[lookup.target] = lookup
        if not self.stopping:
            self.pools.submit(lookup)

    def _wait_for_other_process(self, target: Target) -> None:
        self._elsewhere.append(target)
        self._poll_at = min(self._poll_at, trio.current_time() + _POLL_SECONDS)

    async def _finish(self, reports: list[Report]) -> None:
        """Store what the pools found, and only then answer the waiters."""
        overheard = {
            report.target: saved
            for report in reports
            if isinstance(report, Overheard) and (saved := self._overheard(report))
        }
        observed = {report.lookup.target: self._observed(report) for report in reports if isinstance(report, Observed)}
        saves = overheard | observed
        held_back = [report for report in reports if isinstance(report, HeldBack)]
        leased = [report.lookup.target.id for report in held_back if report.lookup.service.leased]
        database = self._context.database
        # A tweet that is stored without the quote that came with it would have that quote paid for later.
        await store.save_targets(database, list(saves.values()))
        await store.release_targets(database, self._context.lease.run, leased)

        now = self._context.clock()
        for target, saved in saves.items():
            self._remember(target, saved.known, len(saved.document.raw))
            if target in observed or ((lookup := self._lookups.get(target)) and lookup.withdrawn):
                self._answer(target, saved.known, now)
        for report in reports:
            if isinstance(report, HeldBack):
                self._hold_back(report, now)
            elif isinstance(report, Lapsed):
                for waiter in self._release(report.lookup.target):
                    self.ask(waiter)

    def _observed(self, report: Observed) -> Saved:
        lookup = report.lookup

        def saved(result: Result) -> Saved:
            known = self._context.rules.observe(lookup.known or _NOTHING, result, lookup.asker, report.at)
            return self._saved_for(lookup, known)

        result = report.result
        if result.reply:
            result = attrs.evolve(result, reply=self._context.settings.without_secrets(result.reply))
        try:
            return saved(result)
        except store.UNSTORABLE:
            log.exception("The result for %s cannot be stored. Please report it.", ascii(lookup.target.id))
            return saved(_UNSTORABLE)

    def _overheard(self, report: Overheard) -> Saved | None:
        """A look-up that still waits for its turn is called off, since here is its answer."""
        lookup = self._lookups.get(report.target)
        known = Known(Answer(report.result, report.at))
        try:
            saved = Saved(report.target.id, known, report.target in self._cache, None)
        except store.UNSTORABLE:
            return None
        if lookup is None:
            return saved
        if not lookup.intent and (lookup.withdrawn or self.pools.withdraw(lookup)):
            lookup.withdrawn = True
            return self._saved_for(lookup, known)
        lookup.known = known  # So that this outlasts a failure of the look-up under way.
        return saved

    def _saved_for(self, lookup: Lookup, known: Known) -> Saved:
        holder = self._context.lease.run if lookup.service.leased else None
        return Saved(lookup.target.id, known, holder is not None, holder)

    def _release(self, target: Target) -> list[Question]:
        del self._lookups[target]
        return self._held.release(target)

    def _answer(self, target: Target, known: Known, now: datetime) -> None:
        latest = known.failure or known.answer
        assert latest
        for waiter in self._release(target):
            if self._reuse(waiter, known, now):
                continue
            if known.failure or latest.cause == waiter.asker.cause:
                waiter.deliver(target, latest)
            else:
                self.ask(waiter)

    def _hold_back(self, report: HeldBack, now: datetime) -> None:
        lookup = report.lookup
        answer = Answer(Result(Status.PENDING, str(report.reason)), now, due_at=report.until)
        for waiter in self._release(lookup.target):
            if report.reason == Hold.BUDGET and Purse.of(waiter.asker) != lookup.purse:
                self.ask(waiter)
            else:
                waiter.deliver(lookup.target, answer)
