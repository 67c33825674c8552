"""The workers of one provider, and what they do when it fails."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import timedelta

import trio

from actors import Pool
from socialrec.model import Hold, Result, Status, Target
from socialrec.model.status import FAILED
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.gate import Gate, Lane
from socialrec.pipeline.lookups import HeldBack, Lapsed, Lookup, Observed, Overheard, Purse, Report
from socialrec.pipeline.turn import Turn
from socialrec.platforms.contract import Doubt, NotStarted, Paused, Provider

log = logging.getLogger(__name__)

_UNANSWERED = Result(Status.ERROR, "unanswered")
_FEW_GATES = 256
_STALE_PERMIT = 0.5
_WITNESS_SECONDS = 0.25
_RUNS_TO_WAIT = 20


class _NoMoney(Exception):
    pass


class ProviderPool:
    def __init__(
        self, context: Context, provider: Provider, nursery: trio.Nursery, report: Callable[[Report], None]
    ) -> None:
        self.gates: dict[str, Gate] = {}
        self.in_flight = Counter[str]()
        """Turns under way, by kind of target."""
        self._context = context
        self._provider = provider
        self._nursery = nursery
        self._report = report
        self._places = Pool(provider.concurrency)
        self._shields: set[trio.CancelScope] = set()
        self._sweep_at = _FEW_GATES
        self._probing = trio.Lock()
        self._known_up_at = self._known_down_at = -math.inf
        self._down_since = math.inf

    def submit(self, lookup: Lookup, *, again: bool = False) -> None:
        gate = self._gate(lookup.target, resumes=lookup.intent is not None)
        gate.add(lookup, again=again)
        if not gate.dispatching:
            gate.dispatching = True
            self._nursery.start_soon(self._dispatch, gate)

    def withdraw(self, lookup: Lookup) -> bool:
        """False means that it is too late: the look-up is under way."""
        return self._gate(lookup.target, resumes=lookup.intent is not None).queue.remove(Lane.of(lookup), lookup)

    def lanes_of(self, service: Service) -> list[tuple[Gate, Lane]]:
        return [(gate, lane) for gate in self.gates.values() for lane in gate.queue.lanes if lane.service is service]

    def stop_by(self, deadline: float) -> None:
        for shield in self._shields:
            shield.deadline = deadline

    def _gate(self, target: Target, *, resumes: bool = False) -> Gate:
        """What was paid for has a gate of its own, so that it is read back even when the credit has run out."""
        host = "read-back" if resumes else self._provider.gate(target) if self._provider.gate else ""
        gate = self.gates.get(host)
        if gate is None:
            if len(self.gates) >= self._sweep_at:  # Token websites bring an endless supply of hosts.
                self.gates = {name: gate for name, gate in self.gates.items() if not gate.forgettable}
                self._sweep_at = max(_FEW_GATES, 2 * len(self.gates))
            gate = self.gates[host] = Gate(self._context, self._provider, host)
        return gate

    async def _dispatch(self, gate: Gate) -> None:
        while gate.queue:
            if gate.is_given_up:
                self._hold_back_all(gate)
            elif gate.breaker.until > trio.current_time():
                await trio.sleep_until(gate.breaker.until)
            else:
                await gate.queue.wait_ready()
                await self._start_turn(gate)
        gate.dispatching = False

    async def _start_turn(self, gate: Gate) -> None:
        await self._places.acquire(urgent=gate.queue.urgent)
        if gate.queue:
            await gate.permit()
        batch = gate.queue.take() if gate.breaker.until <= trio.current_time() else None
        if batch is None:
            self._places.release()
            return
        gate.turns += 1
        self.in_flight[batch[0].service.route.kind] += 1
        if gate.breaker.reason:
            await self._work(gate, *batch)  # One at a time, until the provider is seen to be back.
        else:
            self._nursery.start_soon(self._work, gate, *batch)

    async def _work(self, gate: Gate, lane: Lane, batch: list[Lookup]) -> None:
        began, failures = trio.current_time(), gate.failures
        was_troubled = gate.breaker.reason is not None
        try:
            try:
                await self._look_up(gate, lane, batch)
            except Doubt as doubt:
                gate.failures += 1
                await self._check_provider(lane.purse)
                was_troubled |= gate.failures > failures + 1 or self._known_down_at >= began
                self._blame(batch, doubt, final=lane.alone or not was_troubled)
            except NotStarted:
                self._submit_again(batch)
        except Paused as trouble:
            self._pause(gate, trouble, began)
            self._submit_again(batch)
        except _NoMoney:
            until = self._context.treasury.reopens_at(lane.purse)
            for lookup in [*batch, *gate.queue.take_lane(lane)]:
                self._report(HeldBack(lookup, Hold.BUDGET, until))
        else:
            gate.breaker.close(began=began)
        finally:
            gate.turns -= 1
            self.in_flight[lane.service.route.kind] -= 1
            self._places.release()

    async def _look_up(self, gate: Gate, lane: Lane, batch: list[Lookup]) -> None:
        """Report each result. Look-ups that leave the batch before it is sent are taken out of `batch`."""
        context, began = self._context, trio.current_time()
        turn = Turn(context, lane.service, gate.permit, batch[0].intent)
        try:
            affordable = await turn.reserve(lane.purse, len(batch))
            if not affordable:
                raise _NoMoney
            self._submit_again(batch[affordable:])
            del batch[affordable:]
            if lane.service.leased:
                await self._keep_leased(batch)
            if not batch:
                return
            if trio.current_time() - began > _STALE_PERMIT:
                await gate.permit()  # Or all who waited for the store would leave at once.
            results = await self._fetch(turn, [lookup.target for lookup in batch])
        finally:
            turn.settle()
            for lookup in batch:
                lookup.intent = turn.intent
        if results is None:
            return
        at = context.clock()
        for target, result in turn.overheard:
            self._report(Overheard(target, result, at))
        for lookup in batch:
            self._report(Observed(lookup, results.get(lookup.target, _UNANSWERED), at))
        self._known_up_at, self._down_since = max(self._known_up_at, began), math.inf
        if turn.quiet_for:
            self._pause(gate, Paused(Hold.QUOTA, "it asks us to slow down", turn.quiet_for), began)

    async def _keep_leased(self, batch: list[Lookup]) -> None:
        lease = self._context.lease
        await lease.wait_valid()
        for lookup in [lookup for lookup in batch if lookup.epoch != lease.epoch]:
            batch.remove(lookup)
            self._report(Lapsed(lookup))

    async def _fetch(self, turn: Turn, targets: list[Target]) -> Mapping[Target, Result] | None:
        """None means that a stop could wait no longer."""
        if turn.shield is None:
            return await turn.fetch(targets)
        await trio.lowlevel.checkpoint_if_cancelled()
        self._shields.add(turn.shield)
        try:
            with turn.shield:
                return await turn.fetch(targets)
        finally:
            self._shields.remove(turn.shield)
        return None

    def _submit_again(self, batch: list[Lookup]) -> None:
        for lookup in batch:
            self.submit(lookup, again=True)

    def _blame(self, batch: list[Lookup], doubt: Doubt, *, final: bool) -> None:
        """The provider answers, so the failure is a target's. A lone one needs no second try to tell which."""
        if len(batch) == 1 and final:
            self._report(Observed(batch[0], doubt.result, self._context.clock()))
            return
        for lookup in batch:
            lookup.suspect = True
        self._submit_again(batch)

    async def _check_provider(self, purse: Purse) -> None:
        """Raise Paused unless a request that began after this moment gets an answer."""
        probe, failed_at = self._provider.probe, trio.current_time()
        if probe is None:
            return
        if self._provider.gate and self._places.busy > 1:
            await trio.sleep(_WITNESS_SECONDS)  # Dead sites are common, and any live one will do as well.
        async with self._probing:
            if max(self._known_up_at, self._known_down_at) < failed_at:
                began = trio.current_time()
                if await self._probe(probe, purse):
                    self._known_up_at, self._down_since = began, math.inf
                else:
                    self._known_down_at, self._down_since = began, min(self._down_since, began)
        if self._known_up_at < failed_at or self._known_down_at >= failed_at:
            # Where a request is a long paid run, each try at a broken provider costs a start fee.
            wait = _RUNS_TO_WAIT * self._context.catalog.services[probe.kind].route.seconds or None
            raise Paused(Hold.OUTAGE, "it does not answer, not even for a target that is known to be good", wait)

    async def _probe(self, probe: Target, purse: Purse) -> bool:
        gate = self._gate(probe)
        await gate.permit()
        turn = Turn(self._context, self._context.catalog.services[probe.kind], gate.permit, is_probe=True)
        try:
            if not await turn.reserve(purse, 1):
                raise _NoMoney
            results = await self._fetch(turn, [probe]) or {}
        except Doubt:
            return False
        finally:
            turn.settle()
        return results.get(probe, _UNANSWERED).status not in FAILED

    def _pause(self, gate: Gate, trouble: Paused, began: float) -> None:
        # When our own network is lost every host fails, and one line is enough.
        all_down = self._provider.gate is not None and trouble.hold is Hold.OUTAGE and self._down_since < began
        if gate.breaker.reason is None and not all_down:
            detail = self._context.settings.without_secrets(str(trouble))
            log.warning("Pausing %s (%s): %s", gate.name, trouble.hold, detail)
        gate.pause(trouble, began=began)
        gate.breaker.since = min(gate.breaker.since, self._down_since)
        if gate.is_given_up:
            self._hold_back_all(gate)

    def _hold_back_all(self, gate: Gate) -> None:
        assert gate.breaker.reason
        until = self._context.clock() + timedelta(seconds=math.ceil(gate.breaker.until - trio.current_time()))
        for lane in gate.queue.lanes:
            for lookup in gate.queue.take_lane(lane):
                self._report(HeldBack(lookup, gate.breaker.reason.hold, until))
