"""Fires the rules of one recorder."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

import trio

from actors import Mailbox
from socialrec.alerts.matching import RECENT, Checked, is_behind, is_recent, matches
from socialrec.alerts.messages import body_of
from socialrec.alerts.sender import Sender
from socialrec.alerts.webhooks import Webhook
from socialrec.model import Document, Token
from socialrec.model.changes import Change
from socialrec.model.rules import LAUNCH
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.spool import SpooledSet
from socialrec.reports.news import launches_of
from socialrec.store import notices
from socialrec.store.changes import changes_after, last_change_id
from socialrec.store.jobs import read_progress, write_progress
from socialrec.store.tokens import read_tokens, tokens_launched_since

log = logging.getLogger(__name__)

_PAGE = 20
_CHANGES_SECONDS = 0.25
_OVERLAP = timedelta(seconds=5)
"""A token's time is taken a moment before its write is seen."""
_CHANGES_FOR = RECENT + timedelta(hours=1)
"""The last of the second looks comes just after a token's first day."""
_CHANGE_WAITS = timedelta(hours=1)
"""For its tokens' links to be read."""
_DUE_SECONDS = 1
_SHARE_OF_DRAIN = 0.5


class Alerts:
    """A token is tried after each of this recorder's writes to it. A sweep brings those of other processes and of one
    that died. A match is stored as a notice under an id of its own, which makes it once, and a `Sender` delivers it.
    A change is stored before what it does to its tokens, so it is tried again with them until they have caught up.

    Each rule begins with the first recorder that has it, and keeps its place under its name.
    """

    def __init__(self, engine: Engine, rules: Sequence[Checked]) -> None:
        context = self._context = engine.context
        self._engine, self._database, self._rules = engine, context.database, rules
        webhooks = {
            url: Webhook(context.http.to_own_server(url), context.settings, url)
            for url in {each.rule.webhook for each in rules}
        }
        self._senders = {each: Sender(context, each.rule.name, webhooks[each.rule.webhook]) for each in rules}
        self._since: dict[Checked, datetime] = {}
        self._swept = context.clock()
        self._last_change: dict[Checked, int] = {}
        self._waiting: dict[int, tuple[Change, list[Checked]]] = {}
        self._written = SpooledSet()
        self._news = Mailbox[None]()
        self._is_closing = False
        self._running, self._ended = trio.CancelScope(), trio.Event()

    async def load(self) -> None:
        """Call it before the recorder stores anything."""
        new: Document = {"since": self._swept, "swept": self._swept, "change": await last_change_id(self._database)}
        for each in self._rules:
            place = await read_progress(self._database, f"rule {each.rule.name}") or new
            self._since[each], self._last_change[each] = place["since"], place["change"]
            self._swept = min(self._swept, place["swept"])
        await self._store_places()

    async def run(self) -> None:
        """Until `close`."""
        with self._running, self._engine.listening(self._hear, to_every_write=True):
            async with trio.open_nursery() as nursery:
                for sender in self._senders.values():
                    nursery.start_soon(sender.run)
                async with trio.open_nursery() as waking:
                    waking.start_soon(self._wake_senders)
                    await self._fire_until_closing()
                    waking.cancel_scope.cancel()
                for sender in self._senders.values():
                    sender.end()
        self._ended.set()

    async def close(self) -> None:
        self._is_closing = True
        self._news.wake()
        self._running.relative_deadline = _SHARE_OF_DRAIN * self._context.settings.drain_seconds
        await self._ended.wait()
        if owed := await notices.count_notices_owed(self._database, [each.rule.name for each in self._rules]):
            log.warning("Messages still owed to webhooks: %d. The next run with these rules sends them.", owed)

    async def _wake_senders(self) -> None:
        """For notices that are due again, or that another process left."""
        senders = {each.rule.name: sender for each, sender in self._senders.items()}
        while True:
            await trio.sleep(_DUE_SECONDS)
            for name in await notices.rules_with_notices_due(self._database, senders, self._context.clock()):
                senders[name].wake()

    def _hear(self, token: Token) -> None:
        if is_recent(token, self._context.clock()):
            self._written.add([token.address])
            if not self._news:
                self._news.post(None)

    async def _fire_until_closing(self) -> None:
        sweep_at, is_first, is_last = trio.current_time(), True, False
        while not is_last:
            is_last, swept = self._is_closing, None
            if is_last or sweep_at <= trio.current_time():
                sweep_at, swept = trio.current_time() + self._context.settings.timer_seconds, self._context.clock()
                await self._sweep(swept, unconverged=is_first)
            waiting, stirred = len(self._waiting), set(self._waiting if swept else ())
            while addresses := self._written.pop(_PAGE):
                await self._fire_for_launches(addresses)
                own = set(addresses)
                stirred |= {id for id, (change, _) in self._waiting.items() if not own.isdisjoint(change.addresses)}
            for id in sorted(stirred):
                await self._fire_for_change(*self._waiting.pop(id))
            if await self._fire_for_changes() or swept or len(self._waiting) != waiting:
                self._swept, is_first = swept or self._swept, False
                await self._store_places()
            if not self._is_closing:
                await self._news.take(timeout=_CHANGES_SECONDS)

    async def _sweep(self, now: datetime, *, unconverged: bool) -> None:
        pages = tokens_launched_since(self._database, now - RECENT, self._swept - _OVERLAP, unconverged=unconverged)
        async for page in pages:
            self._written.add(token.address for token in page)

    async def _store_places(self) -> None:
        for each in self._rules:
            before_waiting = [id - 1 for id, (_, rules) in self._waiting.items() if each in rules]
            change = min([self._last_change[each], *before_waiting])
            place = {"since": self._since[each], "swept": self._swept, "change": change}
            await write_progress(self._database, f"rule {each.rule.name}", place)

    async def _fire_for_launches(self, addresses: Sequence[str]) -> None:
        rules = [each for each in self._rules if LAUNCH in each.rule.on]
        ids = {(each, address): notices.notice_id(each.rule.name, address) for each in rules for address in addresses}
        fired = await notices.noticed_among(self._database, ids.values())
        tokens = await read_tokens(self._database, {address for (_, address), id in ids.items() if id not in fired})
        found = {
            ids[each, token.address]: (each, token)
            for each, token in await matches(self._database, rules, list(tokens.values()))
            if ids[each, token.address] not in fired and (token.stored_at or self._since[each]) >= self._since[each]
        }
        await self._notify(found)

    async def _fire_for_changes(self) -> bool:
        """Whether there were any."""
        first = min(self._last_change.values())
        while changes := await changes_after(self._database, min(self._last_change.values()), _PAGE):
            for change in changes:
                if rules := [e for e in self._rules if change.kind in e.rule.on and change.id > self._last_change[e]]:
                    await self._fire_for_change(change, rules)
            self._last_change = {each: max(id, changes[-1].id) for each, id in self._last_change.items()}
        return min(self._last_change.values()) > first

    async def _fire_for_change(self, change: Change, rules: Sequence[Checked]) -> None:
        """With the latest launch that matches."""
        if (age := self._context.clock() - change.at) >= RECENT:
            return
        stored = await read_tokens(self._database, change.addresses)
        tokens = [
            stored[each]
            for each in change.addresses
            if each in stored and is_recent(stored[each], change.at, _CHANGES_FOR)
        ]
        found = (await matches(self._database, rules, tokens))[::-1]
        unmatched = [rule for rule in rules if all(rule is not each for each, _ in found)]
        if unmatched and age < _CHANGE_WAITS and any(is_behind(token, change) for token in tokens):
            self._waiting[change.id] = change, unmatched
        await self._notify(
            {notices.notice_id(each.rule.name, change.id): (each, token) for each, token in found}, change
        )

    async def _notify(self, found: dict[str, tuple[Checked, Token]], change: Change | None = None) -> None:
        if not found:
            return
        tokens = {token.address: token for _, token in found.values()}
        launches = {each.address: each for each in await launches_of(self._database, list(tokens.values()))}
        bodies = {id: body_of(each.rule, launches[token.address], change) for id, (each, token) in found.items()}
        await notices.add_notices(self._database, bodies, self._context.clock())
        for each, _ in found.values():
            self._senders[each].wake()
