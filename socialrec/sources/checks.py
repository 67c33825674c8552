"""What `doctor` says about each upstream."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

import attrs
import trio

from socialrec.errors import UpstreamError
from socialrec.model import TokenRow
from socialrec.model.profiles import CHAIN
from socialrec.settings import PUBLIC_RPC_URL, Settings
from socialrec.sources import dexscreener, jupiter, solanatracker
from socialrec.sources.chain.keys import PUMP_AUTHORITY
from socialrec.sources.chain.node import HISTORY_RATE
from socialrec.sources.chain.stream import listen
from socialrec.sources.ipfs import Content
from socialrec.sources.upstreams import BONK, Upstreams

_LAUNCHES_TRIED = 8
_WITHOUT_TRACKER = "With it `backfill` lists 500 launches a request, of every launchpad. The chain gives one a request."
_ON_PUBLIC_NODE = "The public endpoint gives one past launch a second. SOCIALREC_SOLANA_RPC_URL can name a faster one."


@attrs.frozen(kw_only=True)
class UpstreamCheck:
    name: str
    live: Callable[[Upstreams], Awaitable[str]] | None
    """Reads something well known and says what came, or raises UpstreamError. None unless it is ready."""
    missing_key: str | None = None
    """The setting without which it cannot be called, if that is unset."""
    advice: str | None = None
    """What a setting that is not set would bring."""

    @property
    def ready(self) -> bool:
        return self.missing_key is None


def upstream_checks(settings: Settings) -> list[UpstreamCheck]:
    """A live check costs no money. Solana Tracker's takes one call from the month's quota."""
    tracker = UpstreamCheck(name=solanatracker.NAME, live=partial(_read_bonk, solanatracker.NAME))
    if not settings.solana_tracker_api_key:
        tracker = attrs.evolve(tracker, live=None, missing_key="solana_tracker_api_key", advice=_WITHOUT_TRACKER)
    advice = _ON_PUBLIC_NODE if settings.solana_rpc_url == PUBLIC_RPC_URL else None
    return [
        UpstreamCheck(name=CHAIN, live=partial(_read_bonk, CHAIN)),
        UpstreamCheck(name=HISTORY_RATE, live=_read_launch, advice=advice),
        UpstreamCheck(name="solana_logs", live=partial(_subscribe, settings)),
        UpstreamCheck(name="ipfs", live=_read_metadata),
        *(UpstreamCheck(name=name, live=partial(_read_bonk, name)) for name in (jupiter.NAME, dexscreener.NAME)),
        tracker,
    ]


async def _read_bonk(part: str, upstreams: Upstreams) -> str:
    row = next(iter(await upstreams.client(part).read([BONK])), None)
    if row is None or not row.symbol:
        raise UpstreamError(f"{part} did not give BONK with its symbol; its API may have changed")
    if part == CHAIN:
        return f"read BONK: a symbol, {'a' if row.uri else 'no'} uri"
    said = f"read BONK: a symbol, {'an' if row.image else 'no'} image, {len(row.links or ())} links"
    # A profile is optional and its owner can remove it, so this alone does not fail the check.
    return said + ("; it used to have links, so check the API" if part == dexscreener.NAME and not row.links else "")


async def _recent_launches(upstreams: Upstreams) -> AsyncIterator[TokenRow]:
    latest = [each for each in await upstreams.node().signatures(PUMP_AUTHORITY, limit=50) if not each.failed]
    for each in latest[-_LAUNCHES_TRIED:]:
        for rows in (await upstreams.transactions([each.signature], urgent=True))[0].values():
            for row in rows:
                yield row


async def _read_launch(upstreams: Upstreams) -> str:
    async for _ in _recent_launches(upstreams):
        return "read a recent launch from its transaction"
    raise UpstreamError("no recent transaction of pump.fun's held a launch; its event may have changed")


async def _subscribe(settings: Settings, _: Upstreams) -> str:
    with trio.CancelScope() as scope:
        try:
            await listen(settings, scope.cancel, lambda *_: None)
        except UpstreamError as error:
            raise UpstreamError(f"the websocket cannot be used ({error}); check SOCIALREC_SOLANA_WS_URL") from None
    return "subscribed to pump.fun's launches"


async def _read_metadata(upstreams: Upstreams) -> str:
    async for row in _recent_launches(upstreams):
        if row.uri and Content.at(row.uri):
            _, exchanges = await upstreams.documents.read(row.address, row.uri)
            return f"read a recent launch's metadata from {exchanges[0].url.split('/')[2]}"
    return "not tried: no recent launch has its metadata on IPFS"
