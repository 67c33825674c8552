"""Counts each target once, and spends the money and the quotas in input order."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from socialrec.model import Clock, Entry, Status, Target, Token, to_usd
from socialrec.pipeline.catalog import Catalog
from socialrec.planner.figures import (
    EXPECTED,
    Plan,
    Room,
    batched_cost,
    provider_plans,
    quota_of,
    with_follow_ups,
)
from socialrec.planner.needs import Need, needs_of
from socialrec.store import Database


class Planner:
    def __init__(self, catalog: Catalog, database: Database | None, clock: Clock, room: Room | None = None) -> None:
        """With no database the store is taken as empty."""
        self._catalog = catalog
        self._database = database
        self._clock = clock
        self._room = room or Room()
        self._shares = {kind: self._share_of(kind) for kind in catalog.services}
        self._fits: dict[str, bool] = {}
        self._wanted, self._within_caps = Counter[str](), Counter[str]()
        self._by_host = Counter[tuple[str, str]]()
        self._spent: dict[str, float] = defaultdict(float)
        self._requests: dict[str, float] = defaultdict(float)
        self._tokens = self._completed = self._reused = 0

    def _share_of(self, kind: str) -> tuple[dict[str, float], float]:
        """One target's share of full batches, with its follow-ups: money by provider, and requests."""
        costs: dict[str, float] = defaultdict(float)
        requests = 0.0
        for name, count in with_follow_ups(self._catalog, {kind: 1}, EXPECTED).items():
            service = self._catalog.services[name]
            requests += count / service.route.batch
            if cost := count * batched_cost(service, service.route.batch):
                costs[service.provider.name] += cost / service.route.batch
        return costs, requests

    async def add(self, tokens: Sequence[tuple[Token, Sequence[Entry]]], *, retries: bool = False) -> None:
        """Count a pass over these entries of each token. `retries` counts failures that are not due yet."""
        entries = [(token, entry) for token, own in tokens for entry in own]
        needs = iter(await needs_of(self._catalog, self._database, entries, self._clock(), retries=retries))
        for token, own in tokens:
            fits = [self._take(next(needs)) for _ in own]
            not_due = len(own) < len(token.entries) and any(
                entry.status is Status.ERROR and entry not in own for entry in token.entries
            )
            self._tokens += 1
            self._completed += all(fits) and not not_due

    def _take(self, need: Need) -> bool:
        """False means that a cap or a quota holds the entry back."""
        is_reused, fits = need is not None, True
        for target in need or ():
            id = target.id
            if id not in self._fits:
                is_reused, self._fits[id] = False, self._count(target)
            fits &= self._fits[id]
        self._reused += is_reused
        return fits

    def _count(self, target: Target) -> bool:
        service, (costs, requests), spent = (
            self._catalog.services[target.kind],
            self._shares[target.kind],
            self._spent,
        )
        self._wanted[target.kind] += 1
        if service.refusal:
            return True
        if costs and (
            sum(spent.values()) + sum(costs.values()) > self._room.total
            or any(spent[name] + cost > self._room.of(name) for name, cost in costs.items())
        ):
            return False
        self._within_caps[target.kind] += 1
        for name, cost in costs.items():
            spent[name] += cost
        provider = service.provider
        if provider.gate:
            self._by_host[provider.name, provider.gate(target)] += 1
        self._requests[provider.name] += requests
        return self._requests[provider.name] <= quota_of(self._catalog, service)

    def result(self) -> Plan:
        catalog, room = self._catalog, self._room
        busiest = {name: count for (name, _), count in reversed(self._by_host.most_common())}
        providers = provider_plans(catalog, self._within_caps, self._wanted, busiest, room)
        seconds, slowest = max(((own.seconds, name) for name, own in providers.items()), default=(0, ""))
        needed = with_follow_ups(catalog, self._wanted, EXPECTED)
        capped = [to_usd(int(room.total))] if room.total < float("inf") else []
        return Plan(
            tokens=self._tokens,
            tokens_completed=self._completed,
            expected_usd=min([sum((own.expected_usd for own in providers.values()), to_usd(0)), *capped]),
            max_usd=min([sum((own.max_usd for own in providers.values()), to_usd(0)), *capped]),
            needed_usd=to_usd(
                sum(batched_cost(catalog.services[kind], round(count)) for kind, count in needed.items())
            ),
            seconds=seconds,
            limited_by=slowest if seconds else None,
            providers=providers,
            reused=self._reused,
        )
