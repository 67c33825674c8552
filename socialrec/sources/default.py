"""The source that is used unless the caller brings one."""

from collections.abc import Sequence

import attrs

from socialrec.model import TokenRow
from socialrec.net import Http
from socialrec.settings import Settings
from socialrec.sources.contract import Source
from socialrec.sources.dexscreener import DexScreener
from socialrec.sources.jupiter import Jupiter
from socialrec.sources.profiles import merge_into
from socialrec.sources.solanatracker import SolanaTracker
from socialrec.sources.upstream import Claims


def default_source(http: Http, settings: Settings, claims: Claims | None = None) -> Source:
    """Jupiter merged with DexScreener, then Solana Tracker if its key is set.

    Without `claims` the rate limits are kept by the source alone, so make one and share it.
    """
    key = settings.solana_tracker_api_key
    return _Merged(
        free=(Jupiter(http, settings, claims), DexScreener(http, settings, claims)),
        metered=SolanaTracker(http, settings, key, claims) if key else None,
    )


@attrs.frozen
class _Merged:
    free: Sequence[Source]
    """Each knows links that the other lacks, so all must answer."""
    metered: Source | None
    """Asked only about the tokens that still have no link."""

    async def read(self, addresses: Sequence[str]) -> list[TokenRow]:
        addresses = list(dict.fromkeys(addresses))
        known: dict[str, TokenRow] = {}
        for source in self.free:
            merge_into(known, await source.read(addresses))
        if self.metered:
            bare = [address for address in addresses if address not in known or not known[address].links]
            merge_into(known, await self.metered.read(bare))
        return [known[address] for address in addresses if address in known]
