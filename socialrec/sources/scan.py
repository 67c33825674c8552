"""The launches of a time range."""

from collections.abc import AsyncIterator
from datetime import datetime, timedelta

from socialrec.errors import UsageError
from socialrec.model import TokenRow
from socialrec.net import Http
from socialrec.settings import Settings
from socialrec.sources.solanatracker import KEY_NAME, Position, SolanaTracker
from socialrec.sources.upstream import Claims

_TICK = timedelta(milliseconds=1)
_MOST_IDLE_PAGES = 3


def scan_range(
    http: Http, settings: Settings, start: datetime, end: datetime, claims: Claims | None = None
) -> AsyncIterator[list[TokenRow]]:
    """Pages of the tokens launched from `start` until before `end`, newest first.

    A page is asked for only when it is wanted. A row whose `links` are None still needs its profile read.
    UsageError is raised at once; UpstreamError means that the range was not read to its end.
    """
    if not settings.solana_tracker_api_key:
        raise UsageError(f"only Solana Tracker can list a time range; set {KEY_NAME}")
    if start.tzinfo is None or end.tzinfo is None:
        raise UsageError("the times of a range need a time zone")
    if start >= end:
        raise UsageError(f"the range is empty: {start.isoformat()} is not before {end.isoformat()}")
    return _pages(SolanaTracker(http, settings, settings.solana_tracker_api_key, claims), start, end)


async def _pages(tracker: SolanaTracker, start: datetime, end: datetime) -> AsyncIterator[list[TokenRow]]:
    # Whether the bounds are inclusive is not documented, so ask for a little more and cut it here.
    earliest = start - _TICK
    position: Position | None = {}
    visited: list[Position] = []
    previous: set[str] = set()
    idle_pages = 0
    while position is not None:
        visited.append(position)
        page = await tracker.search(earliest, end, position)
        if page.rows and not any(_within(row, earliest, end + _TICK) for row in page.rows):
            raise tracker.changed("the search ignored the time range")
        fresh = {row.address: row for row in page.rows if row.address not in previous}
        if rows := [row for row in fresh.values() if _within(row, start, end)]:
            yield rows
        idle_pages = 0 if fresh else idle_pages + 1
        if page.following in visited or (page.following and idle_pages == _MOST_IDLE_PAGES):
            raise tracker.changed("the search does not advance")
        position = page.following
        previous = {row.address for row in page.rows} or previous


def _within(row: TokenRow, start: datetime, end: datetime) -> bool:
    return row.launched_at is None or start <= row.launched_at < end
