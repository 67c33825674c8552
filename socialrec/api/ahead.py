"""A look ahead at rows that costs next to nothing: a rough price, and a place to keep them meanwhile."""

import pickle
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator

from socialrec.model import TokenRow
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.intake.actor import CHUNK
from socialrec.planner.choice import Prices
from socialrec.platforms import all_platforms

UNREAD_TOKEN = 1000
"""Micro-dollars allowed for a token whose links are not known yet: four times what real ones cost on average."""
_CHUNKS_IN_MEMORY = 20_000 // CHUNK
_HOST = re.compile(r"(?:^|//|\s)(?:[\w-]+\.)*?([\w-]+\.[a-z]+(?![\w.-])|@)", re.M)


class Estimate:
    """A generous price of rows, from the host names in their raw text. Cleaning the links would slow every run."""

    def __init__(self, catalog: Catalog, prices: Prices) -> None:
        self.costs: dict[str, float] = defaultdict(float)
        self._by_host: dict[str, dict[str, float]] = {}
        for platform in all_platforms().values():
            kinds = [kind for kind, service in catalog.services.items() if service.platform == platform.name]
            if costs := prices.in_full_batches(max(kinds, key=prices.each.__getitem__)) if kinds else None:
                names = [*(host.lstrip(".") for host in platform.hosts), *("@" for _ in platform.handle_fields)]
                for name in names:  # A bare handle is taken for one of the cheapest platform that has them.
                    self._by_host[name] = min(costs, self._by_host.get(name, costs), key=lambda c: sum(c.values()))

    def add(self, rows: list[TokenRow]) -> None:
        self.costs[""] += sum(row.links is None for row in rows) * UNREAD_TOKEN
        text = "\n".join({raw for row in rows for _, raw in row.links or ()}).lower()
        for name, count in Counter(_HOST.findall(text)).items():
            for provider, cost in self._by_host.get(name, {}).items():
                self.costs[provider] += count * cost


class Chunks:
    """A queue of rows that goes on in a temporary file when it is long."""

    def __init__(self) -> None:
        self._first: list[list[TokenRow]] = []
        self._file = tempfile.SpooledTemporaryFile(1)  # noqa: SIM115

    def put(self, rows: list[TokenRow]) -> None:
        if len(self._first) < _CHUNKS_IN_MEMORY:
            self._first.append(rows)
        else:
            pickle.dump(rows, self._file)

    def drain(self) -> Iterator[list[TokenRow]]:
        while self._first:
            yield self._first.pop(0)
        end = self._file.tell()
        self._file.seek(0)
        while self._file.tell() < end:
            yield pickle.load(self._file)
        self._file.seek(0)

    def close(self) -> None:
        self._file.close()
