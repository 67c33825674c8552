"""The NameSilo alert: the first consumer of our own event, which posts to Slack once for each token."""

import logging
from collections import defaultdict
from datetime import timedelta

from socialrec.alerts.matching import is_recent
from socialrec.alerts.webhooks import SLACK, Failure, Webhook
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, Delivery
from socialrec.broker.connection import Connection
from socialrec.broker.messages import address_in
from socialrec.broker.relay import declare_events
from socialrec.broker.topology import EVENT_EXCHANGE, EVENT_KEY, alert_queue
from socialrec.errors import InputError
from socialrec.pipeline.context import Context
from socialrec.reports.reading import read_facts
from socialrec.reports.seen import Seen
from socialrec.service.alert_rule import is_suspect, lines_about
from socialrec.store.events import alerted_among, note_alerted
from socialrec.store.tokens import read_tokens

log = logging.getLogger(__name__)

_PREFETCH = 100
_EVER_HOURS = 10**6


class AlertConsumer:
    """One worker at a time gets the events, so no two post for one token, and Slack's rate is kept."""

    def __init__(self, context: Context, address: BrokerAddress, webhook: str) -> None:
        settings = context.settings
        self.queue = alert_queue(settings)
        self.connection = Connection("alert", context.database.bridge, address)
        self._context = context
        self._webhook = Webhook(context.http, settings, webhook, SLACK)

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
            if (lines := unsent.pop(address, None)) is None:
                self.queue.finish(channel, delivery, "no_alert")
            elif is_down:
                await self.queue.postpone(channel, delivery, delivery.body)
            elif (failure := await self._post(lines)) is None:
                await note_alerted(self._context.database, address, self._context.clock())
                self.queue.finish(channel, delivery, "alerted")
            elif is_down := failure.is_passing:
                log.warning("An alert waits in the broker: %s", failure.reason)
                await self.queue.postpone(channel, delivery, delivery.body)
            else:
                await self.queue.set_aside(channel, delivery, failure.reason)

    async def _unsent(self, addresses: set[str]) -> dict[str, list[str]]:
        """The message about each token that deserves an alert and has had none."""
        database, settings, now = self._context.database, self._context.settings, self._context.clock()
        span = timedelta(hours=min(settings.alert_launch_hours, _EVER_HOURS))
        stored = (await read_tokens(database, addresses)).values()
        tokens = {token.address: token for token in stored if token.entries and is_recent(token, now, span)}
        alerted = await alerted_among(database, tokens)
        unsent = [token for token in tokens.values() if token.address not in alerted]
        suspects: dict[str, dict[str, Seen]] = defaultdict(dict)
        for facts in await read_facts(database, unsent, outcomes=False):
            for site in [site for entry in facts.entries for site in (entry.own, entry.subject) if site]:
                if facts.launched_at and is_suspect(site, facts.launched_at, settings):
                    suspects[facts.address].setdefault(site.data["domain"], site)
        return {address: lines_about(tokens[address], [*sites.values()]) for address, sites in suspects.items()}

    async def _post(self, lines: list[str]) -> Failure | None:
        await self._webhook.wait_for_turn()
        return await self._webhook.post(lines)
