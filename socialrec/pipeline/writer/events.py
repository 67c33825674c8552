"""What happens when a token converges."""

import math
import secrets
from collections.abc import Callable, Iterable
from datetime import datetime

import attrs
import trio

from socialrec.jsonable import iso
from socialrec.model import Document, Status, Token
from socialrec.platforms.links import platform_of
from socialrec.store import Database
from socialrec.store.events import are_events_owed
from socialrec.store.tokens import Rewrite

_LOOK_SECONDS = 0.2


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
    def __init__(self, database: Database) -> None:
        self.listeners: list[Callable[[Token], None]] = []
        """Each is told of every token that converges in this run, once it is stored. It must not block."""
        self.converged = 0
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
            if rewrite.also:
                self.tell(rewrite.after)

    def tell(self, token: Token) -> None:
        self.converged += 1
        for listener in self.listeners:
            listener(token)
