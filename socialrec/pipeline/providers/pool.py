"""The workers of one provider, and what they do when it fails."""

import logging
import math
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Protocol

import attrs
import trio

from actors import Breaker, Verdict
from socialrec.model import Hold, Result, Status, Target
from socialrec.model.status import CONCLUSIVE
from socialrec.net import overdue_allowed
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.jobs import Pace
from socialrec.pipeline.providers.call import Call, Heard, read_again
from socialrec.pipeline.providers.controls import Controls, NoRoom
from socialrec.pipeline.providers.gate import Gate, Lane, Queue
from socialrec.pipeline.providers.lookups import HeldBack, Lapsed, Lookup, Observed, Overheard, Report, Unconfirmed
from socialrec.pipeline.providers.places import Place, Places
from socialrec.platforms.contract import Misses, NotStarted, Paused, Provider
from socialrec.store import leases
from socialrec.store.replies import read_replies

log = logging.getLogger(__name__)

_FEW_GATES = 256
_STALE_PERMIT = 0.5
_NO_PROBE = Result(Status.ERROR, "unconfirmed")


class Outside(Protocol):
    def __call__(self, report: Report, /, *, urgent: bool = False) -> None: ...


class ProviderPool:
    """Owns the look-ups that were submitted to it, until it has sent a `Report` on each to the URL-lock actor.

    A task for each queue takes a place, a permit and then the batch that has filled meanwhile. A task for each call
    makes it, gives its place back, and has any bad news confirmed.

    On cancellation nothing more is sent. A paid call under way is shielded until `stop_by`.
    """

    def __init__(
        self, context: Context, provider: Provider, controls: Controls, nursery: trio.Nursery, report: Outside
    ) -> None:
        self._context = context
        self._provider = provider
        self._controls = controls
        self._nursery = nursery
        self._report = report
        self.places = Places(provider.concurrency)
        if provider.may_hang:
            nursery.start_soon(self.places.free_overdue, overdue_allowed(), context.room)
        self._gates: dict[str | None, Gate] = {}
        self._sweep_at = _FEW_GATES
        self._queued: dict[Target, tuple[Queue, Lookup]] = {}
        self._unsent = Counter[Service]()
        self._under_way = Counter[Service]()
        self._shields: set[trio.CancelScope] = set()

    def submit(self, lookup: Lookup, *, again: bool = False) -> None:
        gate = self._gate(lookup.target, reads_back=bool(lookup.intent or lookup.stored_reply))
        key = lookup.service, lookup.pace.is_spare
        if (queue := gate.queues.get(key)) is None:
            queue = gate.queues[key] = Queue(gate, *key)
            self._nursery.start_soon(self._work_off, queue)
        queue.put(lookup, again=again)
        self._queued[lookup.target] = queue, lookup
        self._unsent[lookup.service] += 1

    def withdraw(self, target: Target) -> Lookup | None:
        """None means that it is too late: the look-up is under way, or something was begun for it."""
        queue, lookup = self._queued.get(target, (None, None))
        if queue is None or lookup is None or queue.gate.reads_back:
            return None
        queue.remove(Lane.of(lookup), lookup)
        return self._taken([lookup])[0]

    def promote(self, target: Target, pace: Pace) -> None:
        """A live token waits for it too."""
        if target in self._queued and not self._queued[target][1].pace.is_urgent and (lookup := self.withdraw(target)):
            self.submit(attrs.evolve(lookup, pace=pace, purse=Purse(lookup.purse.budget)))

    def unsent(self, service: Service) -> int:
        return self._unsent[service]

    def under_way(self, service: Service) -> int:
        return self._under_way[service]

    def flush(self, service: Service) -> None:
        """No more can come for this route, so its last batches need not linger."""
        for queue in [
            queue for gate in self._gates.values() for queue in gate.queues.values() if queue.service is service
        ]:
            for lane in queue.lanes:
                queue.flush(lane)

    def stop_by(self, deadline: float) -> None:
        for shield in self._shields:
            shield.deadline = deadline

    @property
    def pause(self) -> Hold | None:
        """The troubles of single websites are left out."""
        trouble = gate.breaker.reason if (gate := self._gates.get("")) else None
        return trouble.hold if trouble else None

    def _gate(self, target: Target, *, reads_back: bool = False) -> Gate:
        host = None if reads_back else self._provider.gate(target) if self._provider.gate else ""
        gate = self._gates.get(host)
        if gate is None:
            if len(self._gates) >= self._sweep_at:  # Token websites bring an endless supply of hosts.
                self._gates = {name: gate for name, gate in self._gates.items() if not gate.forgettable}
                self._sweep_at = max(_FEW_GATES, 2 * len(self._gates))
            gate = self._gates[host] = Gate(self._context, self._provider, host)
        return gate

    def _taken(self, batch: list[Lookup]) -> list[Lookup]:
        for lookup in batch:
            del self._queued[lookup.target]
            self._unsent[lookup.service] -= 1
        if batch and not self._unsent[batch[0].service]:
            self._controls.stir(batch[0].service)
        return batch

    # From a queue to a call.

    async def _work_off(self, queue: Queue) -> None:
        gate, service = queue.gate, queue.service
        while queue:
            try:
                await self._wait_until_open(gate)
                if not gate.reads_back and queue:
                    await self._controls.wait_until_trusted(service, queue.lanes[0].purse, queue.first.target)
            except NoRoom as held:
                for lane in [lane for lane in queue.lanes if held.purse in (None, lane.purse)]:
                    self._hold_back(self._taken(queue.take_lane(lane)), held)
                continue
            await queue.wait_ready()
            await self._start_call(queue)
        del gate.queues[service, queue.is_spare]

    async def _wait_until_open(self, gate: Gate) -> None:
        while gate.breaker.is_open:
            assert gate.breaker.reason
            if gate.is_given_up:
                raise NoRoom(gate.breaker.reason.hold, self._end_of(gate.breaker))
            await trio.sleep_until(gate.breaker.until)

    def _end_of(self, breaker: Breaker[Paused]) -> datetime:
        return self._context.clock() + timedelta(seconds=math.ceil(breaker.until - trio.current_time()))

    async def _start_call(self, queue: Queue) -> None:
        gate = queue.gate
        place = await self.places.take(urgent=queue.urgent, is_spare=queue.is_spare)
        if queue:
            await gate.permit(queue.is_spare)
        is_open = not gate.breaker.is_open and (gate.reads_back or self._controls.is_trusted(queue.service))
        taken = queue.take() if is_open else None
        if taken is None:
            self.places.leave(place)
            return
        gate.calls += 1
        self._under_way[queue.service] += 1
        self._context.lull.stir()
        ended = trio.Event()
        self._nursery.start_soon(self._work, queue, taken[0], self._taken(taken[1]), place, ended)
        if gate.breaker.reason:
            await ended.wait()  # One at a time, until the provider is seen to be back.

    async def _work(self, queue: Queue, lane: Lane, batch: list[Lookup], place: Place, ended: trio.Event) -> None:
        gate, service, began = queue.gate, queue.service, trio.current_time()
        self.places.begin_call(place)
        heard, failures = None, gate.failures - bool(gate.breaker.reason)
        try:
            heard = await (self._read_stored(batch) if lane.stored_reply else self._call(gate, lane, batch))
        except NotStarted:
            self._again(batch)
        except Paused as trouble:
            self._pause(gate, trouble, began)
            self._again(batch)
        except NoRoom as held:
            self._hold_back([*batch, *self._taken(queue.take_lane(lane))], held)
        finally:
            gate.calls -= 1
            self._under_way[service] -= 1
            self.places.leave(place, was_answered=bool(heard and not heard.failure))
            ended.set()
            self._controls.stir(service)
            self._context.lull.stir()
        if heard and batch:
            gate.failures += heard.failure is not None
            await self._judge(heard, batch, began, was_troubled=lambda: gate.failures > failures + 1)

    async def _call(self, gate: Gate, lane: Lane, batch: list[Lookup]) -> Heard | None:
        """Look-ups that leave the batch before it is sent are taken out of `batch`."""
        service, began = batch[0].service, trio.current_time()
        permit = partial(gate.permit, batch[0].pace.is_spare)
        call = Call(self._context, service, permit, batch[0].intent)
        try:
            affordable = await self._reserve(call, lane.purse, len(batch))
            self._again(batch[affordable:])
            del batch[affordable:]
            if service.leased:
                await self._keep_leased(batch)
            if batch and trio.current_time() - began > _STALE_PERMIT:
                await permit()  # Or all who waited for the store would leave at once.
            if not (gate.reads_back or self._controls.is_trusted(service)):  # It has come under doubt meanwhile.
                self._again(batch)
                batch.clear()
            return await self._fetch(gate, service, call, [lookup.target for lookup in batch]) if batch else None
        finally:
            call.book()
            if batch and call.intent is not batch[0].intent:
                batch[:] = [attrs.evolve(lookup, intent=call.intent) for lookup in batch]

    async def probe(self, service: Service, target: Target, purse: Purse) -> Heard | None:
        """Ask about one target, ahead of all queues. None means that a stop could wait no longer. Raises NoRoom."""
        gate = self._gate(target)
        while True:
            await self._wait_until_open(gate)
            place = await self.places.take(urgent=True)
            began, call = trio.current_time(), Call(self._context, service, gate.permit, is_probe=True)
            try:
                await gate.permit()
                await self._reserve(call, purse, 1)
                return await self._fetch(gate, service, call, [target])
            except Paused as trouble:
                self._pause(gate, trouble, began)
            finally:
                call.book()
                self.places.leave(place)

    async def _reserve(self, call: Call, purse: Purse, items: int) -> int:
        if affordable := await call.reserve(purse, items):
            return affordable
        raise NoRoom(Hold.BUDGET, self._context.treasury.reopens_at(purse), purse)

    async def _keep_leased(self, batch: list[Lookup]) -> None:
        heartbeat = self._context.heartbeat
        await heartbeat.wait_valid()
        for lookup in [lookup for lookup in batch if lookup.epoch != heartbeat.epoch]:
            batch.remove(lookup)
            self._report(Lapsed(lookup.target))

    async def _fetch(self, gate: Gate, service: Service, call: Call, targets: list[Target]) -> Heard | None:
        """None means that a stop could wait no longer."""
        sent_at, heard = trio.current_time(), None
        if call.shield is None:
            heard = await call.fetch(targets)
        else:
            await trio.lowlevel.checkpoint_if_cancelled()
            self._shields.add(call.shield)
            try:
                with call.shield:
                    heard = await call.fetch(targets)
            finally:
                self._shields.remove(call.shield)
        if heard:
            gate.breaker.close(began=sent_at)
            if not call.resumed:  # A run that is only read back says nothing of how the route is now.
                self._controls.hear(service, heard, sent_at, is_probe=call.is_probe)
        if call.quiet_for:
            self._pause(gate, Paused(Hold.QUOTA, "it asks us to slow down", call.quiet_for), sent_at)
        return heard

    async def _read_stored(self, batch: list[Lookup]) -> Heard | None:
        """Leaves in `batch` those that the stored reply can answer. The others are bought after all."""
        service = batch[0].service
        replies = await read_replies(self._context.database, [str(batch[0].stored_reply)])
        heard = await read_again(service.route, replies[0]) if replies else None
        for lookup in list(batch):
            if not (
                heard and heard.about(lookup.target).status in CONCLUSIVE and (heard.good or lookup.awaits_control)
            ):
                batch.remove(lookup)
                self.submit(attrs.evolve(lookup, stored_reply=None, awaits_control=False))
        return heard

    # From what was heard to what is believed.

    async def _judge(self, heard: Heard, batch: list[Lookup], sent_at: float, was_troubled: Callable[[], bool]) -> None:
        first, service = batch[0], batch[0].service
        is_miss = service.route.misses is Misses.FOR_A_MOMENT and heard.about(first.target).status is Status.NOT_FOUND
        if is_miss and not first.repeated:
            self._again(batch, repeated=True)
            return
        verdict = Verdict.BELIEVED if heard.good else await self._confirm(heard, batch, sent_at)
        if verdict is Verdict.OUTAGE:
            await self._disbelieve(batch)
        elif verdict is Verdict.NO_PROBE:
            self._believe(attrs.evolve(heard, failure=heard.failure or _NO_PROBE), batch)
        elif verdict is None:
            return
        elif heard.failure and len(batch) > 1:
            self._again(batch, alone=True)  # The route works, so the failure is one target's.
        elif heard.failure and not (first.alone or first.repeated) and was_troubled():
            self._again(batch, repeated=True)
        elif heard.is_silence and not (first.repeated or service.route.price or self._controls.had_company(sent_at)):
            self._again(batch, repeated=True)  # Our network may have been silent just then.
        else:
            self._believe(heard, batch)

    async def _confirm(self, heard: Heard, batch: list[Lookup], sent_at: float) -> Verdict | None:
        """None means that the batch is held back."""
        service = batch[0].service
        is_news = all(heard.about(lookup.target).status in CONCLUSIVE for lookup in batch)
        has_other_work = partial(self._has_work, service)
        try:
            return await self._controls.confirm(batch[0], sent_at, is_news=is_news, has_other_work=has_other_work)
        except (NoRoom, trio.Cancelled) as stop:
            may_wait = is_news and service.route.price and self._controls.seemed_well(service, sent_at)
            for lookup in batch if may_wait else ():
                self._report(Unconfirmed(lookup.target, heard.reply_id))
            if not isinstance(stop, NoRoom):
                raise
            if not may_wait and (intent := batch[0].intent):  # A control on another day says nothing of this reply.
                await leases.clear_intent(self._context.database, intent)
            self._hold_back(batch, stop)
            return None

    def _has_work(self, service: Service) -> bool:
        return bool(self._unsent[service] or self._under_way[service])

    def _believe(self, heard: Heard, batch: list[Lookup]) -> None:
        is_urgent = any(lookup.pace.is_urgent for lookup in batch)
        asked = {lookup.target for lookup in batch}
        for target, result in heard.overheard.items():
            if target not in asked:
                self._report(Overheard(heard.observation(target, result)), urgent=is_urgent)
        for lookup in batch:
            self._report(Observed(heard.observation(lookup.target, heard.about(lookup.target))), urgent=is_urgent)

    async def _disbelieve(self, batch: list[Lookup]) -> None:
        """The look-ups wait for the route to recover, and are then made afresh."""
        if intent := batch[0].intent:
            await leases.clear_intent(self._context.database, intent)
        for lookup in [lookup for lookup in batch if lookup.awaits_control]:
            self._report(Unconfirmed(lookup.target, None))
        self._again(batch, intent=None, stored_reply=None, awaits_control=False, repeated=False)

    def _again(self, batch: list[Lookup], **changes: object) -> None:
        for lookup in batch:
            self.submit(attrs.evolve(lookup, **changes), again=True)  # type: ignore[arg-type]

    def _hold_back(self, batch: list[Lookup], held: NoRoom) -> None:
        for lookup in batch:
            self._report(HeldBack(lookup, held.hold, held.until))

    def _pause(self, gate: Gate, trouble: Paused, began: float) -> None:
        if gate.breaker.reason is None:
            detail = self._context.settings.without_secrets(str(trouble))
            log.warning("Pausing %s (%s): %s", gate.name, trouble.hold, detail)
        gate.pause(trouble, began=began)
