"""Solana Tracker: it needs a key, has a small monthly quota, and lists a time range quickly."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from urllib.parse import unquote, urlencode

import attrs

from socialrec.errors import UpstreamError
from socialrec.model import TokenRow
from socialrec.net import Http
from socialrec.platforms.replies import dig, string_at
from socialrec.sources.profiles import batches, identified, listed, profile, time_or_none
from socialrec.sources.upstream import Paces, Upstream

NAME = "solanatracker"
KEY_NAME = "SOCIALREC_SOLANA_TRACKER_API_KEY"
_BATCH = 20
_PAGE = 500
_LINK_KEYS = ("twitter", "telegram", "website", "discord")
_IMAGE_PROXY = "https://image.solanatracker.io/proxy?url="
_MOST_WRAPS = 4

Position = Mapping[str, str]
"""The query parameters that lead to a page."""


@attrs.frozen
class Page:
    rows: list[TokenRow]
    following: Position | None
    total: object


class SolanaTracker:
    name, batch, base = NAME, _BATCH, "https://data.solanatracker.io"

    def __init__(self, http: Http, paces: Paces, key: str) -> None:
        self._upstream = Upstream(
            http,
            paces,
            name=NAME,
            base=self.base,
            pace=paces.of(NAME, 1),
            secrets={"x-api-key": key},
            if_refused=f"; check {KEY_NAME} and the month's quota, or unset it to do without",
        )

    async def read(self, addresses: Sequence[str]) -> list[TokenRow]:
        rows = []
        for batch in batches(addresses, _BATCH):
            found = dig(await self._upstream.ask("/tokens/multi", {"tokens": list(batch)}), "tokens")
            if not isinstance(found, dict):
                raise self._upstream.changed("the reply holds no tokens")
            items = [item for item in found.values() if item and not dig(item, "error")]
            for mint, item in identified(self._upstream, items, "token", "mint"):
                if mint in batch:
                    rows.append(_token_row(mint, dig(item, "token")))
        return rows

    async def search(self, earliest: datetime, latest: datetime, position: Position) -> Page:
        """One page of the launches between two times, newest first."""
        query = {
            "minCreatedAt": round(earliest.timestamp() * 1000),
            "maxCreatedAt": round(latest.timestamp() * 1000),
            "sortBy": "createdAt",
            "sortOrder": "desc",
            "limit": _PAGE,
            **position,
        }
        reply = await self._upstream.ask(f"/search?{urlencode(query)}")
        if dig(reply, "status") not in (None, "success"):
            raise self._upstream.changed("the search did not report success")
        rows = [_search_row(mint, item) for mint, item in listed(self._upstream, dig(reply, "data"), "mint")]
        return Page(rows, self._following(reply), dig(reply, "total"))

    def changed(self, what: str) -> UpstreamError:
        return self._upstream.changed(what)

    def _following(self, reply: object) -> Position | None:
        more, cursor, page, pages = (dig(reply, key) for key in ("hasMore", "nextCursor", "page", "pages"))
        if more is False:
            return None
        if cursor:
            return {"cursor": str(cursor)}
        if isinstance(page, int) and isinstance(pages, int) and page < pages:
            return {"page": str(page + 1)}
        if more:
            raise self._upstream.changed("the search has more rows, but gave no way to ask for them")
        return None


def _token_row(mint: str, token: object) -> TokenRow:
    return profile(
        NAME,
        mint,
        symbol=dig(token, "symbol"),
        name=dig(token, "name"),
        image=_unwrapped(string_at(token, "image")),
        launched_at=time_or_none(dig(token, "creation", "created_time")),
        links=[
            *((key, dig(token, key)) for key in _LINK_KEYS),
            ("link", dig(token, "strictSocials")),
            ("link", dig(token, "extensions")),
        ],
    )


def _search_row(mint: str, item: object) -> TokenRow:
    row = profile(
        NAME,
        mint,
        symbol=dig(item, "symbol"),
        name=dig(item, "name"),
        image=_unwrapped(string_at(item, "image")),
        launched_at=time_or_none(dig(item, "createdAt")),
        links=[("link", dig(item, "socials"))],
    )
    # `socials` is optional, so its absence alone does not show that the token has none.
    return row if row.links or dig(item, "hasSocials") is False else attrs.evolve(row, links=None, source=None)


def _unwrapped(image: str) -> str:
    """The launcher's own URL, which is the one that has a fingerprint."""
    for _ in range(_MOST_WRAPS):
        if image.startswith(_IMAGE_PROXY):
            image = image.removeprefix(_IMAGE_PROXY)
            image = image if "://" in image else unquote(image)
    return image
