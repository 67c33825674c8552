"""Lists of launches: the latest as they happen, and those of a time range."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime, timedelta

import attrs
import trio
from cachetools import FIFOCache

from socialrec.errors import UpstreamError
from socialrec.model import Reply, TokenRow
from socialrec.sources.contract import Rows
from socialrec.sources.solanatracker import Position, SolanaTracker

logger = logging.getLogger(__name__)

_POLL_SECONDS = 10
_BUSY_POLL_SECONDS = 3
_LEAST_POLL_SECONDS = 0.05
"""Lifted rate limits must not make a busy loop."""
_REMEMBERED = 10_000
_TICK = timedelta(milliseconds=1)
_MOST_IDLE_PAGES = 3


async def follow_launches(recent: Callable[[], Awaitable[Rows]], speedup: float) -> AsyncIterator[Rows]:
    """The latest launches, then each new one once, oldest first. It outlasts any outage, and ends only when left.

    Nothing is polled while the caller is busy, so a caller that takes more than a minute causes a gap.
    """
    seen: FIFOCache[str, None] = FIFOCache(_REMEMBERED)
    failing = False
    while True:
        polled_at, seconds = trio.current_time(), _POLL_SECONDS
        try:
            latest = await recent()
            if seen and not latest.rows:
                raise UpstreamError("the list of the latest launches has come back empty")
        except UpstreamError as error:
            if not failing:
                logger.warning("%s. Trying on; launches that are not pump.fun's may be missed until it answers", error)
            failing = True
        else:
            page = {row.address: row for row in reversed(latest.rows)}
            rows = [row for address, row in page.items() if address not in seen]
            gap = failing or bool(seen and len(rows) == len(page))
            if seen and len(rows) * 2 > len(page):
                seconds = _BUSY_POLL_SECONDS
            seen.update(dict.fromkeys(page))
            failing = False
            if rows or gap:
                yield attrs.evolve(latest, rows=rows, gap=gap)
        await trio.sleep_until(polled_at + max(seconds / speedup, _LEAST_POLL_SECONDS))


async def scan_range(
    tracker: SolanaTracker, last_reply: Callable[[], Reply | None], start: datetime, end: datetime
) -> AsyncIterator[Rows]:
    # Whether the bounds are inclusive is not documented, so ask for a little more and cut it here.
    earliest = start - _TICK
    position: Position | None = {}
    visited: list[Position] = []
    previous: set[str] = set()
    idle_pages = 0
    while position is not None:
        visited.append(position)
        page, reply = await tracker.search(earliest, end, position), last_reply()
        # Promoted tokens are added to every page, whatever was asked for, and are not counted in its total.
        if page.rows and page.total != 0 and not any(_within(row, earliest, end + _TICK) for row in page.rows):
            raise tracker.changed("the search ignored the time range")
        fresh = {row.address: row for row in page.rows if row.address not in previous}
        if rows := [row for row in fresh.values() if _within(row, start, end)]:
            yield Rows(rows, reply)
        idle_pages = 0 if fresh else idle_pages + 1
        if page.following in visited or (page.following and idle_pages == _MOST_IDLE_PAGES):
            raise tracker.changed("the search does not advance")
        position = page.following
        previous = {row.address for row in page.rows} or previous


def _within(row: TokenRow, start: datetime, end: datetime) -> bool:
    return row.launched_at is None or start <= row.launched_at < end
