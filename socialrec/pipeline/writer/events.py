"""Who is told that a token has been written, and what happens when it converges."""

import math
import secrets
from collections.abc import Callable, Iterable
from datetime import datetime

import attrs
import trio

from actors import Mailbox
from socialrec.jsonable import iso
from socialrec.model import Clock, Document, Status, Token
from socialrec.platforms.links import platform_of
from socialrec.store import Database
from socialrec.store.events import are_events_owed
from socialrec.store.finished import add_finished
from socialrec.store.tokens import Rewrite

_LOOK_SECONDS = 0.2
_LIST_SECONDS = 0.1
_LISTED_AT_ONCE = 1000


def event_body(token: Token, started_at: datetime) -> Document:
    """The body of `token.social.recorded`."""
    ok = [entry for entry in token.entries if entry.status is Status.OK]
    return {
        "tokenAddress": token.address,
        "tokenSymbol": token.symbol,
        "recordedAt": iso(started_at),
        "urlCount": len(token.entries),
        "okCount": len(ok),
        "platforms": sorted({platform_of(entry.final_url) for entry in ok}),
    }


class Announcer:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.listeners: list[Callable[[Token], None]] = []
        """Each is told of every token that converges in this run, once it is stored. It must not block."""
        self.write_listeners: list[Callable[[Token], None]] = []
        """The same, of every write to a token."""
        self.converged = 0
        self._clock = clock
        self._finished = list[str]()
        self._has_finished = Mailbox[None]()
        self._listing = trio.Lock()
        self._database = database
        self._events_owed = False
        self._look_at = -math.inf

    async def look_for_broker(self) -> None:
        """Another process may have begun to use one, and from then on our tokens owe their events too."""
        if not self._events_owed and trio.current_time() >= self._look_at:
            self._look_at = trio.current_time() + _LOOK_SECONDS
            self._events_owed = await are_events_owed(self._database)

    def fields(self, token: Token, started_at: datetime) -> Document:
        """What the write that makes a token converge also sets."""
        fields: Document = {"pass_started_at": started_at}
        if self._events_owed:
            fields["event"] = {"mark": secrets.token_hex(8), "body": event_body(token, started_at)}
        return fields

    def rewrite(self, before: Token, after: Token, started_at: datetime, now: datetime) -> Rewrite:
        """The write that makes a token converge also dates that, and marks its event as owed."""
        if before.converged or not after.converged:
            return Rewrite(before, after)
        after = attrs.evolve(after, recorded_at=now, first_recorded_at=before.first_recorded_at or before.recorded_at)
        return Rewrite(before, after, self.fields(after, started_at))

    def tell_of(self, written: Iterable[Rewrite]) -> None:
        for rewrite in written:
            self.tell(rewrite.after, has_converged=bool(rewrite.also))

    def tell(self, token: Token, *, has_converged: bool) -> None:
        for listener in (*self.write_listeners, *(self.listeners if has_converged else ())):
            listener(token)
        self.converged += has_converged
        if has_converged and token.first_recorded_at is None:
            self._finished.append(token.address)
            self._has_finished.wake()

    async def keep_listing(self) -> None:
        """Until cancelled. It lists the finished tokens for the stream, many to a write."""
        while True:
            if not self._finished:
                await self._has_finished.take()
            await self.list_finished()
            await trio.sleep(_LIST_SECONDS)

    async def list_finished(self) -> None:
        async with self._listing:
            while batch := self._finished[:_LISTED_AT_ONCE]:
                await add_finished(self._database, batch, self._clock())
                del self._finished[: len(batch)]
