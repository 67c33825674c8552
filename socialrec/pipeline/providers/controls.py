"""Which routes can be believed now. Every route gets an `actors.Control`, and its probes are chosen here."""

import logging
import math
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

import trio
from cachetools import FIFOCache

from actors import Control, Verdict
from socialrec.model import Hold, Target
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.jobs import Pace
from socialrec.pipeline.providers.call import Heard
from socialrec.pipeline.providers.lookups import Lookup
from socialrec.store.providers import Health, read_health, write_health

log = logging.getLogger(__name__)

_FIRST_WAIT = 0.5
_RUNS_TO_WAIT = 20
_LONGEST_FREE_WAIT = 300
_LONGEST_PAID_WAIT = 6 * 3600
_OLD_OUTAGE = 3600
_IN_A_ROW = 3
_SITES_IN_A_ROW = 24  # Dead sites are common.
_PATIENCE = 2
_COMPANY_TICKS = 4
"""To a second."""
_WRITE_SECONDS = 60


class NoRoom(Exception):
    """Nothing can be sent until then, or with a `purse` nothing that it pays for."""

    def __init__(self, hold: Hold, until: datetime, purse: Purse | None = None) -> None:
        self.hold = hold
        self.until = until
        self.purse = purse


class Controls:
    """Owns how each route has fared, which it shares with later runs through the store."""

    def __init__(self, context: Context, probe: Callable[[str, Target, Purse], Awaitable[bool]]) -> None:
        self._context = context
        self._probe = probe
        self._controls = {service: _new_control(service) for service in context.catalog.all_services}
        self._latest_ok: dict[Service, Target] = {}
        self._stored: dict[str, Health] = {}
        self._down_at: dict[Service, datetime] = {}
        self._answered = FIFOCache[int, None](int(4 * _COMPANY_TICKS * min(context.settings.request_seconds + 5, 3600)))
        self._changed = trio.Event()

    async def load(self) -> None:
        """A paid route that the last run found down is probed before anything more is bought from it."""
        self._stored = await read_health(self._context.database)
        for service, control in self._controls.items():
            health = self._stored.get(service.name, Health())
            if health.latest_ok:
                self._latest_ok[service] = health.latest_ok
            if health.down_at and self._context.clock() - health.down_at < timedelta(seconds=_LONGEST_PAID_WAIT):
                self._down_at[service] = health.down_at
                control.breaker.reason = True

    async def keep_stored(self) -> None:
        while True:
            with trio.move_on_after(_WRITE_SECONDS):
                await self._changed.wait()
            self._changed = trio.Event()
            await self.store()

    async def store(self) -> None:
        changed = {}
        for service, control in self._controls.items():
            down_at = self._down_at.get(service) if control.is_down and service.route.price else None
            health = Health(self._latest_ok.get(service), down_at)
            if health != self._stored.get(service.name, Health()):
                changed[service.name] = health
        await write_health(self._context.database, changed)
        self._stored |= changed

    def hear(self, service: Service, heard: Heard, sent_at: float, *, is_probe: bool) -> None:
        """Of every call that was made. A probe is sent after the trouble, so it is company for nothing."""
        if not (heard.is_silence or is_probe):
            self._answered[int(sent_at * _COMPANY_TICKS)] = None
        if good := heard.good:
            if self._controls[service].is_down:
                self._changed.set()
            self._controls[service].hear_good(sent_at)
            if good != service.probe:
                self._latest_ok[service] = good

    def stir(self, service: Service) -> None:
        self._controls[service].stir()

    def had_company(self, sent_at: float) -> bool:
        """Whether anything that was sent within a second of then was answered."""
        tick = int(sent_at * _COMPANY_TICKS)
        return any(each in self._answered for each in range(tick - _COMPANY_TICKS + 1, tick + _COMPANY_TICKS))

    def is_trusted(self, service: Service) -> bool:
        control = self._controls[service]
        return not (control.is_down or control.is_suspect)

    def seemed_well(self, service: Service, sent_at: float) -> bool:
        return self._controls[service].seemed_well(sent_at)

    def providers_down(self) -> set[str]:
        return {
            service.provider.name for service, control in self._controls.items() if control.breaker.since < math.inf
        }

    async def confirm(
        self, lookup: Lookup, sent_at: float, *, is_news: bool, has_other_work: Callable[[], bool]
    ) -> Verdict:
        """`is_news` is False for a failure, after which a paid route is probed at once. Raises NoRoom."""
        service, is_paid = lookup.service, lookup.service.route.price is not None
        control = self._controls[service]
        if control.is_down and not control.breaker.is_open and lookup.awaits_control:
            await self.wait_until_trusted(service, lookup.purse, lookup.target)

        def patience() -> float:
            """A paid probe is put off for a moment while more work may come, and bring a control for nothing.

            A live token does not wait for that: it would be most of its delay.
            """
            more_may_come = lookup.pace.is_endless or not self._context.input_lull
            return _PATIENCE if is_paid and more_may_come and lookup.pace is not Pace.LIVE else 0

        return await control.confirm(
            sent_at,
            partial(self._try_probes, service, lookup.purse, lookup.target),
            is_alarming=is_paid and not is_news,
            has_other_work=has_other_work,
            patience=patience,
        )

    async def wait_until_trusted(self, service: Service, purse: Purse, waiting: Target) -> None:
        """Probes a route that is down, at the pace of its breaker. Raises NoRoom if that would take too long."""
        control = self._controls[service]
        while not self.is_trusted(service):
            breaker = control.breaker
            if not control.is_down:
                await control.wait_stirred()
            elif not breaker.is_open:
                # Its probes' own targets may have died, so after a long or an earlier run's outage real work is one.
                is_old = not 0 < breaker.length < _OLD_OUTAGE
                if (
                    await control.probe(partial(self._try_probes, service, purse, last=waiting if is_old else None))
                    is None
                ):
                    breaker.close(began=math.inf)
            elif breaker.length > self._context.settings.pause_seconds:
                seconds = math.ceil(breaker.until - trio.current_time())
                raise NoRoom(Hold.OUTAGE, self._context.clock() + timedelta(seconds=seconds))
            else:
                await trio.sleep_until(breaker.until)

    async def _try_probes(
        self, service: Service, purse: Purse, in_doubt: Target | None = None, last: Target | None = None
    ) -> bool | None:
        """A probe's own target can die, so the route's latest `ok` one is the second."""
        latest = self._latest_ok.get(service)
        targets = [target for target in (service.probe, latest if latest != in_doubt else None) if target]
        for target in [*targets, last] if targets and last else targets:
            if await self._probe(service.provider.name, target, purse):
                self._changed.set()
                return True
        if not targets:
            # Another route cannot vouch for this one, but its failure shows that the provider is down.
            targets = self._others_probes(service)[:1]
            if not targets or await self._probe(service.provider.name, targets[0], purse):
                return None
        if service.provider.name not in self.providers_down():
            log.warning(
                "Pausing %s (outage): it fails for %s, which is known to be good. Nothing that it says is believed.",
                service.provider.name,
                ascii(targets[0].id),
            )
        self._down_at[service] = self._context.clock()
        self._changed.set()
        return False

    def _others_probes(self, service: Service) -> list[Target]:
        others = [each for each in self._controls if each.provider.name == service.provider.name]
        return [probe for each in others if (probe := each.probe)]


def _new_control(service: Service) -> Control:
    route = service.route
    return Control(
        in_a_row=_SITES_IN_A_ROW if service.provider.gate else _IN_A_ROW,
        # Where a call is a long paid run, each probe costs a start fee.
        first_wait=_RUNS_TO_WAIT * route.seconds or _FIRST_WAIT,
        longest_wait=_LONGEST_PAID_WAIT if route.price else _LONGEST_FREE_WAIT,
    )
