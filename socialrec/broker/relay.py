"""Publishes the events that tokens owe, and clears each mark once the broker has confirmed it.

An event is its own recorder's for a few seconds, and goes out at once. After that it belongs to the one relay
that holds the sweep. So two relays send the same event only around a failure.
"""

import itertools
import logging
from collections import deque
from collections.abc import Set
from datetime import datetime, timedelta

import trio

from actors import Mailbox
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, open_channel
from socialrec.broker.connection import Connection
from socialrec.broker.messages import event_message
from socialrec.broker.topology import EVENT_EXCHANGE, EVENT_KEY
from socialrec.errors import BrokerError
from socialrec.model import Document, Token
from socialrec.pipeline.engine import Engine
from socialrec.store import events, runs

log = logging.getLogger(__name__)

_OWN_SECONDS = 10
_SWEEP_SECONDS = 2
_BATCH = 200
_SHARE_OF_DRAIN = 0.25


async def declare_events(channel: Channel) -> None:
    await channel.declare_exchange(EVENT_EXCHANGE)


class Relay:
    def __init__(self, engine: Engine, address: BrokerAddress) -> None:
        self._context, self._writer = engine.context, engine.writer
        self._database = engine.context.database
        self._address = address
        self.connection = Connection("events", self._database.bridge, address)
        self.published = 0
        self._own = deque[tuple[str, datetime]]()
        self._news = Mailbox[None]()
        self._uncleared: dict[str, str] = {}
        """The address of each mark that is confirmed but still in the store."""
        self._confirmed = Mailbox[None]()
        self._publishing = trio.Lock()
        self._running = trio.CancelScope()
        self._gave_up = False
        engine.writer.announcer.listeners.append(self._hear)

    async def run(self) -> None:
        """Until `close`."""
        with self._running:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._clear_forever)
                await self.connection.keep(declare_events, self._publish_forever)

    async def flush(self) -> None:
        """One attempt at all that this relay may send. A broker that is down costs a warning."""
        try:
            async with self._publishing, open_channel(self._database.bridge, self._address) as channel:
                await declare_events(channel)
                while self._own:
                    await self._publish_own(channel)
                after: str | None = ""
                while after is not None:
                    after = await self._sweep(channel, after)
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
        await events.claim_sweep(self._database, self._context.lease.run, 0)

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
                    sweep_at = trio.current_time() + (0 if after else _SWEEP_SECONDS)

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
        database, run, until = self._database, self._context.lease.run, None
        sent, began = set(self._uncleared), self._context.clock()
        if not await events.owed_page(database, after, began, 1):
            return None
        if await runs.live_runs(database) <= {run}:
            until = began  # Nobody else is there to send the young ones.
        elif await events.claim_sweep(database, run, _OWN_SECONDS):
            until = self._own_since()
        page = await events.owed_page(database, after, until, _BATCH) if until else []
        await self._publish(channel, page, sent)
        return page[-1]["event"]["mark"] if len(page) == _BATCH else None

    async def _publish(self, channel: Channel, owed: list[Document], sent: Set[str]) -> None:
        """`sent` dates from before the read, since a mark may have been cleared after the read saw it."""
        owed = [token for token in owed if token["event"]["mark"] not in sent]
        await channel.publish(EVENT_EXCHANGE, EVENT_KEY, [event_message(token["event"]["body"]) for token in owed])
        self.published += len(owed)
        self._uncleared |= {token["event"]["mark"]: token["_id"] for token in owed}
        self._confirmed.wake()

    async def _clear_forever(self) -> None:
        while True:
            if not self._uncleared:
                await self._confirmed.take()
            await self._clear()

    async def _clear(self) -> None:
        if marks := [(address, mark) for mark, address in self._uncleared.items()]:
            await self._writer.published(marks)
            for _, mark in marks:
                self._uncleared.pop(mark, None)
