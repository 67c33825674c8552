"""The NameSilo alert: the first consumer of our own event, which posts to Slack once for each token."""

import logging
import re
from collections import defaultdict

import attrs

from actors import RateChannel
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, Delivery
from socialrec.broker.connection import Connection
from socialrec.broker.messages import address_in
from socialrec.broker.relay import declare_events
from socialrec.broker.topology import EVENT_EXCHANGE, EVENT_KEY, alert_queue
from socialrec.errors import InputError
from socialrec.model import Document
from socialrec.net import NetError, Refused
from socialrec.pipeline.context import Context
from socialrec.pipeline.providers.gate import HEADROOM
from socialrec.reports.reading import read_facts
from socialrec.reports.seen import Seen
from socialrec.service.alert_rule import is_recent, is_suspect, slack_payload
from socialrec.store.events import alerted_among, note_alerted
from socialrec.store.tokens import read_tokens

log = logging.getLogger(__name__)

_PREFETCH = 100
_POST_SECONDS = 10
_LONGEST_PAUSE = 300
_ERROR_CODE = re.compile(rb"[a-z_]{1,60}")


@attrs.frozen
class _Failure:
    reason: str
    is_passing: bool


class AlertConsumer:
    """One worker at a time gets the events, so no two post for one token, and Slack's rate is kept."""

    def __init__(self, context: Context, address: BrokerAddress, webhook: str) -> None:
        settings = context.settings
        self.queue = alert_queue(settings)
        self.connection = Connection("alert", context.database.bridge, address)
        self._context = context
        self._webhook = webhook
        self._rate = RateChannel(settings.rates.get("slack", 1) * HEADROOM * settings.speedup)

    async def run(self) -> None:
        await self.queue.keep(self.connection, self._declare, self._consume)

    async def _declare(self, channel: Channel) -> None:
        await declare_events(channel)
        await self.queue.declare(channel)
        await channel.bind(self.queue.name, EVENT_EXCHANGE, EVENT_KEY)

    async def _consume(self, channel: Channel) -> None:
        deliveries = await channel.consume(self.queue.name, _PREFETCH)
        while True:
            events = []
            for delivery in await deliveries.take():
                try:
                    events.append((address_in(delivery.body), delivery))
                except InputError as error:
                    await self.queue.set_aside(channel, delivery, str(error))
            await self._handle(channel, events)

    async def _handle(self, channel: Channel, events: list[tuple[str, Delivery]]) -> None:
        unsent, is_down = await self._unsent({address for address, _ in events}), False
        for address, delivery in events:
            if (payload := unsent.pop(address, None)) is None:
                self.queue.finish(channel, delivery, "no_alert")
            elif is_down:
                await self.queue.postpone(channel, delivery, delivery.body)
            elif (failure := await self._post(payload)) is None:
                await note_alerted(self._context.database, address, self._context.clock())
                self.queue.finish(channel, delivery, "alerted")
            elif is_down := failure.is_passing:
                log.warning("An alert waits in the broker: %s", failure.reason)
                await self.queue.postpone(channel, delivery, delivery.body)
            else:
                await self.queue.set_aside(channel, delivery, failure.reason)

    async def _unsent(self, addresses: set[str]) -> dict[str, Document]:
        """The payload of each token that deserves an alert and has had none."""
        database, settings, now = self._context.database, self._context.settings, self._context.clock()
        stored = (await read_tokens(database, addresses)).values()
        tokens = {token.address: token for token in stored if token.entries and is_recent(token, settings, now)}
        alerted = await alerted_among(database, tokens)
        unsent = [token for token in tokens.values() if token.address not in alerted]
        suspects: dict[str, dict[str, Seen]] = defaultdict(dict)
        for facts in await read_facts(database, unsent, outcomes=False):
            for site in [site for entry in facts.entries for site in (entry.own, entry.subject) if site]:
                if facts.launched_at and is_suspect(site, facts.launched_at, settings):
                    suspects[facts.address].setdefault(site.data["domain"], site)
        return {address: slack_payload(tokens[address], [*sites.values()]) for address, sites in suspects.items()}

    async def _post(self, payload: Document) -> _Failure | None:
        """The webhook's URL is its secret, so a failure quotes neither it nor a reply that could hold it."""
        await self._rate.acquire()
        try:
            reply = await self._context.http.request("POST", self._webhook, json=payload, seconds=_POST_SECONDS)
        except NetError as error:
            return _Failure(f"Slack cannot be reached ({error.reason})", not isinstance(error, Refused))
        if reply.status == 200:
            return None
        self._rate.defer(min(reply.retry_after or 0, _LONGEST_PAUSE))
        code = f" {reply.body.decode()}" if _ERROR_CODE.fullmatch(reply.body) else ""
        return _Failure(f"Slack answered {reply.status}{code}", reply.status in (408, 429) or reply.status >= 500)
