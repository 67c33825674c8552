"""Jupiter Tokens v2: no key, 100 mints a request, and the 30 latest launches."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from socialrec.model import TokenRow
from socialrec.net import Http
from socialrec.platforms.replies import dig
from socialrec.sources.profiles import batches, identified, listed, profile, time_or_none
from socialrec.sources.upstream import Paces, Upstream

NAME = "jupiter"
_BATCH = 100
_LINK_KEYS = ("twitter", "telegram", "website", "discord", "instagram", "tiktok", "otherUrl")
_INDEXING_LAG = timedelta(hours=1)


class Jupiter:
    name, batch = NAME, _BATCH

    def __init__(self, http: Http, paces: Paces) -> None:
        self._upstream = Upstream(http, paces, name=NAME, base="https://api.jup.ag/tokens/v2", pace=paces.of(NAME, 0.5))

    async def read(self, addresses: Sequence[str]) -> list[TokenRow]:
        rows = []
        for batch in batches(addresses, _BATCH):
            reply = await self._upstream.ask(f"/search?query={','.join(batch)}")
            # It is also a search by name, and an impostor can take a mint for its name.
            rows += [_row(mint, item) for mint, item in identified(self._upstream, reply, "id") if mint in batch]
        return rows

    async def recent(self) -> list[TokenRow]:
        """The latest launches, newest first."""
        reply = await self._upstream.ask("/recent")
        return [_row(mint, item) for mint, item in listed(self._upstream, reply, "id")]


def _row(mint: str, item: object) -> TokenRow:
    return profile(
        NAME,
        mint,
        symbol=dig(item, "symbol"),
        name=dig(item, "name"),
        launchpad=dig(item, "launchpad"),
        image=dig(item, "icon"),
        launched_at=_launch_time(item),
        links=[(key.removesuffix("Url"), dig(item, key)) for key in _LINK_KEYS],
    )


def _launch_time(item: object) -> datetime | None:
    """`createdAt` is when Jupiter first saw the token. Well after its first pool, that is not its launch.

    Nor is the first pool then: BONK's is dated five months after it began to trade.
    """
    created = time_or_none(dig(item, "createdAt"))
    pooled = time_or_none(dig(item, "firstPool", "createdAt"))
    if created and pooled:
        return min(created, pooled) if created - pooled <= _INDEXING_LAG else None
    return (created or pooled) if dig(item, "launchpad") else None
