"""New launches, as they happen and with no key."""

import logging
from collections.abc import AsyncIterator

import attrs
import trio
from cachetools import FIFOCache

from socialrec.errors import UpstreamError
from socialrec.model import TokenRow
from socialrec.net import Http
from socialrec.settings import Settings
from socialrec.sources.jupiter import Jupiter
from socialrec.sources.upstream import Claims

logger = logging.getLogger(__name__)

_POLL_SECONDS = 10
_BUSY_POLL_SECONDS = 3
_LEAST_POLL_SECONDS = 0.05
"""Lifted rate limits must not make a busy loop."""
_REMEMBERED = 10_000


@attrs.frozen
class Launches:
    rows: list[TokenRow]
    """Oldest first."""
    gap: bool
    """Whether some launches before these may have been missed."""


async def follow_launches(http: Http, settings: Settings, claims: Claims | None = None) -> AsyncIterator[Launches]:
    """The latest launches, then each new one once. It outlasts any outage, and ends only when it is left.

    Nothing is polled while the caller is busy, so a caller that takes more than a minute causes a gap.
    """
    jupiter = Jupiter(http, settings, claims)
    seen: FIFOCache[str, None] = FIFOCache(_REMEMBERED)
    failing = False
    while True:
        polled_at, seconds = trio.current_time(), _POLL_SECONDS
        try:
            page = {row.address: row for row in reversed(await jupiter.recent())}
        except UpstreamError as error:
            if not failing:
                logger.warning("%s. Trying on; launches may be missed until it answers", error)
            failing = True
        else:
            rows = [row for address, row in page.items() if address not in seen]
            gap = failing or bool(seen and page and len(rows) == len(page))
            if seen and len(rows) * 2 > len(page):
                seconds = _BUSY_POLL_SECONDS
            seen.update(dict.fromkeys(page))
            failing = False
            if rows or gap:
                yield Launches(rows, gap)
        await trio.sleep_until(polled_at + max(seconds / settings.speedup, _LEAST_POLL_SECONDS))
