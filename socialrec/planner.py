"""Prices work by walking the same rules as a pass, with every look-up counted instead of made."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal

import attrs

from socialrec.model import Answer, Clock, Entry, Status, Target, Token, to_usd
from socialrec.model.status import FAILED
from socialrec.pipeline.catalog import Catalog, Service
from socialrec.pipeline.entry_pass import MAX_HOPS
from socialrec.pipeline.gate import HEADROOM
from socialrec.pipeline.reuse import Asker, Rules
from socialrec.platforms.contract import Link
from socialrec.platforms.links import classify
from socialrec.store import Database
from socialrec.store.targets import Stored, read_targets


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
    """How many would converge under the caps and quotas, if money is spent in input order."""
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
    """Keys that are not set, and were priced as if they were."""
    rejected: int = 0
    unknown: int = 0


class Planner:
    def __init__(
        self,
        catalog: Catalog,
        database: Database | None,
        clock: Clock,
        room: float = math.inf,
        room_by_provider: Mapping[str, int] | None = None,
    ) -> None:
        """With no database the store is taken as empty. `room` is the money that is left, in micro-dollars."""
        self._catalog = catalog
        self._database = database
        self._clock = clock
        self._rules = Rules.of(catalog.settings)
        self._room, self._room_by_provider = room, room_by_provider or {}
        self._expected = {kind: self._spread(kind, 0) for kind in catalog.services}
        self._cost = {kind: self._cost_by_provider(spread) for kind, spread in self._expected.items()}
        self._fits: dict[str, bool] = {}
        self._counted, self._uncapped = Counter[str](), Counter[str]()
        self._by_gate = Counter[tuple[str, str]]()
        self._spent: dict[str, float] = {}
        self._requests: dict[str, float] = {}
        self._tokens = self._completed = self._reused = 0

    def _spread(self, kind: str, which: int, above: tuple[str, ...] = ()) -> dict[str, float]:
        """The look-ups that one of this kind comes to, by kind: the expected (0) or the most (1)."""
        service = self._catalog.services[kind]
        spread: dict[str, float] = {} if service.refusal else {kind: 1}
        for further, counts in service.route.leads_to.items() if spread and kind not in above else ():
            for name, count in self._spread(further, which, (*above, kind)).items():
                spread[name] = spread.get(name, 0) + counts[which] * count
        return spread

    def _cost_by_provider(self, spread: Mapping[str, float]) -> dict[str, float]:
        costs: dict[str, float] = {}
        for kind, count in spread.items():
            service = self._catalog.services[kind]
            if price := service.route.price:
                share = price.of(service.route.batch) / service.route.batch
                costs[service.provider.name] = costs.get(service.provider.name, 0) + count * share
        return costs

    async def add(
        self, tokens: Sequence[tuple[Token, Sequence[Entry]]], *, failures_are_due: bool = False
    ) -> None:
        """Count a pass over these entries of each token."""
        known: dict[str, Stored | None] = {}
        now = self._clock()
        entries = [(token, entry, classify(entry.url)) for token, own in tokens for entry in own]
        missing: list[list[Target]] = [[] for _ in entries]
        todo = list(range(len(entries)))
        unread = {link.target.id for _, _, link in entries if link.target}
        while todo:
            if self._database:
                known |= dict.fromkeys(unread) | await read_targets(self._database, unread)
            for position in todo:
                missing[position] = self._missing(*entries[position], known, now, failures_are_due)
            todo = [
                p for p in todo if self._database and any(target.id not in known for target in missing[p])
            ]
            unread = {target.id for position in todo for target in missing[position]} - known.keys()

        in_order = iter(missing)
        for token, own in tokens:
            fits = [self._take(next(in_order)) for _ in own]
            self._tokens += 1
            self._completed += all(fits) and all(
                entry in own for entry in token.entries if entry.status is Status.ERROR
            )

    def _missing(
        self,
        token: Token,
        entry: Entry,
        link: Link,
        known: Mapping[str, Stored | None],
        now: datetime,
        retries: bool,
    ) -> list[Target]:
        """The targets that the entry's pass would ask about and the store cannot answer."""
        missing: list[Target] = []

        def ask(target: Target) -> Answer | None:
            answer = None
            if stored := known.get(target.id):
                reuse = self._catalog.services[target.kind].route.reuse
                answer = self._rules.reusable(
                    stored.known, reuse, Asker("", entry.stored_at, token.launched_at), now
                )
            if answer is None or (retries and answer.result.status in FAILED):
                missing.append(target)
                return None
            return answer

        for _ in range(MAX_HOPS):
            bundle = self._catalog.gather(link, ask) if link.target else None
            if not (bundle and bundle.redirect):
                break
            link = classify(bundle.redirect)
        if (
            bundle
            and bundle.status is not Status.UNSUPPORTED
            and bundle.reason != "platform_off"
            and not missing
        ):
            missing.append(_ANSWERED)
        return missing

    def _take(self, targets: list[Target]) -> bool:
        """Count each target once. False means that a cap or a quota holds one back."""
        if targets and all(target is _ANSWERED or target.id in self._fits for target in targets):
            self._reused += 1
        fits = [self._fit(target) for target in targets if target is not _ANSWERED]
        return all(fits)

    def _fit(self, target: Target) -> bool:
        if (fits := self._fits.get(target.id)) is not None:
            return fits
        service, costs, spent = self._catalog.services[target.kind], self._cost[target.kind], self._spent
        self._uncapped[target.kind] += 1
        fits = not costs or (
            sum(spent.values()) + sum(costs.values()) <= self._room
            and all(
                spent.get(name, 0) + cost <= self._room_by_provider.get(name, math.inf)
                for name, cost in costs.items()
            )
        )
        if fits and not service.refusal:
            self._counted[target.kind] += 1
            for name, cost in costs.items():
                spent[name] = spent.get(name, 0) + cost
            provider = service.provider
            if provider.gate:
                self._by_gate[provider.name, provider.gate(target)] += 1
            if provider.quota:
                used = sum(
                    count / self._catalog.services[kind].route.batch
                    for kind, count in self._expected[target.kind].items()
                )
                self._requests[provider.name] = self._requests.get(provider.name, 0) + used
                fits = self._requests[provider.name] <= self._quota(service)
        self._fits[target.id] = fits
        return fits

    def _quota(self, service: Service) -> float:
        quota = service.provider.quota
        return quota.requests * self._catalog.settings.speedup if quota else math.inf

    def _totals(self, counts: Mapping[str, int], which: int) -> dict[str, int]:
        totals: dict[str, float] = {}
        for kind, count in counts.items():
            for name, share in self._spread(kind, which).items():
                totals[name] = totals.get(name, 0) + count * share
        return {kind: round(total) for kind, total in totals.items()}

    def result(self) -> Plan:
        expected, most = self._totals(self._counted, 0), self._totals(self._uncapped, 1)
        by_provider: dict[str, list[Service]] = {}
        for kind in most:
            service = self._catalog.services[kind]
            by_provider.setdefault(service.provider.name, []).append(service)
        providers = {
            name: self._provider_plan(services, expected, most)
            for name, services in sorted(by_provider.items())
        }
        slowest = max(providers, key=lambda name: providers[name].seconds, default=None)
        seconds = providers[slowest].seconds if slowest else 0
        needed = self._totals(self._uncapped, 0)
        room = Decimal("Infinity") if self._room == math.inf else to_usd(int(self._room))
        return Plan(
            tokens=self._tokens,
            tokens_completed=self._completed,
            expected_usd=min(room, sum((own.expected_usd for own in providers.values()), to_usd(0))),
            max_usd=min(room, sum((own.max_usd for own in providers.values()), to_usd(0))),
            needed_usd=to_usd(
                sum(_batched_cost(self._catalog.services[kind], count) for kind, count in needed.items())
            ),
            seconds=seconds,
            limited_by=slowest if seconds else None,
            providers=providers,
            reused=self._reused,
        )

    def _provider_plan(
        self, services: list[Service], expected: Mapping[str, int], most: Mapping[str, int]
    ) -> ProviderPlan:
        provider, speedup = services[0].provider, self._catalog.settings.speedup
        counts = [(service, expected.get(service.route.kind, 0)) for service in services]
        batches = [(service, math.ceil(count / service.route.batch)) for service, count in counts]
        requests = sum(count for _, count in batches)
        allowed = min(requests, self._quota(services[0]))
        busiest = max(
            (count for (name, _), count in self._by_gate.items() if name == provider.name), default=0
        )
        paced = (busiest if provider.gate else allowed) / (provider.rate * HEADROOM)
        running = Counter[str]()
        for service, count in batches:
            running[service.platform] += (
                math.ceil(count / service.provider.concurrency) * service.route.seconds
            )
        room = min(self._room, self._room_by_provider.get(provider.name, math.inf))
        dearest = sum(most[service.route.kind] * _batched_cost(service, 1) for service in services)
        return ProviderPlan(
            lookups=sum(count for _, count in counts),
            requests=requests,
            expected_usd=to_usd(
                int(min(room, sum(_batched_cost(service, count) for service, count in counts)))
            ),
            max_usd=to_usd(int(min(room, dearest))),
            seconds=round(max(paced, *running.values()) / speedup, 1),
            over_quota=int(requests - allowed),
        )


_ANSWERED = Target("", "")


def _batched_cost(service: Service, count: int) -> int:
    price, batch = service.route.price, service.route.batch
    if price is None:
        return 0
    return count // batch * price.of(batch) + (price.of(count % batch) if count % batch else 0)
