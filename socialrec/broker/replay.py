"""Sends the events of a time range again."""

import math
from collections.abc import Callable
from datetime import datetime, timedelta

import trio

from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import open_channel
from socialrec.broker.messages import event_message
from socialrec.broker.relay import declare_events
from socialrec.broker.topology import EVENT_EXCHANGE, EVENT_KEY
from socialrec.model import utc_now
from socialrec.pipeline.writer.events import event_body
from socialrec.store import Database
from socialrec.store.events import Position, put_off, recorded_page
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
    retry_seconds: float,
    on_sent: Callable[[int, int, datetime], None],
) -> None:
    """The converged tokens recorded from `start` until before `end`, oldest first, as they stand now.

    An event that a full queue refuses becomes owed, and is the relays' to send after `retry_seconds`.
    `on_sent` is told how many of each batch were confirmed and refused, and the time that it has reached.
    """
    step = math.ceil(min(per_second * _STEP_SECONDS, _LARGEST_STEP))
    after: Position | None = None
    next_at = trio.current_time()
    async with open_channel(database.bridge, address) as channel:
        await declare_events(channel)
        while page := await recorded_page(database, start, end, after, step):
            tokens = [(document, to_token(document)) for document in page]
            due = [
                (stored, event_body(token, stored["pass_started_at"])) for stored, token in tokens if token.converged
            ]
            await trio.sleep_until(next_at)
            next_at = trio.current_time() + len(due) / per_second
            confirmed = await channel.publish(EVENT_EXCHANGE, EVENT_KEY, [event_message(body) for _, body in due])
            refused = [event for event, is_confirmed in zip(due, confirmed, strict=True) if not is_confirmed]
            await put_off(database, refused, utc_now() + timedelta(seconds=retry_seconds))
            after = page[-1]["social_recorded_at"], page[-1]["_id"]
            on_sent(len(due) - len(refused), len(refused), after[0])
