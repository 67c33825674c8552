"""The writer actor, which makes every write to the six public collections, merging what waits into bulk writes."""

from collections.abc import Callable, Sequence
from datetime import datetime

import attrs

from actors import Mailbox, Reply
from socialrec.model import Document, Entry, Profile, Token
from socialrec.pipeline.context import Context
from socialrec.pipeline.entries import Outcome
from socialrec.pipeline.event import Announcer
from socialrec.pipeline.settling import settle
from socialrec.platforms.hints import target_ids
from socialrec.store.events import clear_events
from socialrec.store.tokens import entry_fields, new_document, read_for_update, to_token, token_update

_ROUND = 1000


@attrs.frozen
class Incoming:
    profile: Profile
    budget: str | None
    started_at: datetime
    adds_urls: bool
    """Whether a stored token gains the URLs that it lacks."""


@attrs.frozen
class _Store:
    tokens: Sequence[Incoming]
    reply: Reply[list[tuple[Token, bool]]]


@attrs.frozen
class _Settle:
    outcome: Outcome
    written: Callable[[Token], None]


@attrs.frozen
class _Published:
    marks: Sequence[tuple[str, str]]
    reply: Reply[None]


class Writer:
    def __init__(self, context: Context) -> None:
        self.announcer = Announcer(context.database)
        self._context = context
        self._database = context.database
        # Its length is bounded by the windows of the passes, and by callers that wait for their reply.
        self._mailbox = Mailbox[_Store | _Settle | _Published]()

    @property
    def idle(self) -> bool:
        return self._mailbox.idle

    @property
    def waiting(self) -> int:
        return len(self._mailbox)

    async def store(self, tokens: Sequence[Incoming]) -> list[tuple[Token, bool]]:
        """Gives the tokens as they stand, and whether each is new."""
        message = _Store(tokens, Reply())
        self._mailbox.post(message, first=True)
        return await message.reply.wait()

    def settle(self, outcome: Outcome, written: Callable[[Token], None], *, first: bool = False) -> None:
        self._mailbox.post(_Settle(outcome, written), first=first)

    async def published(self, marks: Sequence[tuple[str, str]]) -> None:
        """Clear the event of each (address, mark), unless the token owes a newer one by now."""
        message = _Published(marks, Reply())
        self._mailbox.post(message, first=True)
        await message.reply.wait()

    async def run(self) -> None:
        while True:
            messages = await self._mailbox.take(_ROUND)
            await self.announcer.look_for_broker()
            await self._store([message for message in messages if isinstance(message, _Store)])
            await self._settle([message for message in messages if isinstance(message, _Settle)])
            await self._clear([message for message in messages if isinstance(message, _Published)])

    async def _store(self, messages: list[_Store]) -> None:
        incoming = [token for message in messages for token in message.tokens]
        now = self._context.clock()
        new = [self._new_token(token, now) for token in incoming]
        clashes = await self._database.insert("tokens", [document for _, document in new])
        stored = await read_for_update(self._database, {incoming[position].profile.address for position in clashes})
        results = [(token, True) for token, _ in new]
        for position in clashes:
            profile = incoming[position].profile
            urls = profile.urls if incoming[position].adds_urls else ()
            results[position] = await self._add_urls(stored[profile.address], urls), False
        for token, is_new in results:
            if is_new and not token.entries:
                self.announcer.tell(token)
        in_order = iter(results)
        for message in messages:
            message.reply.give([next(in_order) for _ in message.tokens])

    def _new_token(self, incoming: Incoming, now: datetime) -> tuple[Token, Document]:
        profile = incoming.profile
        entries = tuple([Entry(url, now) for url in profile.urls])
        recorded_at = None if entries else now
        token = Token(profile.address, profile.symbol, profile.launched_at, entries, recorded_at, incoming.budget)
        document = new_document(profile, token, now=now, run=self._context.lease.run, targets=target_ids(profile.urls))
        return token, document if entries else document | self.announcer.fields(token, incoming.started_at)

    async def _add_urls(self, document: Document, urls: Sequence[str]) -> Token:
        while True:
            token = to_token(document)
            known = {entry.url for entry in token.entries}
            added = [url for url in urls if url not in known]
            if not added:
                return token
            now = self._context.clock()
            token = attrs.evolve(token, entries=(*token.entries, *(Entry(url, now) for url in added)))
            change = token_update(document, entry_fields(token.entries), target_ids(added))
            if await self._database.change("tokens", [change]):
                return token
            document = (await read_for_update(self._database, {token.address}))[token.address]

    async def _settle(self, messages: list[_Settle]) -> None:
        tokens = await settle(self._context, self.announcer, [message.outcome for message in messages])
        for message in messages:
            message.written(tokens[message.outcome.address])

    async def _clear(self, messages: list[_Published]) -> None:
        await clear_events(self._database, [mark for message in messages for mark in message.marks])
        for message in messages:
            message.reply.give(None)
