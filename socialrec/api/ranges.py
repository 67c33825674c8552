"""The launches of a time range: from Solana Tracker's search if there is a key, and else from the chain."""

import logging
from collections.abc import AsyncIterator
from datetime import datetime

import attrs

from socialrec.errors import UpstreamError
from socialrec.model import TokenRow, utc_now
from socialrec.settings import Settings
from socialrec.sources import Rows, Upstreams
from socialrec.sources.chain.history import check_range, pages_between
from socialrec.sources.profiles import batches
from socialrec.store import Database
from socialrec.store.signatures import mints_by_signature, note_signatures
from socialrec.store.tokens import stored_among

log = logging.getLogger(__name__)

TRANSACTIONS_AT_ONCE = 10
_PAGES_A_LINE = 30


def launches_between(
    database: Database, upstreams: Upstreams, settings: Settings, start: datetime, end: datetime, limit: int | None
) -> AsyncIterator[Rows]:
    """Newest first. `limit` counts tokens that were not stored yet. A wrong range raises UsageError at once."""
    check_range(start, end)
    pages = (
        upstreams.scan(start, end) if settings.solana_tracker_api_key else _on_chain(database, upstreams, start, end)
    )
    return _within_limit(database, pages, limit)


async def _on_chain(database: Database, upstreams: Upstreams, start: datetime, end: datetime) -> AsyncIterator[Rows]:
    lacking, walked = 0, 0
    async for page in pages_between(upstreams.node(), start, end):
        walked += not page
        if not page and walked % _PAGES_A_LINE == 0:
            log.info(
                "Walking back to the range: %d pages of later launches so far. `plan --from --to` says how many.",
                walked,
            )
        signatures = [each.signature for each in page if not each.failed]
        known = await mints_by_signature(database, signatures)
        yield Rows([TokenRow(mint) for mints in known.values() for mint in mints])
        for chunk in batches([each for each in signatures if each not in known], TRANSACTIONS_AT_ONCE):
            found, reply = await upstreams.transactions(chunk, urgent=False)
            lacking += len(chunk) - len(found)
            within = {
                id: [row for row in rows if start <= (row.launched_at or start) < end] for id, rows in found.items()
            }
            yield Rows([row for rows in within.values() for row in rows], reply)
            await note_signatures(database, {id: rows for id, rows in found.items() if rows == within[id]}, utc_now())
    if lacking:
        raise UpstreamError(
            f"the node does not have {lacking:,} of the range's transactions; run it again to ask for them"
        )


async def _within_limit(database: Database, pages: AsyncIterator[Rows], limit: int | None) -> AsyncIterator[Rows]:
    room = limit
    async for page in pages:
        if room is not None:
            stored = await stored_among(database, [row.address for row in page.rows])
            new = [row for row in page.rows if row.address not in stored][:room]
            page, room = (
                attrs.evolve(page, rows=[row for row in page.rows if row.address in stored] + new),
                room - len(new),
            )
        yield page
        if room == 0:
            return
