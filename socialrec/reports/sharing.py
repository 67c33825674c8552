"""Which tokens share something, and which of them were launched before a given time."""

import bisect
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import attrs
import cachetools

from actors import together
from socialrec.model import Document
from socialrec.store import Database, schema
from socialrec.store.traits import AUTHOR, LINKED

MAX_EVIDENCE = 100

_LAUNCH = "first_transfer_at"
_CACHED_LAUNCHES = 500_000
_WORTH_CACHING = 8


@attrs.frozen(eq=False)
class Index:
    """One way to get from a key to the tokens that have it."""

    collection: str
    fields: tuple[str, ...]
    address: str
    role: str | None = None

    def query(self, key: object) -> Document:
        return {self.fields[0]: key, "role": self.role} if self.role else {self.fields[0]: key}

    @property
    def hint(self) -> list[tuple[str, int]]:
        return [(field, 1) for field in self.fields]

    @property
    def projection(self) -> Document:
        return {"_id": 0, self.address: 1, _LAUNCH: 1}


TARGETS = Index("tokens", schema.BY_TARGET, "_id")
IMAGES = Index("tokens", schema.BY_IMAGE, "_id")
OBJECTS = Index("token_links", schema.BY_OBJECT, "token_address", LINKED)
AUTHORS = Index("token_links", schema.BY_OBJECT, "token_address", AUTHOR)
MARKS = Index("token_links", schema.BY_MARK, "token_address")


class Trait(NamedTuple):
    """Something that tokens can share."""

    within: Index
    key: str


class Earlier(NamedTuple):
    tokens: int
    first: Sequence[str]
    """The addresses of the earliest, MAX_EVIDENCE at most."""


Question = tuple[Trait, datetime]
Counter = Callable[[Collection[Question]], Awaitable[Mapping[Question, Earlier]]]


async def count_each(database: Database, questions: Collection[Question]) -> dict[Question, Earlier]:
    """A `Counter` for a few questions. The server counts, so a trait of 10,000 tokens is never read whole."""
    answers = await together(*(partial(_count, database, *question) for question in questions))
    return dict(zip(questions, answers, strict=True))


async def _count(database: Database, trait: Trait, before: datetime) -> Earlier:
    index = trait.within
    query = index.query(trait.key) | {_LAUNCH: {"$lt": before}}
    limit = MAX_EVIDENCE * (1 if index.address == "_id" else 2)  # A token has a link for each spelling.
    found = await database.run(
        lambda db: (
            db[index.collection]
            .find(query, index.projection, sort=[(_LAUNCH, 1)], limit=limit, batch_size=limit, hint=index.hint)
            .to_list()
        )
    )
    launches = {row[index.address]: row[_LAUNCH] for row in found}
    count = len(launches) if len(found) < limit else await count_tokens(database, index, query)
    return Earlier(count, _earliest(launches))


async def count_tokens(database: Database, index: Index, query: Document) -> int:
    distinct = [] if index.address == "_id" else [{"$group": {"_id": f"${index.address}"}}]
    stages = [{"$match": query}, *distinct, {"$count": "tokens"}]
    reply = await database.run(
        lambda db: db.command("aggregate", index.collection, pipeline=stages, hint=dict(index.hint), cursor={})
    )
    return sum(total["tokens"] for total in reply["cursor"]["firstBatch"])


def _earliest(launches: Mapping[str, datetime]) -> list[str]:
    return sorted(launches, key=lambda address: (launches[address], address))[:MAX_EVIDENCE]


class _Timeline(NamedTuple):
    launches: list[datetime]
    first: list[str]


class Timelines:
    """A `Counter` for batch after batch: one query for each index, and a much shared trait is read only once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache = cachetools.LRUCache[Trait, _Timeline](
            _CACHED_LAUNCHES, getsizeof=lambda timeline: min(len(timeline.launches), _CACHED_LAUNCHES // 4)
        )

    async def __call__(self, questions: Collection[Question]) -> dict[Question, Earlier]:
        timelines: dict[Trait, _Timeline] = {}
        missing: dict[Index, set[str]] = defaultdict(set)
        for trait, _ in questions:
            if cached := self._cache.get(trait):
                timelines[trait] = cached
            else:
                missing[trait.within].add(trait.key)
        for read in await together(*(partial(self._read, index, keys) for index, keys in missing.items())):
            timelines |= read
            self._cache.update({t: line for t, line in read.items() if len(line.launches) >= _WORTH_CACHING})
        answers = {}
        for question in questions:
            timeline = timelines[question[0]]
            count = bisect.bisect_left(timeline.launches, question[1])
            answers[question] = Earlier(count, timeline.first[:count])
        return answers

    async def _read(self, index: Index, keys: set[str]) -> dict[Trait, _Timeline]:
        field = index.fields[0]
        query, fields = index.query({"$in": list(keys)}), index.projection | {field: 1}
        found = await self._database.run(
            lambda db: db[index.collection].find(query, fields, batch_size=100_000, hint=index.hint).to_list()
        )
        launches: dict[str, dict[str, datetime]] = {key: {} for key in keys}
        for row in found:
            if launched_at := row[_LAUNCH]:
                for key in row[field] if isinstance(row[field], list) else (row[field],):
                    if key in launches:
                        launches[key][row[index.address]] = launched_at
        return {
            Trait(index, key): _Timeline(sorted(tokens.values()), _earliest(tokens)) for key, tokens in launches.items()
        }
