"""Sends the events of a time range again."""

import math
from collections.abc import Callable
from datetime import datetime

import trio

from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import open_channel
from socialrec.broker.messages import event_message
from socialrec.broker.relay import declare_events
from socialrec.broker.topology import EVENT_EXCHANGE, EVENT_KEY
from socialrec.pipeline.event import event_body
from socialrec.store import Database
from socialrec.store.events import Position, recorded_page
from socialrec.store.tokens import to_token

_STEP_SECONDS = 0.1
_LARGEST_STEP = 500


async def replay(
    database: Database,
    address: BrokerAddress,
    start: datetime,
    end: datetime,
    *,
    per_second: float,
    on_sent: Callable[[int, datetime], None],
) -> None:
    """The converged tokens recorded from `start` until before `end`, oldest first, as they stand now.

    `on_sent` is told the size of each confirmed batch, and the time that it has reached.
    """
    step = math.ceil(min(per_second * _STEP_SECONDS, _LARGEST_STEP))
    after: Position | None = None
    next_at = trio.current_time()
    async with open_channel(database.bridge, address) as channel:
        await declare_events(channel)
        while page := await recorded_page(database, start, end, after, step):
            tokens = [(to_token(document), document["pass_started_at"]) for document in page]
            bodies = [event_body(token, started_at) for token, started_at in tokens if token.converged]
            await trio.sleep_until(next_at)
            next_at = trio.current_time() + len(bodies) / per_second
            await channel.publish(EVENT_EXCHANGE, EVENT_KEY, [event_message(body) for body in bodies])
            after = page[-1]["social_recorded_at"], page[-1]["_id"]
            on_sent(len(bodies), after[0])
