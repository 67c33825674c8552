"""The pools of all platforms, and the end of lingering when no more input can come."""

from collections.abc import Callable

import trio

from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.lookups import Lookup, Report
from socialrec.pipeline.pool import ProviderPool

_TICK = 0.003


class Pools:
    def __init__(self, context: Context, nursery: trio.Nursery, report: Callable[[Report], None]) -> None:
        self._context = context
        self._pools: dict[tuple[str, str], ProviderPool] = {}
        for service in context.catalog.services.values():
            key = service.platform, service.provider.name
            if key not in self._pools:
                self._pools[key] = ProviderPool(context, service.provider, nursery, report)
        self._closing = False
        self._impatient: set[Service] = set()
        self._someone_is_impatient = trio.Event()

    def _pool(self, service: Service) -> ProviderPool:
        return self._pools[service.platform, service.provider.name]

    def submit(self, lookup: Lookup) -> None:
        self._pool(lookup.service).submit(lookup)
        if self._closing or not lookup.asker.patient:
            self.hurry(lookup.service)

    def hurry(self, service: Service) -> None:
        """Someone waits for this kind whose input has an end, so its last batch should not linger."""
        if service.route.batch > 1:
            self._impatient.add(service)
            self._someone_is_impatient.set()

    def hurry_all(self) -> None:
        """The recorder is closing, so even input that had no end has ended."""
        self._closing = True
        for service in self._context.catalog.services.values():
            self.hurry(service)

    def withdraw(self, lookup: Lookup) -> bool:
        return self._pool(lookup.service).withdraw(lookup)

    def stop_by(self, deadline: float) -> None:
        for pool in self._pools.values():
            pool.stop_by(deadline)

    def pauses(self) -> dict[str, str]:
        """Why each paused provider is paused. The troubles of single websites are left out."""
        gates = [gate for pool in self._pools.values() if (gate := pool.gates.get(""))]
        return {gate.name: gate.breaker.reason.hold.value for gate in gates if gate.breaker.reason}

    async def flush_last_batches(self, is_quiet: Callable[[], bool], has_backlog: Callable[[str], bool]) -> None:
        """`is_quiet` says that nothing is on its way to any pool, short of what the pools themselves cause."""
        while True:
            await self._someone_is_impatient.wait()
            self._someone_is_impatient = trio.Event()
            while self._impatient:
                await trio.sleep(_TICK)
                if is_quiet():
                    self._impatient = {
                        service for service in self._impatient if self._flush(service, has_backlog(service.platform))
                    }

    def _flush(self, service: Service, has_backlog: bool) -> bool:
        """Flush the service's lanes unless more is coming. False means that it has none."""
        lanes = self._pool(service).lanes_of(service)
        if lanes and not self._is_fed(service, has_backlog):
            for gate, lane in lanes:
                gate.queue.flush(lane)
        return bool(lanes)

    def _is_fed(self, service: Service, has_backlog: bool) -> bool:
        kind = service.route.kind
        for other in self._context.catalog.services.values():
            if other.platform != service.platform:
                continue
            pool, feeds = self._pool(other), kind in other.route.leads_to
            if (feeds or has_backlog) and pool.in_flight[other.route.kind]:
                return True
            if feeds and other is not service and pool.lanes_of(other):
                return True
        return False
