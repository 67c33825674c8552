"""Past launches, from the signatures of pump.fun's mint authority or of one mint."""

import math
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from functools import partial

import attrs

from actors import together
from socialrec.errors import UpstreamError, UsageError
from socialrec.model import TokenRow
from socialrec.model.profiles import CHAIN
from socialrec.settings import PUBLIC_RPC_URL, Settings
from socialrec.sources.chain.keys import PUMP_AUTHORITY
from socialrec.sources.chain.launches import launches_in_transaction
from socialrec.sources.chain.node import SIGNATURES_A_PAGE, Node, Signed, UnknownSignature, history_rate

_MOST_PAGES_OF_A_MINT = 5
_OLDEST_TRIED = 3


async def fetch_launches(node: Node, signatures: Sequence[str]) -> dict[str, list[TokenRow]]:
    """By signature. One that the node does not have is left out."""
    found = await together(*(partial(node.transaction, signature) for signature in signatures))
    return {signature: launches_in_transaction(each) for signature, each in zip(signatures, found, strict=True) if each}


async def launch_of(lister: Node, reader: Node, mint: str) -> TokenRow | None:
    """None for a token that has traded too much for its first transaction to be reached."""
    oldest: list[Signed] = []
    for _ in range(_MOST_PAGES_OF_A_MINT):
        page = await lister.signatures(mint, before=oldest[-1].signature if oldest else None)
        oldest = [*oldest[-SIGNATURES_A_PAGE:], *page]
        if len(page) < SIGNATURES_A_PAGE:
            break
    else:
        return None
    for each in [each for each in reversed(oldest) if not each.failed][:_OLDEST_TRIED]:
        for row in launches_in_transaction(await reader.transaction(each.signature)):
            if row.address == mint:
                return row
    raise UpstreamError(f"{CHAIN} cannot be read: its history does not reach back to the launch")


async def pages_since(node: Node, last: Signed, longest: float) -> AsyncIterator[list[Signed]]:
    """What came after `last`, oldest first, within `longest` seconds of the newest.

    Of a long stretch only the pages' bounds are kept, and it is listed twice.
    """
    until: str | None = last.signature
    not_before = 0.0

    async def page_before(before: str | None) -> list[Signed]:
        nonlocal until
        try:
            page = await node.signatures(PUMP_AUTHORITY, before=before, until=until)
        except UnknownSignature:
            until = None
            page = await node.signatures(PUMP_AUTHORITY, before=before)
        # An older node says nothing of an `until` that it does not know.
        return [each for each in page if each.slot >= last.slot and (each.seconds or math.inf) >= not_before]

    newest = oldest = await page_before(None)
    not_before = max((each.seconds or 0 for each in newest), default=0) - longest
    bounds = []
    while len(oldest) == SIGNATURES_A_PAGE:
        bounds.append(oldest[-1].signature)
        oldest = await page_before(bounds[-1])
    yield oldest[::-1]
    for before in reversed(bounds[:-1]):
        yield (await page_before(before))[::-1]
    if bounds:
        yield newest[::-1]


async def pages_between(node: Node, start: datetime, end: datetime) -> AsyncIterator[list[Signed]]:
    """Newest first. History can only be walked back from now, so pages that lie after the range are empty."""
    before, seconds, first, last = None, math.inf, math.floor(start.timestamp()), end.timestamp()
    while page := await node.signatures(PUMP_AUTHORITY, before=before):
        within = []
        for each in page:
            seconds = each.seconds or seconds
            if first <= seconds and (seconds < last or each.seconds is None):
                within.append(each)
        yield within
        if seconds < first:
            return
        before = page[-1].signature
    if before is None:
        raise UpstreamError(f"{CHAIN} cannot be read: it lists no launch at all")


def check_range(start: datetime, end: datetime) -> None:
    if start.tzinfo is None or end.tzinfo is None:
        raise UsageError("the times of a range need a time zone")
    if start >= end:
        raise UsageError(f"the range is empty: {start.isoformat()} is not before {end.isoformat()}")


@attrs.frozen(kw_only=True)
class RangePlan:
    """How long reading a range of launches from the chain takes, if they came at today's pace."""

    launches: int
    listing_requests: int
    """To walk back from now to the start of the range."""
    requests_a_second: float
    seconds: float
    public_endpoint: bool


async def plan_range(node: Node, settings: Settings, start: datetime, end: datetime, now: datetime) -> RangePlan:
    check_range(start, end)
    dated = [each for each in await node.signatures(PUMP_AUTHORITY) if each.seconds]
    if not dated:
        raise UpstreamError(f"{CHAIN} cannot be read: it lists no launch at all")
    span = max(1, (dated[0].seconds or 0) - (dated[-1].seconds or 0))
    launches = round(sum(not each.failed for each in dated) / span * max(0, (min(end, now) - start).total_seconds()))
    pages = math.ceil(len(dated) / span * max(0, (now - start).total_seconds()) / SIGNATURES_A_PAGE)
    rate = history_rate(settings) * settings.speedup
    return RangePlan(
        launches=launches,
        listing_requests=pages,
        requests_a_second=history_rate(settings),
        seconds=round((launches + pages) / rate, 1),
        public_endpoint=settings.solana_rpc_url == PUBLIC_RPC_URL,
    )
