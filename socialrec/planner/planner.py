"""Counts each target once, and spends the money as a run would and the quotas in input order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import itemgetter

from socialrec.model import Clock, Entry, Status, Target, Token, to_usd
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.spool import SpooledSet
from socialrec.planner.choice import Choice, Prices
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
        self._lookups = {kind: with_follow_ups(catalog, {kind: 1}, EXPECTED) for kind in catalog.services}
        self._is_capped = self._room != Room()
        self._choice = Choice(Prices(catalog))
        self._counted, self._over_quota = SpooledSet(), SpooledSet()
        self._wanted = Counter[str]()
        self._by_host: dict[tuple[str, str], float] = defaultdict(float)
        self._requests: dict[str, float] = defaultdict(float)
        self._tokens = self._completed = self._reused = 0

    async def add(self, tokens: Sequence[tuple[Token, Sequence[Entry]]], *, retries: bool = False) -> None:
        """Count a pass over these entries of each token. `retries` counts failures that are not due yet."""
        entries = [(token, entry) for token, own in tokens for entry in own]
        found = await needs_of(self._catalog, self._database, entries, self._clock(), retries=retries)
        counted = self._counted.among(target.id for need in found for target in need or ())
        known = dict.fromkeys(counted, True) | dict.fromkeys(self._over_quota.among(counted), False)
        needs = iter(found)
        for token, own in tokens:
            own_needs = [next(needs) for _ in own]
            fits = [self._take(need, known) for need in own_needs]
            not_due = len(own) < len(token.entries) and any(
                entry.status is Status.ERROR and entry not in own for entry in token.entries
            )
            can_finish = all(fits) and not not_due
            # One that cannot finish is paid for like the others, and has no name here so that it is not counted.
            name, targets = token.address if can_finish else "", [each for need in own_needs for each in need or ()]
            is_paid = self._is_capped and self._choice.add(name, targets)
            self._tokens += 1
            self._completed += can_finish and not is_paid
        self._counted.add(known.keys() - counted)
        self._over_quota.add(id for id, fits in known.items() if not fits)

    def _take(self, need: Need, known: dict[str, bool]) -> bool:
        """False means that a quota holds the entry back. `known` says the same of the targets that are counted."""
        is_reused, fits = need is not None, True
        for target in need or ():
            id = target.id
            if id not in known:
                is_reused, known[id] = False, self._count(target)
            fits &= known[id]
        self._reused += is_reused
        return fits

    def _count(self, target: Target) -> bool:
        services = self._catalog.services
        service = services[target.kind]
        self._wanted[target.kind] += 1
        if service.refusal:
            return True
        provider = service.provider
        host = provider.gate(target) if provider.gate else ""
        for kind, count in self._lookups[target.kind].items():
            then = services[kind]
            self._requests[provider.name] += count / then.route.batch
            if then.provider.gate:
                # The server of another's follow-up is not known yet. A registry goes by the ending of the name.
                server = host if then.provider.name == provider.name else host.rpartition(".")[2]
                self._by_host[then.provider.name, server] += count
        return self._requests[provider.name] <= quota_of(self._catalog, service)

    def result(self) -> Plan:
        """Call it once, after the last `add`."""
        catalog, room, choice = self._catalog, self._room, self._choice
        busiest = {name: count for (name, _), count in sorted(self._by_host.items(), key=itemgetter(1))}
        self._completed += choice.count_named(room)
        within_caps = self._wanted - choice.wanted() + choice.bought
        providers = provider_plans(catalog, within_caps, self._wanted, busiest, room)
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
