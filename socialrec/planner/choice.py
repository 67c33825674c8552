"""Which tokens a cap should pay for, so that the most are finished.

In input order one Reddit post takes the money of thirty tweets. So tokens are ranked by their part of what they need,
where a target that ten of them link costs each a tenth, and are taken in that order for as long as they fit.
"""

import math
import weakref
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from socialrec.model import Target
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.spool import open_scratch
from socialrec.planner.figures import EXPECTED, Room, with_follow_ups

_RANKED = """
    SELECT token, target, kind FROM needs JOIN (
        SELECT token, sum(price / sharers) AS part FROM needs
        JOIN (SELECT target, count(*) AS sharers FROM needs GROUP BY target) USING (target) GROUP BY token
    ) USING (token) ORDER BY part, token
"""


class Prices:
    """What targets are expected to cost with their follow-ups, in micro-dollars."""

    def __init__(self, catalog: Catalog) -> None:
        self._services = services = catalog.services
        self.calls_for = {
            kind: {
                name: count
                for name, count in with_follow_ups(catalog, {kind: 1}, EXPECTED).items()
                if count and services[name].route.price
            }
            for kind in services
        }
        """The paid look-ups that one target of each kind comes to."""
        self.each = {kind: sum(self.in_full_batches(kind).values()) for kind in services}

    def in_full_batches(self, kind: str) -> dict[str, float]:
        """One target's share, by provider."""
        costs = dict.fromkeys((self._services[name].provider.name for name in self.calls_for[kind]), 0.0)
        for name, count in self.calls_for[kind].items():
            service = self._services[name]
            assert service.route.price
            costs[service.provider.name] += count * service.route.price.of(service.route.batch) / service.route.batch
        return costs

    def of(self, kinds: Mapping[str, int]) -> dict[str, float]:
        """So many targets of each kind, by provider. A part-filled batch pays a whole start fee."""
        lookups: dict[str, float] = {}
        for kind, count in kinds.items():
            for name, share in self.calls_for[kind].items():
                lookups[name] = lookups.get(name, 0) + count * share
        costs: dict[str, float] = {}
        for name, number in lookups.items():
            route, provider = self._services[name].route, self._services[name].provider.name
            assert route.price
            calls = math.ceil(number / route.batch)
            cost = max(number * route.price.item, number / route.batch * route.price.minimum)
            cost += calls * route.price.request
            costs[provider] = costs.get(provider, 0) + cost
        return costs


class Choice:
    """The paid targets that each token lacks. They are kept in a temporary file, so memory stays flat."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._sql = open_scratch(
            "CREATE TABLE tokens (address TEXT)",
            "CREATE TABLE needs (token INT, target TEXT, kind TEXT, price REAL)",
            "CREATE TABLE bought (target TEXT PRIMARY KEY)",
        )
        weakref.finalize(self, self._sql.close)
        self.bought = Counter[str]()
        """By kind, the targets of the tokens that `within` has given."""

    def add(self, address: str, targets: Collection[Target]) -> bool:
        """False means that none of them costs anything, and the token is left out."""
        each = self._prices.each
        if paid := {target.id: target.kind for target in targets if each[target.kind]}:
            token = self._sql.execute("INSERT INTO tokens VALUES (?)", (address,)).lastrowid
            rows = [(token, id, kind, each[kind]) for id, kind in paid.items()]
            self._sql.executemany("INSERT INTO needs VALUES (?,?,?,?)", rows)
        return bool(paid)

    def fits(self, room: Room) -> bool:
        """Whether there is money for all of them."""
        return room.holds(self._prices.of(self.wanted()))

    def wanted(self) -> Counter[str]:
        return Counter(dict(self._sql.execute("SELECT kind, count(DISTINCT target) FROM needs GROUP BY kind")))

    def count_named(self, room: Room) -> int:
        """How many addresses `within` gives, empty ones apart. Where all fit, they need no ranking."""
        if not self.fits(room):
            return sum(bool(address) for address, _ in self.within(room))
        self.bought = self.wanted()
        return int(self._sql.execute("SELECT count(*) FROM tokens WHERE address != ''").fetchone()[0])

    def within(self, room: Room) -> Iterator[tuple[str, float]]:
        """The addresses to pay for, best first, each with the price of the dearest target that it adds."""
        sql = self._sql
        for token, needs in groupby(sql.execute(_RANKED), itemgetter(0)):
            new = {
                target: kind
                for _, target, kind in needs
                if not sql.execute("SELECT 1 FROM bought WHERE target = ?", (target,)).fetchone()
            }
            with_it = self.bought + Counter(new.values())
            if not new or room.holds(self._prices.of(with_it)):
                self.bought = with_it
                sql.executemany("INSERT INTO bought VALUES (?)", [(target,) for target in new])
                [address] = sql.execute("SELECT address FROM tokens WHERE rowid = ?", (token,)).fetchone()
                yield address, max((self._prices.each[kind] for kind in new.values()), default=0)
