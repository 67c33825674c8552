"""The pools of all providers, and the end of lingering when no more input can come."""

from collections.abc import Callable

import trio

from socialrec.model import Hold, Target
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.jobs import Pace
from socialrec.pipeline.providers.controls import Controls
from socialrec.pipeline.providers.lookups import Lookup, Overheard
from socialrec.pipeline.providers.pool import Outside, ProviderPool


class Pools:
    """A provider has one pool, and so one limit, however many platforms use it."""

    def __init__(self, context: Context, nursery: trio.Nursery, report: Outside) -> None:
        self.controls = Controls(context, self._probe)
        self._context = context
        self._services = context.catalog.all_services
        self._report = report
        self._pools: dict[str, ProviderPool] = {}
        for provider in [service.provider for service in self._services]:
            if provider.name not in self._pools:
                self._pools[provider.name] = ProviderPool(context, provider, self.controls, nursery, report)
        self._hanging = {each.platform: [each.provider.name] for each in self._services if each.provider.may_hang}
        self._is_closing = False
        self._impatient: set[Service] = set()
        self._someone_is_impatient = trio.Event()

    def _pool(self, service: Service) -> ProviderPool:
        return self._pools[service.provider.name]

    def submit(self, lookup: Lookup) -> None:
        self._pool(lookup.service).submit(lookup)
        if self._is_closing or not lookup.pace.is_endless:
            self._end_lingering(lookup.service)

    def hurry(self, service: Service, target: Target, pace: Pace) -> None:
        """One more waits for a look-up that was submitted, perhaps with less patience than the first."""
        if not pace.is_endless:
            self._end_lingering(service)
        if pace.is_urgent:
            self._pool(service).promote(target, pace)

    def withdraw(self, service: Service, target: Target) -> bool:
        return self._pool(service).withdraw(target) is not None

    def close(self) -> None:
        """The recorder is closing, so even input that had no end has ended."""
        self._is_closing = True
        for service in self._services:
            self._end_lingering(service)

    def stop_by(self, deadline: float) -> None:
        for pool in self._pools.values():
            pool.stop_by(deadline)

    def overdue(self, platform: str) -> int:
        """The calls that go on without their place."""
        return sum(self._pools[name].places.overdue for name in self._hanging.get(platform, ()))

    def pauses(self) -> dict[str, str]:
        """Why each paused provider is paused."""
        holds = {name: hold for name, pool in self._pools.items() if (hold := pool.pause)}
        return {
            name: hold.value
            for name, hold in (dict.fromkeys(self.controls.providers_down(), Hold.OUTAGE) | holds).items()
        }

    async def _probe(self, provider: str, target: Target, purse: Purse) -> bool:
        """A provider that has no route of the target's kind borrows one, as the short links do the web's."""
        of_kind = [each for each in self._services if each.route.kind == target.kind]
        service = next((each for each in of_kind if each.provider.name == provider), of_kind[0])
        heard = await self._pool(service).probe(service, target, purse)
        await trio.lowlevel.checkpoint_if_cancelled()
        if not (heard and heard.good):
            return False
        for each, result in {**heard.overheard, **heard.results}.items():
            self._report(Overheard(heard.observation(each, result)))
        return True

    def _end_lingering(self, service: Service) -> None:
        """Someone waits for this route whose input has an end, so its last batch leaves when no more can come."""
        if service.route.batch > 1:
            self._impatient.add(service)
            self._someone_is_impatient.set()

    async def flush_last_batches(self, has_backlog: Callable[[str], bool]) -> None:
        """In a lull, nothing is on its way to any pool short of what the pools themselves will cause."""
        lull = self._context.input_lull
        while True:
            await self._someone_is_impatient.wait()
            await lull.wait()
            while self._impatient:
                for service in list(self._impatient):
                    pool = self._pool(service)
                    if not (pool.unsent(service) or pool.under_way(service)):
                        self._impatient.remove(service)
                    elif not self._is_fed(service, has_backlog(service.platform)):
                        pool.flush(service)
                if self._impatient:
                    await lull.wait_next()
            self._someone_is_impatient = trio.Event()

    def _is_fed(self, service: Service, has_backlog: bool) -> bool:
        for other in self._services:
            if other.platform == service.platform:
                pool, feeds = self._pool(other), service.route.kind in other.route.leads_to
                if (feeds or has_backlog) and pool.under_way(other):
                    return True
                if feeds and other is not service and pool.unsent(other):
                    return True
        return False
