"""DexScreener: no key, 30 mints a request, and links for the tokens that have a profile there."""

from collections.abc import Sequence

from socialrec.model import TokenRow
from socialrec.net import Http
from socialrec.platforms.replies import dig
from socialrec.sources.profiles import batches, identified, merge_into, profile
from socialrec.sources.upstream import Paces, Upstream

NAME = "dexscreener"
_BATCH = 30
_MOST_PAIRS = 30


class DexScreener:
    name, batch = NAME, _BATCH

    def __init__(self, http: Http, paces: Paces) -> None:
        self._upstream = Upstream(http, paces, name=NAME, base="https://api.dexscreener.com", pace=paces.of(NAME, 5))

    async def read(self, addresses: Sequence[str]) -> list[TokenRow]:
        known: dict[str, TokenRow] = {}
        for batch in batches(addresses, _BATCH):
            while batch:
                reply = await self._upstream.ask(f"/tokens/v1/solana/{','.join(batch)}")
                pairs = identified(self._upstream, reply, "baseToken", "address")
                # A pair's `info` describes its base token, even when ours is the quote.
                merge_into(known, [_row(mint, pair) for mint, pair in pairs if mint in batch])
                missing = [mint for mint in batch if mint not in known]
                crowded_out = len(pairs) >= _MOST_PAIRS and len(missing) < len(batch)
                batch = missing if crowded_out else []
        return list(known.values())


def _row(mint: str, pair: object) -> TokenRow:
    return profile(
        NAME,
        mint,
        symbol=dig(pair, "baseToken", "symbol"),
        name=dig(pair, "baseToken", "name"),
        image=dig(pair, "info", "imageUrl"),
        launched_at=None,  # `pairCreatedAt` is the age of one pool.
        links=[("link", dig(pair, "info", "socials")), ("website", dig(pair, "info", "websites"))],
    )
