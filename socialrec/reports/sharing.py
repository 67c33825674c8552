"""How many tokens had a trait before a given time, and which were first."""

import bisect
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import cachetools

from actors import together
from socialrec.reports.as_of import EVER
from socialrec.reports.crowds import Whose
from socialrec.store import Database
from socialrec.store.holders import first_holders, launchers_of
from socialrec.store.sharing import Since, Trait, holders, holders_before

MAX_EVIDENCE = 100

_KEPT = MAX_EVIDENCE + 1  # The token that asks may be among them.
_CACHED_HOLDERS = 500_000
_WORTH_CACHING = 8


class Earlier(NamedTuple):
    tokens: int
    first: Sequence[str]
    """The addresses of the earliest."""
    launchers: Sequence[str]
    """The wallet of each of those. Its address stands in if that is unknown, or if they are too few for a crowd."""


Question = tuple[Trait, datetime]
Counter = Callable[[Collection[Question]], Awaitable[Mapping[Question, Earlier]]]


async def count_each(database: Database, questions: Collection[Question]) -> dict[Question, Earlier]:
    """A `Counter` for a few questions. The server counts, so a trait of 10,000 tokens is never read whole."""
    answers = await together(*(partial(holders_before, database, *question, _KEPT) for question in questions))
    firsts = [_earliest(since) for _, since in answers]
    launchers = await _launchers(database, firsts)
    return {
        question: Earlier(count, first, own)
        for question, (count, _), first, own in zip(questions, answers, firsts, launchers, strict=True)
    }


async def count_first(database: Database, questions: Collection[Question]) -> dict[Question, Earlier]:
    """A `Counter` for many questions in a hurry. It stops at a little over MAX_EVIDENCE."""
    found = await first_holders(database, {trait for trait, _ in questions}, _KEPT, only_dated=True)
    answers = {}
    for trait, before in questions:
        earlier = [each for each in found[trait] if each.since < before]
        answers[trait, before] = Earlier(len(earlier), [e.address for e in earlier], [e.launcher for e in earlier])
    return answers


async def _launchers(database: Database, firsts: Sequence[list[str]]) -> list[list[str]]:
    wallets = await launchers_of(database, {each for own in firsts if len(own) > Whose.BORROWED.value for each in own})
    return [[wallets.get(address, address) for address in own] for own in firsts]


def _earliest(since: Since) -> list[str]:
    return sorted(since, key=lambda address: (since[address], address))[:_KEPT]


class _Timeline(NamedTuple):
    times: list[datetime]
    first: list[str]
    launchers: list[str]


class Timelines:
    """A `Counter` for batch after batch: a few queries for each, and a much shared trait is read only once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._holders = cachetools.LRUCache[tuple[str, str], Since](_CACHED_HOLDERS, getsizeof=_weight)
        self._timelines = cachetools.LRUCache[Trait, _Timeline](
            _CACHED_HOLDERS, getsizeof=lambda line: _weight(line.times)
        )

    async def __call__(self, questions: Collection[Question]) -> dict[Question, Earlier]:
        timelines = {trait: self._timelines[trait] for trait, _ in questions if trait in self._timelines}
        unread = {trait for trait, _ in questions if trait not in timelines}
        found = await self._read({(trait.field, key) for trait in unread for key in trait.keys})
        # Most traits differ only by keys that nobody else has, such as each post of one author.
        by_holders: dict[Trait, _Timeline] = {}
        for trait in unread:
            first, *others = (found[trait.field, key] for key in trait.keys)
            more = {address: at for since in others for address, at in since.items() if at < first.get(address, EVER)}
            same = trait if more else Trait(trait.keys[:1], trait.field)
            if (timeline := by_holders.get(same) or self._timelines.get(same)) is None:
                since = first | more
                timeline = by_holders[same] = _Timeline(sorted(since.values()), _earliest(since), [])
            timelines[trait] = timeline
        new = list(by_holders.values())
        for line, launchers in zip(new, await _launchers(self._database, [line.first for line in new]), strict=True):
            line.launchers.extend(launchers)
        self._timelines.update({trait: line for trait, line in by_holders.items() if len(line.times) >= _WORTH_CACHING})
        answers = {}
        for question in questions:
            timeline = timelines[question[0]]
            count = bisect.bisect_left(timeline.times, question[1])
            answers[question] = Earlier(count, timeline.first[:count], timeline.launchers[:count])
        return answers

    async def _read(self, keys: set[tuple[str, str]]) -> dict[tuple[str, str], Since]:
        found = {key: self._holders[key] for key in keys if key in self._holders}

        async def read(field: str) -> None:
            wanted = {key for of, key in keys - found.keys() if of == field}
            for key, since in (await holders(self._database, wanted, field)).items():
                found[field, key] = since
                if len(since) >= _WORTH_CACHING:
                    self._holders[field, key] = since

        await together(*(partial(read, field) for field in {field for field, _ in keys}))
        return found


def _weight(holders: Collection[object]) -> int:
    return min(len(holders), _CACHED_HOLDERS // 4)
