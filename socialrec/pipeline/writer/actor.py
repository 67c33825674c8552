"""The writer actor."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs

from actors import Mailbox, Promise, together
from socialrec.model import Token
from socialrec.model.profiles import FIRST
from socialrec.pipeline.changes.noticing import Noticer
from socialrec.pipeline.context import Context
from socialrec.pipeline.writer.entries import Outcome
from socialrec.pipeline.writer.events import Announcer
from socialrec.pipeline.writer.outcomes import write_outcomes
from socialrec.pipeline.writer.profiles import Incoming, mended, new_token
from socialrec.pipeline.writer.recent import Recent
from socialrec.store import graph, observations, tokens
from socialrec.store.events import clear_events

_ROUND = 1000


@attrs.frozen
class Stored:
    """What became of an incoming profile."""

    token: Token | None
    """None if it was to be mended, and has been forgotten."""
    is_new: bool = False
    mended: Counter[str] = attrs.field(factory=Counter)


@attrs.frozen
class Written:
    """Tells the sender of an outcome that it is stored."""

    outcome: Outcome
    token: Token | None


@attrs.frozen
class _Store:
    incoming: Sequence[Incoming]
    promise: Promise[list[Stored]]


@attrs.frozen
class _Write:
    outcome: Outcome
    tell: Mailbox[Any]
    is_urgent: bool


@attrs.frozen
class _Join:
    job: str
    address: str


@attrs.frozen
class _Published:
    marks: Sequence[tuple[str, str]]
    promise: Promise[None]


class Writer:
    """Makes every write that recording makes to the six public collections, merging what waits into bulk writes.

    It takes profiles from the intake, outcomes from the passes and marks from the relay, and tells each sender when
    its part is stored. A sender that is cancelled only stops waiting. The writer is cancelled once it has no more.
    """

    def __init__(self, context: Context) -> None:
        self.announcer = Announcer(context.database, context.clock)
        self.noticer = Noticer(context)
        self.recent = Recent(context.database)
        self._context = context
        self._database = context.database
        # Its length is bounded by the windows of the passes, and by callers that wait for their promise.
        self._mailbox = Mailbox[_Store | _Write | _Join | _Published](lull=context.lull)

    @property
    def waiting(self) -> int:
        return len(self._mailbox)

    async def store(self, incoming: Sequence[Incoming]) -> list[Stored]:
        message = _Store(incoming, Promise())
        self._mailbox.post(message, urgent=True)
        return await message.promise.wait()

    def write(self, outcome: Outcome, tell: Mailbox[Any], *, urgent: bool) -> None:
        self._mailbox.post(_Write(outcome, tell, urgent), urgent=urgent)

    def join(self, job: str, address: str) -> None:
        """Note that a stored token is part of a job budget's input."""
        self._mailbox.post(_Join(job, address))

    async def published(self, marks: Sequence[tuple[str, str]]) -> None:
        """Clear the event of each (address, mark), unless the token owes a newer one by now."""
        message = _Published(marks, Promise())
        self._mailbox.post(message, urgent=True)
        await message.promise.wait()

    async def run(self) -> None:
        while True:
            messages = await self._mailbox.take(_ROUND)
            await self.announcer.look_for_broker()
            await self._store([message for message in messages if isinstance(message, _Store)])
            await self._join([message for message in messages if isinstance(message, _Join)])
            await self._write([message for message in messages if isinstance(message, _Write)])
            await self._clear([message for message in messages if isinstance(message, _Published)])

    async def _store(self, messages: list[_Store]) -> None:
        if not messages:
            return
        incoming = [each for message in messages for each in message.incoming]
        stored: dict[int, Stored] = {}
        while left := {position: each for position, each in enumerate(incoming) if position not in stored}:
            stored |= await self._insert({position: each for position, each in left.items() if not each.is_stored})
            stored |= await self._mend({position: each for position, each in left.items() if position not in stored})
        positions = iter(range(len(incoming)))
        for message in messages:
            message.promise.give([stored[next(positions)] for _ in message.incoming])

    async def _insert(self, incoming: dict[int, Incoming]) -> dict[int, Stored]:
        """Gives those that were new."""
        if not incoming:
            return {}
        now, announcer = self._context.clock(), self.announcer
        new = [(new_token(each, now, self._context.run), each) for each in incoming.values()]
        documents = [
            (token, announcer.fields(token, each.started_at) if token.converged else {}) for token, each in new
        ]
        clashes, _ = await together(
            partial(tokens.insert_tokens, self._database, documents),
            partial(self._observe, [(each, True) for each in incoming.values()]),
        )
        stored = {}
        for index, (position, (token, _)) in enumerate(zip(incoming, new, strict=True)):
            if index not in (clashes or ()):
                stored[position] = Stored(token, is_new=True)
                announcer.tell(token, has_converged=token.converged)
        self.recent.note(each.token for each in stored.values() if each.token)
        return stored

    async def _mend(self, incoming: dict[int, Incoming]) -> dict[int, Stored]:
        """Leaves out those that another process changed first."""
        if not incoming:
            return {}
        before = await tokens.read_tokens(self._database, {each.profile.address for each in incoming.values()})
        self.recent.drop(before)
        after, now, stored, telling, started = dict(before), self._context.clock(), {}, [], {}
        for position, each in incoming.items():
            if (address := each.profile.address) in after:
                old, is_first = after[address], each.is_first_for(after[address])
                after[address], changes = mended(old, each, now, is_first=is_first)
                if len(after[address].entries) > len(old.entries):  # If this run dies, the timer takes them up.
                    after[address] = attrs.evolve(after[address], run=self._context.run)
                stored[position], started[address] = Stored(after[address], mended=changes), each.started_at
                if changes or is_first or each.is_kept or after[address].has_graduated != old.has_graduated:
                    telling.append((each, is_first))
            elif each.is_stored:
                stored[position] = Stored(None)
        rewrites = [
            self.announcer.rewrite(before[address], token, started[address], now)
            for address, token in after.items()
            if token is not before[address]
        ]
        await self._observe(telling)
        await self.noticer.in_tokens(rewrites, now)
        await graph.set_launch_times(
            self._database, [new for old, new, _ in rewrites if old.launched_at != new.launched_at and old.entries]
        )
        lost = await tokens.rewrite_tokens(self._database, rewrites)
        self.announcer.tell_of([rewrite for rewrite in rewrites if rewrite.before.address not in lost])
        written = {rewrite.after.address: rewrite.after for rewrite in rewrites}
        return {
            position: attrs.evolve(each, token=written.get(address, each.token))
            for position, each in stored.items()
            if (address := incoming[position].profile.address) not in lost
        }

    async def _observe(self, incoming: list[tuple[Incoming, bool]]) -> None:
        """Each comes with whether it is a part of its token's first profile."""
        encoded = [
            observations.encode(attrs.evolve(observation, cause=FIRST) if is_first else observation)
            for each, is_first in incoming
            for observation in each.observations
        ]
        await observations.write_observations(self._database, encoded)

    async def _join(self, messages: list[_Join]) -> None:
        addresses = defaultdict(list)
        for message in messages:
            addresses[message.job].append(message.address)
        for job, own in addresses.items():
            await tokens.add_to_job(self._database, job, own)

    async def _write(self, messages: list[_Write]) -> None:
        outcomes = [message.outcome for message in messages]
        written = await write_outcomes(
            self._database, self._context.clock, self.announcer, self.noticer, self.recent, outcomes
        )
        for message in messages:
            message.tell.post(Written(message.outcome, written.get(message.outcome.address)), urgent=message.is_urgent)

    async def _clear(self, messages: list[_Published]) -> None:
        await clear_events(self._database, [mark for message in messages for mark in message.marks])
        for message in messages:
            message.promise.give(None)
