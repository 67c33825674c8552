"""Publishes the events that tokens owe, and clears each mark once the broker has confirmed it.

An event is its own recorder's for a few seconds, and goes out at once. After that it belongs to the one relay
that holds the sweep. So two relays send the same event only around a failure.

An event that a full queue refuses stays owed. Each new try reaches the other queues too, so the refused go one at
a time, and one more refusal makes every relay leave them all alone for a while.
"""

import contextlib
import itertools
import logging
import math
from collections import deque
from collections.abc import AsyncIterator, Set
from datetime import datetime, timedelta

import trio

from actors import Mailbox
from socialrec.broker.address import BrokerAddress
from socialrec.broker.changes import publish_changes
from socialrec.broker.channel import Channel, open_channel
from socialrec.broker.connection import Connection
from socialrec.broker.messages import event_message
from socialrec.broker.topology import EVENT_EXCHANGE, EVENT_KEY
from socialrec.errors import BrokerError
from socialrec.model import Document, Token
from socialrec.pipeline.engine import Engine
from socialrec.store import events, runs
from socialrec.store.duties import claim_duty

log = logging.getLogger(__name__)

_SWEEP = "events"
_OWN_SECONDS = 10
_SWEEP_SECONDS = 2
_BATCH = 200
_REFUSED_BATCH = 50
_LOOK_SECONDS = 0.1
_QUIET_SECONDS = 600
_SHARE_OF_DRAIN = 0.25


async def declare_events(channel: Channel) -> None:
    await channel.declare_exchange(EVENT_EXCHANGE)


class Relay:
    def __init__(self, engine: Engine, address: BrokerAddress) -> None:
        self._context, self._engine = engine.context, engine
        self._database = engine.context.database
        self._address = address
        self.connection = Connection("events", self._database.bridge, address)
        self.published = 0
        self.refused = 0
        self._pause = self._context.settings.ask_again_seconds
        self._quiet_until = -math.inf
        self._changes_at = -math.inf
        self._own = deque[tuple[str, datetime]]()
        self._news = Mailbox[None]()
        self._uncleared: dict[str, str] = {}
        """The address of each mark that is confirmed but still in the store."""
        self._confirmed = Mailbox[None]()
        self._publishing = trio.Lock()
        self._running = trio.CancelScope()
        self._gave_up = False

    async def run(self) -> None:
        """Until `close`."""
        with self._running, self._engine.listening(self._hear):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._clear_forever)
                await self.connection.keep(declare_events, self._publish_forever)

    async def flush(self) -> None:
        """One attempt at all that this relay may send. A broker that is down or under an alarm costs a warning."""
        try:
            async with self._turn(), open_channel(self._database.bridge, self._address, patient=False) as channel:
                await declare_events(channel)
                while self._own:
                    await self._publish_own(channel)
                after: str | None = ""
                while after is not None:
                    after = await self._sweep(channel, after)
                while await self._retry_refused(channel) or await self._publish_changes(channel):
                    pass
        except BrokerError as error:
            self._gave_up = True
            if owed := await events.count_owed(self._database):
                log.warning("Events still owed: %d. The next run that reaches the broker sends them. %s", owed, error)

    async def close(self) -> None:
        """Call it when the last token has been written."""
        with trio.move_on_after(_SHARE_OF_DRAIN * self._context.settings.drain_seconds):
            if (self._own or self._publishing.locked()) and not self._gave_up:
                await self.flush()
        self._running.cancel()
        await self._clear()
        await claim_duty(self._database, _SWEEP, self._context.run, 0)

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """The standing connection keeps the lock for as long as an alarm lasts, and a command must end."""
        while True:
            if alarm := self.connection.alarm:
                raise BrokerError(f"RabbitMQ at {self._address.shown}: {alarm}")
            with trio.move_on_after(_LOOK_SECONDS):
                await self._publishing.acquire()
                break
        try:
            yield
        finally:
            self._publishing.release()

    def _hear(self, token: Token) -> None:
        assert token.recorded_at
        self._own.append((token.address, token.recorded_at))
        self._leave_old_to_sweep()
        self._news.wake()

    def _own_since(self) -> datetime:
        return self._context.clock() - timedelta(seconds=_OWN_SECONDS)

    def _leave_old_to_sweep(self) -> None:
        since = self._own_since()
        while self._own and self._own[0][1] < since:
            self._own.popleft()

    async def _publish_forever(self, channel: Channel) -> None:
        sweep_at, after = trio.current_time(), None
        while True:
            if not self._own:
                await self._news.take(timeout=max(0, sweep_at - trio.current_time()))
            async with self._publishing:
                await self._publish_own(channel)
                if sweep_at <= trio.current_time():  # A page at a time, so that a long sweep holds up no news.
                    after = await self._sweep(channel, after or "")
                    has_more = await self._retry_refused(channel) | await self._publish_changes(channel) or after
                    sweep_at = trio.current_time() + (0 if has_more else _SWEEP_SECONDS)

    async def _publish_changes(self, channel: Channel) -> bool:
        has_more = trio.current_time() >= self._changes_at and await publish_changes(self._context, channel)
        if has_more is None:
            self._changes_at = trio.current_time() + self._pause
        return bool(has_more)

    async def _publish_own(self, channel: Channel) -> None:
        self._leave_old_to_sweep()
        batch, sent = list(itertools.islice(self._own, _BATCH)), set(self._uncleared)
        owed = await events.owed_by(self._database, [address for address, _ in batch])
        await self._publish(channel, owed, sent)
        done = set(batch)
        while self._own and self._own[0] in done:
            self._own.popleft()

    async def _sweep(self, channel: Channel, after: str) -> str | None:
        """Publish a page of the events that were left, and give the mark to go on after, if there may be more."""
        database, run, until = self._database, self._context.run, None
        sent, began = set(self._uncleared), self._context.clock()
        if not await events.owed_page(database, after, began, 1):
            return None
        if await runs.live_runs(database) <= {run}:
            until = began  # Nobody else is there to send the young ones.
        elif await claim_duty(database, _SWEEP, run, _OWN_SECONDS):
            until = self._own_since()
        page = await events.owed_page(database, after, until, _BATCH) if until else []
        await self._publish(channel, page, sent)
        return page[-1]["event"]["mark"] if len(page) == _BATCH else None

    async def _retry_refused(self, channel: Channel) -> bool:
        """Send a page of the refused events that are due, and say whether there may be more."""
        database, now = self._database, self._context.clock()
        if not (await events.refused_page(database, now, 1) and await events.claim_refused(database, _OWN_SECONDS)):
            return False
        await self._clear()  # So that none is read which an interrupted page has sent.
        page, pause = await events.refused_page(database, now, _REFUSED_BATCH), None
        for token in page:
            if await self._send(channel, [token]):
                pause = self._pause
                break
        await self._clear()
        await events.release_refused(database, pause or 0)
        return pause is None and len(page) == _REFUSED_BATCH

    async def _publish(self, channel: Channel, owed: list[Document], sent: Set[str]) -> None:
        """`sent` dates from before the read, since a mark may have been cleared after the read saw it."""
        refused = await self._send(channel, [token for token in owed if token["event"]["mark"] not in sent])
        due = self._context.clock() + timedelta(seconds=self._pause)
        await events.put_off(self._database, [(token, token["event"]["body"]) for token in refused], due)

    async def _send(self, channel: Channel, owed: list[Document]) -> list[Document]:
        """Gives those that were refused."""
        messages, refused = [event_message(token["event"]["body"]) for token in owed], []
        for token, is_confirmed in zip(owed, await channel.publish(EVENT_EXCHANGE, EVENT_KEY, messages), strict=True):
            if is_confirmed:
                self._uncleared[token["event"]["mark"]] = token["_id"]
            else:
                refused.append(token)
        self._confirmed.wake()
        self.published += len(owed) - len(refused)
        self.refused += len(refused)
        if refused and trio.current_time() >= self._quiet_until:
            self._quiet_until = trio.current_time() + _QUIET_SECONDS
            log.warning("A consumer's queue refuses events, as a full one does. They stay owed until it has room.")
        return refused

    async def _clear_forever(self) -> None:
        while True:
            if not self._uncleared:
                await self._confirmed.take()
            await self._clear()

    async def _clear(self) -> None:
        if marks := [(address, mark) for mark, address in self._uncleared.items()]:
            await self._engine.published(marks)
            for _, mark in marks:
                self._uncleared.pop(mark, None)
