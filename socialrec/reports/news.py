"""Finished tokens and changes as they come, from any process on the database.

They are read from the store when the reader asks for more, so a slow one takes no memory and holds nothing up.
"""

import re
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple, Self

import attrs
import trio

from actors import both
from socialrec.errors import InputError
from socialrec.model import Document, Status, Token
from socialrec.model.changes import Change
from socialrec.reports.reading import read_facts
from socialrec.reports.sharing import Timelines, count_each
from socialrec.reports.signals import signals_of, stands_out
from socialrec.reports.signals.combining import Value, values_of
from socialrec.store import Database
from socialrec.store.changes import changes_after, last_change_id
from socialrec.store.finished import finished_after, last_finished
from socialrec.store.looks import recent_histories
from socialrec.store.tokens import read_tokens

_PAGE = 200
_FEW = 20
_POLL_SECONDS = 0.15
_POSITION = re.compile(r"(\d{1,15})-(\d{1,15})", re.ASCII)


@attrs.frozen
class LaunchLink:
    url: str
    status: Status


@attrs.frozen(kw_only=True)
class Launch:
    """A token that has converged for the first time."""

    address: str
    symbol: str | None
    name: str | None
    launched_at: datetime | None
    at: datetime | None
    links: Sequence[LaunchLink]
    signals: Mapping[str, Value]
    stands_out: Sequence[str]
    """The names of the signals that are worth attention. What a crowd shares is not."""


class Position(NamedTuple):
    """The last of each kind that a reader has had."""

    launch: int
    change: int

    def __str__(self) -> str:
        return f"{self.launch}-{self.change}"


async def launches_of(database: Database, tokens: Sequence[Token]) -> list[Launch]:
    facts = await read_facts(database, tokens, histories=partial(recent_histories, database))
    signals = await signals_of(facts, partial(count_each, database) if len(tokens) <= _FEW else Timelines(database))
    return [
        Launch(
            address=token.address,
            symbol=token.symbol,
            name=token.name,
            launched_at=token.launched_at,
            at=token.first_recorded_at or token.recorded_at,
            links=[LaunchLink(entry.url, entry.status) for entry in token.entries],
            signals=values_of(own),
            stands_out=list(dict.fromkeys(each.name for each in own if stands_out(each))),
        )
        for token, own in zip(tokens, signals, strict=True)
    ]


def signals_in_words(launch: Launch, also: Collection[str] = ()) -> str:
    """Those that stand out, and any others that are named. They can hold a stranger's text."""
    return ", ".join(
        name if value is True else f"{name} {value}"
        for name, value in launch.signals.items()
        if name in also or name in launch.stands_out
    )


def as_document(item: Launch | Change) -> Document:
    return {"type": "launch" if isinstance(item, Launch) else "change", **attrs.asdict(item, recurse=False)}


class News:
    """An async iterator of `Launch` and `Change` that never ends. Cancelling a wait loses nothing."""

    def __init__(self, database: Database, position: Position, *, launches: bool = True) -> None:
        self.position = position
        """Its text, given as `after`, goes on from the last item that was handed out."""
        self._database = database
        self._launches = launches
        self._ready = deque[tuple[Position, Launch | Change]]()

    @classmethod
    async def open(cls, database: Database, after: str | None = None, *, last: int = 0, launches: bool = True) -> Self:
        """From `after`, or else from now on with the `last` few of each kind first."""
        ends = Position(*await both(partial(last_finished, database), partial(last_change_id, database)))
        if after is None:
            return cls(database, Position(*(max(0, end - last) for end in ends)), launches=launches)
        if not (given := _POSITION.fullmatch(after)):
            raise InputError("the place to go on from must be the id of an earlier event, such as 120-7")
        # One from beyond the end is of a database that has been started anew.
        numbers = (number if number <= end else 0 for number, end in zip(map(int, given.groups()), ends, strict=True))
        return cls(database, Position(*numbers), launches=launches)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Launch | Change:
        await trio.lowlevel.checkpoint_if_cancelled()
        while not (self._ready or await self._read()):  # noqa: ASYNC110 (the writer may be another process)
            await trio.sleep(_POLL_SECONDS)
        self.position, item = self._ready.popleft()
        return item

    async def rest(self) -> list[Launch | Change]:
        """What is stored by now and has not been handed out."""
        items = []
        while self._ready or await self._read():
            items.append(await anext(self))
        return items

    async def _read(self) -> bool:
        database, position = self._database, self.position
        finished = await finished_after(database, position.launch, _PAGE) if self._launches else []
        tokens = await read_tokens(database, [address for _, address in finished])
        launches = {each.address: each for each in await launches_of(database, list(tokens.values()))} if tokens else {}
        changes = deque(await changes_after(database, position.change, _PAGE))
        for number, address in finished:
            launch = launches.get(address)  # It may have been forgotten.
            while changes and launch and launch.at and changes[0].at < launch.at:
                position = position._replace(change=changes[0].id)
                self._ready.append((position, changes.popleft()))
            position = position._replace(launch=number)
            if launch:
                self._ready.append((position, launch))
        self._ready += [(position._replace(change=change.id), change) for change in changes]
        if not self._ready:
            self.position = position
        return bool(self._ready)
