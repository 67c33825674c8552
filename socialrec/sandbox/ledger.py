"""The sandbox's own bill. Totals are kept as it goes, so a summary costs the same at any size."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence

import attrs

from socialrec.sandbox.options import PROVIDERS, ProviderName
from socialrec.sandbox.provider import Errand
from socialrec.sandbox.reports import Bill, LoggedRequest, Lookup, Usage, to_dollars
from socialrec.sandbox.wire import Reply, Request

_KEY_HEADERS = frozenset({"authorization", "x-api-key", "api-key", "x-goog-api-key"})


@attrs.define
class _Traffic:
    requests: int = 0
    peak: int = 0
    first_at: float | None = None
    last_second: deque[float] = attrs.field(factory=deque)

    def add(self, now: float) -> None:
        recent = self.last_second
        recent.append(now)
        while recent[0] <= now - 1:
            recent.popleft()
        self.requests += 1
        self.peak = max(self.peak, len(recent))
        self.first_at = self.first_at or now


class Ledger:
    def __init__(self) -> None:
        self.keys: defaultdict[str, set[str]] = defaultdict(set)
        self.log: list[LoggedRequest] = []
        self.counts: dict[ProviderName, Counter[str]] = {name: Counter() for name in PROVIDERS}
        self._traffic = {name: _Traffic() for name in PROVIDERS}
        self._all_traffic = _Traffic()
        self._answered: defaultdict[tuple[ProviderName, str], dict[str, int]] = defaultdict(dict)
        self._failed: defaultdict[tuple[ProviderName, str], Counter[str]] = defaultdict(Counter)
        self._next_hops: dict[str, int] = {}
        self._cpu_at_start = time.process_time()

    def note_arrival(self, provider: ProviderName, request: Request, key: str | None) -> None:
        self._traffic[provider].add(request.at)
        self._all_traffic.add(request.at)
        if key:
            self.keys[request.host].add(key)
        # A key is noted on any host and in any header, so that one which leaks shows.
        for header in _KEY_HEADERS.intersection(request.headers):
            self.keys[request.host].add(request.headers[header].rpartition(" ")[2])

    def note_reply(self, provider: ProviderName, request: Request, errand: Errand, reply: Reply) -> None:
        counts = self.counts[provider]
        if reply.micros:
            self.charge(provider, reply.items, reply.micros)
        if errand.is_call and not self._continues_a_call(request):
            counts["calls"] += 1
            if not reply.starts_run:
                kinds = errand.kinds or [errand.kind] * len(errand.ids)
                self.note_lookups(provider, kinds, errand.ids, reply.unanswered, reply.micros)
        elif errand.kinds and reply.unanswered:
            # A spoiled read of a dataset fails, but the run's answer stands: to buy it again is a repeat.
            for kind, target in zip(errand.kinds, errand.ids, strict=True):
                if target in reply.unanswered:
                    self._note_failure(provider, kind, target)
        if reply.next_hop:
            self._next_hops[reply.next_hop] = self._next_hops.get(reply.next_hop, 0) + 1

    def charge(self, provider: ProviderName, items: int, micros: int) -> None:
        self.counts[provider].update(items=items, micros=micros)

    def _continues_a_call(self, request: Request) -> bool:
        hop = request.host + request.target
        awaited = self._next_hops.pop(hop, 0)
        if awaited > 1:
            self._next_hops[hop] = awaited - 1
        return awaited > 0

    def _note_failure(self, provider: ProviderName, kind: str, target: str) -> None:
        self._failed[provider, kind][target] += 1
        self.counts[provider]["failed_lookups"] += 1

    def note_lookups(
        self,
        provider: ProviderName,
        kinds: Sequence[str],
        ids: Sequence[str],
        unanswered: Collection[str] | None,
        micros: int,
    ) -> None:
        counts = self.counts[provider]
        for kind, target in zip(kinds, ids, strict=True):
            if unanswered is None or target in unanswered:
                self._note_failure(provider, kind, target)
                continue
            answered = self._answered[provider, kind]
            answered[target] = times = answered.get(target, 0) + 1
            counts["lookups"] += 1
            if times > 1:
                counts["repeats"] += 1
                counts["repeat_micros"] += micros // len(ids)

    def bill(self) -> Bill:
        total = _usage(sum(self.counts.values(), Counter()), self._all_traffic)
        return Bill(
            **attrs.asdict(total),
            providers={name: _usage(self.counts[name], self._traffic[name]) for name in PROVIDERS},
            cpu_seconds=time.process_time() - self._cpu_at_start,
        )

    def lookups(self, provider: str | None, kind: str | None, id: str | None, repeated: bool) -> Iterator[Lookup]:
        for group in sorted(self._answered.keys() | self._failed.keys()):
            if provider in (None, group[0]) and kind in (None, group[1]):
                answered, failed = self._answered[group], self._failed[group]
                for target in answered | failed if id is None else [id]:
                    times = answered.get(target, 0)
                    if times > 1 if repeated else times or failed[target]:
                        yield Lookup(*group, target, times, failed[target])


def _usage(counts: Counter[str], traffic: _Traffic) -> Usage:
    return Usage(
        requests=traffic.requests,
        calls=counts["calls"],
        items=counts["items"],
        usd=to_dollars(counts["micros"]),
        lookups=counts["lookups"],
        failed_lookups=counts["failed_lookups"],
        repeats=counts["repeats"],
        repeat_usd=to_dollars(counts["repeat_micros"]),
        rate_limited=counts["rate_limited"],
        faulted=counts["faulted"],
        peak_per_second=traffic.peak,
        first_at=traffic.first_at,
        last_at=traffic.last_second[-1] if traffic.last_second else None,
    )
