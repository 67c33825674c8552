"""Every token that links a target, however they spelled it."""

from collections.abc import Iterator, Mapping
from datetime import datetime

import attrs

from socialrec.errors import InputError
from socialrec.inputs.addresses import is_address
from socialrec.model import Result, Token
from socialrec.platforms.contract import Link, Role
from socialrec.platforms.images import canonical_image, fingerprints
from socialrec.platforms.links import classify, classify_raw, role_of
from socialrec.platforms.marks import CREATOR
from socialrec.platforms.traits import BY, SITE, TRACKER, target_trait
from socialrec.platforms.walking import MAX_HOPS
from socialrec.platforms.web.sites import host_of, site_of
from socialrec.store import Database, graph
from socialrec.store.merge import handle_key
from socialrec.store.observations import read_known
from socialrec.store.sharing import page_of_holders
from socialrec.store.tokens import read_token, read_tokens
from socialrec.urls import MAX_URL_LENGTH

MAX_LIMIT = 10_000
ACCOUNT = "account:"
HOW = {
    "link": "links it",
    "other_name": "links it under another name",
    "author": "links something that it made",
    "site": "links another page of the site",
    "tracker": "has this tracker on its site",
    "image": "has this image",
    "creator": "was launched by it",
}


@attrs.frozen
class Way:
    how: str
    """One of HOW."""
    entry_url: str | None
    """As that token spelled it. None for an image or a wallet."""
    status: str | None


@attrs.frozen(kw_only=True)
class Linker:
    address: str
    symbol: str | None
    launched_at: datetime | None
    graduated: bool | None
    links: tuple[Way, ...]


@attrs.frozen(kw_only=True)
class WhoReport:
    url: str
    """What was asked about, in canonical form and after any known redirect."""
    total: int
    """Of recorded tokens, over all pages."""
    tokens: tuple[Linker, ...]
    """By launch time. Those that have none come last."""
    next: str | None
    """The `after` of the next page, if there is one."""


async def who(database: Database, url: str, *, limit: int = 100, after: str | None = None) -> WhoReport:
    """`url` may also be an image's URL, a wallet, `tracker:ID` or an account's `_id`. Junk raises InputError."""
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"the limit must be from 1 to {MAX_LIMIT:,}, not {limit}")
    name, ways, own = await _ways_to(database, url.strip())
    last = await read_token(database, after) if after is not None else None
    if after is not None and last is None:
        raise InputError("`after` must be the address of a token on the page before")
    start = (last.launched_at, last.address) if last else None
    total, addresses = await page_of_holders(database, ways, own, limit + 1, start)
    page = addresses[:limit]
    tokens = await read_tokens(database, page)
    return WhoReport(
        url=name,
        total=total,
        tokens=tuple(
            Linker(
                address=address,
                symbol=token.symbol,
                launched_at=token.launched_at,
                graduated=token.graduation.graduated if token.graduation else None,
                links=tuple(_ways_of(token, ways, own)),
            )
            for address in page
            if (token := tokens.get(address))
        ),
        next=page[-1] if len(addresses) > limit else None,
    )


async def _ways_to(database: Database, raw: str) -> tuple[str, dict[str, str], dict[str, str]]:
    """Its name, and how each key leads to it with the most direct first: those of entries, and a token's own."""
    if is_address(raw):
        return raw, {}, {CREATOR + raw: "creator"}
    if raw.isascii() and len(raw) <= MAX_URL_LENGTH:
        if raw.startswith(TRACKER):
            return raw, {raw: "tracker"}, {}
        if raw.startswith(ACCOUNT):
            return raw, {raw: "link", BY + raw: "author"}, {}
    link, image = classify_raw(raw), canonical_image(raw)
    if image is None:
        raise InputError(f"{raw[:200]!r} is not a URL; give one such as https://x.com/name, a wallet, or tracker:ID")
    ways: dict[str, str] = {}
    for _ in range(MAX_HOPS + 1):
        if link is None:
            break
        raw = link.url
        if trait := target_trait(link):
            ways[trait] = "link"
        known = await read_known(database, [link.target.id] if link.target else [])
        result = next((each.observations[-1].result for each in known.values()), None)
        if not (result and result.redirect):
            ways |= await _further_ways(database, link, result)
        link = classify(result.redirect) if result and result.redirect else None
    return raw if ways else image, ways, {fingerprints(image)[-1]: "image"}


async def _further_ways(database: Database, link: Link, result: Result | None) -> dict[str, str]:
    role, ids = role_of(link), [row.id for row in result.rows[:1]] if result else []
    if role is Role.PROFILE:
        ids += [
            row["_id"]
            for row in await graph.accounts_with_handles(database, [handle_key(link.platform, link.key or "")])
        ]
        return dict.fromkeys(ids, "other_name") | {BY + id: "author" for id in ids}
    if role is Role.WEBSITE and link.target and link.target.key == host_of(link.target):
        return {SITE + site_of(link.target): "site"}
    return dict.fromkeys(ids, "other_name") if role is Role.POST else {}


def _ways_of(token: Token, ways: Mapping[str, str], own: Mapping[str, str]) -> Iterator[Way]:
    for entry in token.entries:
        traits = {key for key, _ in entry.traits}
        if how := next((how for trait, how in ways.items() if trait in traits), None):
            yield Way(how, entry.url, entry.status.value)
    yield from (Way(how, None, None) for key, how in own.items() if key in (*token.fingerprints, *token.marks))
