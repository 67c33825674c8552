"""From counts of look-ups to requests, dollars and time."""

import math
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

import attrs

from socialrec.model import Document, to_usd
from socialrec.pipeline.catalog import Catalog, Service
from socialrec.pipeline.providers.gate import HEADROOM

EXPECTED, MOST = 0, 1
"""Positions in the values of `Route.leads_to`."""


@attrs.frozen(kw_only=True)
class ProviderPlan:
    lookups: int
    """After reuse, with the follow-ups that are to be expected."""
    requests: int
    expected_usd: Decimal
    max_usd: Decimal
    seconds: float
    """What its rate limit implies, for the requests that fit its quota."""
    over_quota: int
    """Requests that must wait for a later run, when the quota has reopened."""


@attrs.frozen(kw_only=True)
class Plan:
    tokens: int
    tokens_completed: int
    """How many would converge under the caps and quotas."""
    expected_usd: Decimal
    max_usd: Decimal
    """Every follow-up that can come, and a request for each target, up to the caps."""
    needed_usd: Decimal
    """The expected cost with no cap."""
    seconds: float
    limited_by: str | None
    """The provider whose rate limit sets `seconds`."""
    providers: Mapping[str, ProviderPlan]
    reused: int
    """Entries that the store or another token answers."""
    assumed_keys: tuple[str, ...] = ()
    """Keys that are not set, and were priced as if they were. Only `with_keys` has any."""
    with_keys: Plan | None = None
    """The same run with the keys that are not set, where they would change it."""
    rejected: int = 0
    unknown: int = 0


@attrs.frozen
class Room:
    """The money that is left, in micro-dollars."""

    total: float = math.inf
    by_provider: Mapping[str, int] = attrs.field(factory=dict)

    @classmethod
    def left(cls, caps: Document, used: Mapping[str, int]) -> Room:
        total = math.inf if caps["cap"] is None else max(0, caps["cap"] - sum(used.values()))
        return cls(total, {name: max(0, cap - used.get(name, 0)) for name, cap in caps["caps"].items()})

    def holds(self, costs: Mapping[str, float], share: float = 1) -> bool:
        """Whether these costs, by provider, fit within that share of it."""
        is_within_own = all(cost <= share * self.of(name) for name, cost in costs.items())
        return is_within_own and sum(costs.values()) <= share * self.total

    def of(self, provider: str) -> float:
        return min(self.total, self.by_provider.get(provider, math.inf))


def with_follow_ups(
    catalog: Catalog, counts: Mapping[str, float], which: int, above: tuple[str, ...] = ()
) -> dict[str, float]:
    """The look-ups that these come to, by kind. A kind that leads to itself counts the whole chain at once."""
    totals: dict[str, float] = defaultdict(float)
    for kind, count in counts.items():
        service = catalog.services[kind]
        if service.refusal:
            continue
        totals[kind] += count
        if kind not in above:
            further = {name: count * shares[which] for name, shares in service.route.leads_to.items()}
            for name, more in with_follow_ups(catalog, further, which, (*above, kind)).items():
                totals[name] += more
    return totals


def batched_cost(service: Service, count: int) -> int:
    price, batch = service.route.price, service.route.batch
    if price is None:
        return 0
    return count // batch * price.of(batch) + (price.of(count % batch) if count % batch else 0)


def quota_of(catalog: Catalog, service: Service) -> float:
    quota = service.provider.quota
    return quota.requests * catalog.settings.speedup if quota else math.inf


def provider_plans(
    catalog: Catalog,
    within_caps: Mapping[str, int],
    wanted: Mapping[str, int],
    busiest: Mapping[str, float],
    room: Room,
) -> dict[str, ProviderPlan]:
    """`busiest` has, for each provider of many hosts, the look-ups of the host that gets the most."""
    expected, most = with_follow_ups(catalog, within_caps, EXPECTED), with_follow_ups(catalog, wanted, MOST)
    services: dict[str, list[Service]] = defaultdict(list)
    for kind in most:
        services[catalog.services[kind].provider.name].append(catalog.services[kind])

    def plan_for(name: str) -> ProviderPlan:
        own, provider = services[name], services[name][0].provider
        counts = {service: round(expected[service.route.kind]) for service in own}
        requests = {
            service: math.ceil(count / service.route.batch * service.route.requests)
            for service, count in counts.items()
        }
        allowed = min(sum(requests.values()), quota_of(catalog, own[0]))
        paced = (busiest.get(name, 0) if provider.gate else allowed) / (provider.rate * HEADROOM)
        running = math.ceil(sum(requests.values()) / provider.concurrency) * max(each.route.seconds for each in own)
        cost = sum(batched_cost(service, count) for service, count in counts.items())
        dearest = sum(most[service.route.kind] * (batched_cost(service, 1) + service.route.margin) for service in own)
        return ProviderPlan(
            lookups=sum(counts.values()),
            requests=sum(requests.values()),
            expected_usd=to_usd(int(min(room.of(name), cost))),
            max_usd=to_usd(int(min(room.of(name), dearest))),
            seconds=round(max(paced, running) / catalog.settings.speedup, 1),
            over_quota=int(sum(requests.values()) - allowed),
        )

    return {name: plan_for(name) for name in sorted(services)}
