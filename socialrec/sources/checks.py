"""What `doctor` says about each upstream."""

from collections.abc import Awaitable, Callable
from functools import partial

import attrs

from socialrec.errors import UpstreamError
from socialrec.net import Http
from socialrec.settings import Settings
from socialrec.sources import dexscreener, jupiter, solanatracker
from socialrec.sources.contract import Source
from socialrec.sources.upstream import Paces

BONK = "DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"
_WITHOUT_TRACKER = "`backfill` cannot list a time range, and many older tokens given by address alone get no links."


@attrs.frozen(kw_only=True)
class UpstreamCheck:
    name: str
    live: Callable[[Http], Awaitable[str]] | None
    """Reads one well-known mint and says what came, or raises UpstreamError. None unless it is ready."""
    missing_key: str | None = None
    """The setting without which it cannot be called, if that is unset."""
    advice: str | None = None
    """What the missing key costs."""

    @property
    def ready(self) -> bool:
        return self.missing_key is None


def upstream_checks(settings: Settings) -> list[UpstreamCheck]:
    """A live check costs no money. Solana Tracker's takes one call from the month's quota."""
    key, paces = settings.solana_tracker_api_key, Paces(settings)
    return [
        _ready(jupiter.NAME, partial(jupiter.Jupiter, paces=paces)),
        _ready(dexscreener.NAME, partial(dexscreener.DexScreener, paces=paces), has_links=True),
        _ready(solanatracker.NAME, partial(solanatracker.SolanaTracker, paces=paces, key=key))
        if key
        else UpstreamCheck(
            name=solanatracker.NAME, live=None, missing_key="solana_tracker_api_key", advice=_WITHOUT_TRACKER
        ),
    ]


def _ready(name: str, connect: Callable[[Http], Source], *, has_links: bool = False) -> UpstreamCheck:
    """`has_links` says that the upstream is known to have links for BONK."""

    async def live(http: Http) -> str:
        row = next(iter(await connect(http).read([BONK])), None)
        if row is None or not row.symbol:
            raise UpstreamError(f"{name} did not give BONK with its symbol; its API may have changed")
        said = f"read BONK: a symbol, {'an' if row.image else 'no'} image, {len(row.links or ())} links"
        # A profile is optional and its owner can remove it, so this alone does not fail the check.
        return said + ("; it used to have links, so check the API" if has_links and not row.links else "")

    return UpstreamCheck(name=name, live=live)
