"""The URL-lock actor: the one place that decides "reuse, wait or look up"."""

import logging
import math
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

import attrs
import trio
from bson.raw_bson import RawBSONDocument
from cachetools import LRUCache

from actors import KeyedLock, Mailbox, both
from socialrec.model import Hold, Observation, Result, Status, Target
from socialrec.model.observations import reply_id_of
from socialrec.model.status import CONCLUSIVE
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.changes.states import is_turn
from socialrec.pipeline.context import Context
from socialrec.pipeline.providers.lookups import HeldBack, Lapsed, Lookup, Observed, Overheard, Report, Unconfirmed
from socialrec.pipeline.providers.pools import Pools
from socialrec.pipeline.targets.reuse import Asker, Rules, is_about_spelling
from socialrec.store import leases, observations
from socialrec.store.leases import Lease
from socialrec.store.observations import Known
from socialrec.store.replies import Bought, last_bought

log = logging.getLogger(__name__)

_CACHE_BYTES = 8 * 1024 * 1024
_ROUND = 2000
_POLL_SECONDS = 0.1
_NOTHING = Known()
_ANY_OK = Result(Status.OK)
_UNSTORABLE = Result(Status.INVALID, "unstorable")


@attrs.frozen
class Question:
    target: Target
    asker: Asker
    answer_to: Mailbox[Any]


@attrs.frozen
class Answer:
    asker: Asker
    target: Target
    observation: Observation


@attrs.define
class _Looking:
    """A target that is with its pool."""

    question: Question
    """The one that causes the look-up."""
    service: Service
    known: Known


class UrlLock:
    """Owns which targets are being looked up and who waits for each, and a cache of what is known of them.

    It takes a `Question` and sends exactly one `Answer` to the asker's mailbox. It sends `Lookup`s to the pools and
    takes their `Report`s. A target is held from the first question until its observation is stored, so all who ask
    in between share one look-up. Each round has batched reads and writes.

    After `stop` it still stores what the pools report, and starts nothing. It is cancelled once it has no more.
    """

    def __init__(self, context: Context, mailbox: Mailbox[Question | Report], pools: Pools) -> None:
        self._context = context
        self._services = context.catalog.services
        self._rules = Rules.of(context.settings)
        # Its length is bounded by the windows of the passes, and by the look-ups that these cause.
        self._mailbox = mailbox
        self._pools = pools
        self._held = KeyedLock[Target, Question]()
        self._looking: dict[Target, _Looking] = {}
        self._leased_elsewhere: list[Target] = []
        self._poll_at = math.inf
        self._cache = LRUCache[Target, Known](_CACHE_BYTES, getsizeof=lambda known: known.size)
        self._is_stopping = False

    @property
    def held(self) -> int:
        return len(self._held)

    def ask(self, question: Question) -> None:
        self._mailbox.post(question, urgent=question.asker.pace.is_urgent)

    def stop(self) -> None:
        self._is_stopping = True

    async def run(self) -> None:
        while True:
            messages = await self._mailbox.take(_ROUND, timeout=max(0, self._poll_at - trio.current_time()))
            await self._store([message for message in messages if not isinstance(message, Question)])
            now = self._context.clock()
            undecided = [each.target for each in messages if isinstance(each, Question) and self._admit(each, now)]
            if self._poll_at <= trio.current_time():
                undecided, self._leased_elsewhere, self._poll_at = undecided + self._leased_elsewhere, [], math.inf
            if undecided and not self._is_stopping:
                await self._decide(undecided)

    # From a question to an answer that is known already, or to a look-up.

    def _admit(self, question: Question, now: datetime) -> bool:
        """Answer from the cache, or join the target's waiters. True means that the target is to be decided."""
        target = question.target
        cached = self._cache.get(target)
        if cached and self._reuse(question, cached, now):
            return False
        is_first = self._held.join(target, question)
        if (looking := self._looking.get(target)) and not self._is_stopping:
            is_overtaken = looking.question.asker.pace.is_spare and not question.asker.pace.is_spare
            if is_overtaken and self._pools.withdraw(looking.service, target):
                del self._looking[target]
                return True
            self._pools.hurry(looking.service, target, question.asker.pace)
        return is_first

    def _service_for(self, question: Question) -> tuple[Service, Result | None]:
        asker, catalog = question.asker, self._context.catalog
        return catalog.service_for(question.target.kind, is_spare=asker.pace.is_spare, may_pay=asker.may_pay)

    def _reuse(self, question: Question, known: Known, now: datetime) -> bool:
        service, asker = self._service_for(question)[0], question.asker
        observation = self._rules.reusable(known.observations, question.target, service, asker, now)
        if observation is None:
            return False
        _answer(question, observation)
        return True

    async def _decide(self, targets: list[Target]) -> None:
        database, epoch = self._context.database, self._context.heartbeat.epoch
        found = await observations.read_known(database, [target.id for target in targets])
        scarce = []
        for target in targets:
            known = found.get(target.id, _NOTHING)
            if question := self._first_unanswered(target, known):
                if self._service_for(question)[0].leased:
                    scarce.append(target)
                else:
                    self._look_up(question, known, epoch)
        if not (won := await self._lease(scarce)):
            return

        # Another process may have finished with a target between our first read and our lease.
        ids = [target.id for target in won]
        found, bought = await both(partial(observations.read_known, database, ids), partial(last_bought, database, ids))
        answered = []
        for target, lease in won.items():
            known = found.get(target.id, _NOTHING)
            if question := self._first_unanswered(target, known):
                self._look_up(question, known, epoch, lease, bought.get(target.id))
            else:
                answered.append(target.id)
        await leases.release(database, self._context.run, answered)

    def _first_unanswered(self, target: Target, known: Known) -> Question | None:
        """Answer the waiters that need no look-up, and go on holding the target for the others, if any."""
        now = self._context.clock()
        if known.observations:
            self._cache[target] = known
        unanswered = []
        for waiter in self._held.release(target):
            if self._reuse(waiter, known, now):
                continue
            if refusal := self._service_for(waiter)[1]:
                _answer(waiter, Observation(target, refusal, now))
            else:
                self._held.join(target, waiter)
                unanswered.append(waiter)
        return max(unanswered, key=lambda waiter: waiter.asker.pace.rank, default=None)

    async def _lease(self, targets: list[Target]) -> dict[Target, Lease]:
        """Those that are now ours, each with what an earlier holder left. The rest are decided again shortly."""
        database, run = self._context.database, self._context.run
        taken = await leases.claim_new(database, run, [target.id for target in targets])
        if others := {id: lease for id, lease in taken.items() if lease and lease.holder != run}:
            is_alive = await self._context.heartbeat.live_runs()
            free = {id: lease for id, lease in others.items() if not (lease.holder and is_alive(lease.holder))}
            if any(lease.holder for lease in free.values()):  # Its run may have left paid replies in a file.
                await self._context.keeper.store_leftovers()
            await leases.take_over(database, run, free)
            taken |= await leases.claim_new(database, run, list(free))
        won = {}
        for target in targets:
            lease = taken.get(target.id, Lease(run))
            if lease and lease.holder == run:
                won[target] = lease
            else:
                self._leased_elsewhere.append(target)
                self._poll_at = min(self._poll_at, trio.current_time() + _POLL_SECONDS)
        return won

    def _look_up(
        self, question: Question, known: Known, epoch: int, lease: Lease | None = None, bought: Bought | None = None
    ) -> None:
        target, asker, service = question.target, question.asker, self._service_for(question)[0]
        self._looking[target] = _Looking(question, service, known)
        stored_reply = bought.id if bought and self._is_worth_reading(bought, question, known) else None
        lookup = Lookup(
            target,
            service,
            asker.purse,
            asker.pace,
            epoch,
            lease.intent if lease else None,
            stored_reply,
            awaits_control=bool(lease and stored_reply and lease.unconfirmed == stored_reply),
        )
        if not self._is_stopping:
            self._pools.submit(lookup)

    def _is_worth_reading(self, bought: Bought, question: Question, known: Known) -> bool:
        """Whether nothing has been made of the reply, and it would serve the asker if something could be."""
        service = self._service_for(question)[0]
        for each in known.observations:
            is_its_own = each.id and reply_id_of(each.id) == bought.id
            if each.result.status in CONCLUSIVE and (is_its_own or each.observed_at > bought.at):
                return False
        hoped = Observation(question.target, _ANY_OK, bought.at)
        is_in_time = self._rules.serves(hoped, service, question.asker, self._context.clock())
        return is_in_time and bought.provider == service.provider.name

    # From a pool's report to a stored observation, and only then to the answers.

    async def _store(self, reports: Sequence[Report]) -> None:
        if not reports:
            return
        database, run = self._context.database, self._context.run
        encoded: list[RawBSONDocument] = []
        finished: list[Target] = []
        for report in reports:
            if isinstance(report, Observed | Overheard):
                target = report.observation.target
                encoded += self._note(report)
                # A look-up that still waits for its turn is called off, since here is its answer.
                looking = self._looking.get(target)
                if isinstance(report, Observed) or (looking and self._pools.withdraw(looking.service, target)):
                    finished.append(target)
        held_back = [report for report in reports if isinstance(report, HeldBack)]
        unconfirmed = {report.target.id: report.reply_id for report in reports if isinstance(report, Unconfirmed)}
        await self._context.keeper.wait_stored()
        await observations.write_observations(database, encoded)
        await leases.note_unconfirmed(database, unconfirmed)

        now = self._context.clock()
        for target in finished:
            self._answer_waiters(target, now)
        for report in held_back:
            self._hold_back(report, now)
        for target in [report.target for report in reports if isinstance(report, Lapsed)]:
            for waiter in self._release(target):
                self.ask(waiter)
        await leases.finish(database, run, self._leased(finished))
        await leases.release(database, run, self._leased([report.lookup.target for report in held_back]))

    def _leased(self, targets: list[Target]) -> list[str]:
        return [target.id for target in targets if self._services[target.kind].leased]

    def _note(self, report: Observed | Overheard) -> list[RawBSONDocument]:
        """Add the observation to what is known of its target, and give it as it is to be stored."""
        seen, target = report.observation, report.observation.target
        looking = self._looking.get(target)
        known = looking.known if looking else self._cache.get(target, _NOTHING)
        reopened = is_spare = False
        if isinstance(report, Observed):
            asker = self._looking[target].question.asker
            seen, reopened, is_spare = attrs.evolve(seen, cause=asker.cause), asker.reopened, asker.pace.is_spare
        service = looking.service if looking else self._services[target.kind]
        observe = partial(
            self._rules.observe, known.observations, service=service, reopened=reopened, is_spare=is_spare
        )
        try:
            in_force = observe(seen)
            encoded = observations.encode(in_force[0])
        except observations.UNSTORABLE:
            log.exception("The result for %s cannot be stored. Please report it.", ascii(target.id))
            in_force = observe(attrs.evolve(seen, result=_UNSTORABLE))
            encoded = observations.encode(in_force[0])
        if isinstance(report, Overheard) and any(each.observed_at > seen.observed_at for each in known.observations):
            return [encoded]
        if known.observations and is_turn(known.observations[0], in_force[0]):
            in_force = attrs.evolve(in_force[0], is_turn=True), *in_force[1:]
        is_lean = in_force[0].same_as or len(in_force) > 1
        self._cache[target] = known = Known(in_force, max(len(encoded.raw), known.size if is_lean else 0))
        if looking:
            looking.known = known
        return [encoded]

    def _release(self, target: Target) -> list[Question]:
        del self._looking[target]
        return self._held.release(target)

    def _answer_waiters(self, target: Target, now: datetime) -> None:
        known, service = self._looking[target].known, self._looking[target].service
        latest = known.observations[0]
        for waiter in self._release(target):
            if self._reuse(waiter, known, now):
                continue
            is_too_old = waiter.asker.since and latest.observed_at <= waiter.asker.since
            is_same_way = self._service_for(waiter)[0] is service
            is_shared = is_same_way and (latest.result.status not in CONCLUSIVE or latest.due_at)
            if is_about_spelling(latest, waiter.target) and (
                latest.cause == waiter.asker.cause or (is_shared and not is_too_old)
            ):
                _answer(waiter, latest)
            else:
                self.ask(waiter)

    def _hold_back(self, report: HeldBack, now: datetime) -> None:
        target = report.lookup.target
        held = Observation(target, Result(Status.PENDING, report.reason.value), now, due_at=report.until)
        known = self._looking[target].known
        for waiter in self._release(target):
            if self._reuse(waiter, known, now):  # It was overheard meanwhile.
                continue
            has_other_purse = report.reason is Hold.BUDGET and waiter.asker.purse != report.lookup.purse
            if has_other_purse or self._service_for(waiter)[0] is not report.lookup.service:
                self.ask(waiter)
            else:
                _answer(waiter, held)


def _answer(question: Question, observation: Observation) -> None:
    answer = Answer(question.asker, question.target, observation)
    question.answer_to.post(answer, urgent=question.asker.pace.is_urgent)
