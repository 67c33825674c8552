"""Tokens that are chosen in some way, a page at a time, with their totals.

Fetching 20,000 tokens to sort them takes too long. So their launch times are read from the indexes alone, and say
which stretch of time holds the page.
"""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from pymongo.asynchronous.database import AsyncDatabase

from actors import both, together
from socialrec.model import Document
from socialrec.store.database import Database, Sort
from socialrec.store.schema import ANY_CASE, IMAGES, LATE_TRAITS, LAUNCH, MARKS, TRAITS

OUTCOMES_AMONG = 2000

_CASED_START = 6
"""Letters. Even among millions of addresses, few begin with the same six."""
_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)
_UNDATED = 2**62


class Choice(NamedTuple):
    """The tokens that pass any of these tests."""

    indexed: Sequence[Document] = ()
    """Each is on a field whose index has the launch time too."""
    others: Sequence[Document] = ()
    collation: Mapping[str, object] | None = None


class Totals(NamedTuple):
    tokens: int
    first_at: datetime | None
    last_at: datetime | None
    outcomes: Counter[bool | None]
    """Whether they graduated, for the latest OUTCOMES_AMONG."""


def holding(keys: Collection[str], own: Collection[str], addresses: Collection[str], under: Collection[str]) -> Choice:
    """Those with any of the keys or of their `own`, those at the addresses, and those with a key that starts so."""
    tests: list[Document] = [{"$in": list(keys)}] if keys else []
    tests += [{"$regex": "^" + re.escape(start)} for start in under]
    return Choice(
        [*({TRAITS: test} for test in tests), *({field: key} for key in own for field in (IMAGES, MARKS))],
        [*({LATE_TRAITS: test} for test in tests), *at_addresses(addresses).others],
    )


def at_addresses(addresses: Collection[str]) -> Choice:
    return Choice(others=[{"_id": {"$in": list(addresses)}}])


def with_symbol(symbols: Collection[str]) -> Choice:
    """In any letter case."""
    return Choice([{"symbol": {"$in": list(symbols)}}], collation=ANY_CASE)


async def has_any(database: Database, choice: Choice) -> bool:
    return bool(await _run(database, choice, {"$or": [*choice.indexed, *choice.others]}, {"$limit": 1}))


async def page_of(
    database: Database,
    choice: Choice,
    limit: int,
    *,
    after: tuple[datetime | None, str] | None = None,
    skip: int = 0,
    latest_first: bool = False,
) -> tuple[Totals, list[str]]:
    """By launch time, and then by address. Those that have no launch time count as the latest."""
    indexed, others = await both(partial(_indexed_times, database, choice), partial(_others, database, choice))
    times = sorted([*indexed, *(each.at for each in others)])

    async def between(start: int, end: int) -> list[_Row]:
        """The tokens at these places."""
        if (start := max(start, 0)) >= (end := min(end, len(times))):
            return []
        first, last = times[start], times[end - 1]
        rows = sorted([*await _rows(database, choice, times[start:end]), *(o for o in others if first <= o.at <= last)])
        return rows[start - bisect.bisect_left(times, first) :][: end - start]

    async def page() -> list[_Row]:
        if after:
            at = _UNDATED if after[0] is None else (after[0] - _EPOCH) // _MILLISECOND
            rows = await between(bisect.bisect_left(times, at), bisect.bisect_right(times, at) + limit)
            return [row for row in rows if row[:2] > (at, after[1])][:limit]
        if latest_first:
            return (await between(len(times) - skip - limit, len(times) - skip))[::-1]
        return await between(skip, skip + limit)

    shown, latest = await both(page, partial(between, len(times) - OUTCOMES_AMONG, len(times)))
    dated = times[: bisect.bisect_left(times, _UNDATED)]
    first_at, last_at = (_time(dated[0]), _time(dated[-1])) if dated else (None, None)
    return Totals(len(times), first_at, last_at, Counter(row.graduated for row in latest)), [
        row.address for row in shown
    ]


class _Row(NamedTuple):
    at: int
    """The launch in milliseconds, which decode much faster than dates do."""
    address: str
    graduated: bool | None


_AT = {"$ifNull": [{"$toLong": f"${LAUNCH}"}, _UNDATED]}


def _time(at: int) -> datetime:
    return _EPOCH + at * _MILLISECOND


async def _indexed_times(database: Database, choice: Choice) -> list[int]:
    # In groups, since one document would not hold a million.
    group = {"$group": {"_id": {"$mod": [_AT, 61]}, "times": {"$push": _AT}}}
    found = await _run(database, choice, {"$or": choice.indexed}, group) if choice.indexed else []
    return [at for each in found for at in each["times"]]


async def _others(database: Database, choice: Choice) -> list[_Row]:
    query = {"$or": choice.others} | ({"$nor": choice.indexed} if choice.indexed else {})
    return await _find(database, choice, query) if choice.others else []


async def _rows(database: Database, choice: Choice, times: Sequence[int]) -> list[_Row]:
    """Those of the indexed tests at these times, which follow each other."""
    dated = sorted({_time(at) for at in times if at != _UNDATED})
    queries: list[tuple[Document, Sort]] = []
    for test in choice.indexed:
        # Left to itself, the planner may take the index of launches, and read every token of the period.
        [(field, keys)], index = test.items(), [(name, 1) for name in (*test, LAUNCH)]
        if times[-1] == _UNDATED:
            queries.append((test | {LAUNCH: None}, index))
        if dated and isinstance(keys, dict) and "$regex" in keys:  # A range of keys is in no order of time.
            queries.append(({field: keys, LAUNCH: {"$in": dated}}, [(LAUNCH, 1)]))
        elif dated:
            queries.append((test | {LAUNCH: {"$gte": dated[0], "$lte": dated[-1]}}, index))
    found = await together(*(partial(_find, database, choice, *each) for each in queries))
    return list({row.address: row for rows in found for row in rows}.values())


async def _find(database: Database, choice: Choice, query: Document, index: Sort | None = None) -> list[_Row]:
    found = await _run(database, choice, query, {"$project": {"at": _AT, "graduated": 1}}, index)
    return [_Row(each["at"], each["_id"], each.get("graduated")) for each in found]


async def _run(
    database: Database, choice: Choice, query: Document, stage: Document, index: Sort | None = None
) -> list[Document]:
    options: Document = {"collation": choice.collation, "batchSize": 100_000} | ({"hint": dict(index)} if index else {})

    async def operation(db: AsyncDatabase[Document]) -> list[Document]:
        return await (await db.tokens.aggregate([{"$match": query}, stage], **options)).to_list()

    return await database.run(operation)


async def addresses_in_any_case(database: Database, address: str) -> list[str]:
    """`address` has only ASCII letters and digits. Each spelling of its start is a short range of the index."""
    spellings = itertools.product(*({letter.lower(), letter.upper()} for letter in address[:_CASED_START]))
    ranges = [{"_id": {"$gte": "".join(each), "$lt": "".join(each) + "~"}} for each in spellings]
    found = await database.find("tokens", {"$or": ranges}, {"_id": 1})
    return [token["_id"] for token in found if token["_id"].lower() == address.lower()]
