"""Every token that links a target, however they spelled it, or that has a wallet, an image or a symbol."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import attrs

from socialrec.errors import InputError
from socialrec.inputs.limits import MAX_SYMBOL
from socialrec.model import Result, Token
from socialrec.platforms import marks
from socialrec.platforms.contract import Link, Role
from socialrec.platforms.images import fingerprints
from socialrec.platforms.links import classify, role_of
from socialrec.platforms.traits import BY, SITE, TRACKER, UNREAD, target_trait
from socialrec.platforms.walking import MAX_HOPS
from socialrec.platforms.web.sites import host_of, site_of
from socialrec.reports.facts import handle_target
from socialrec.reports.pasted import ACCOUNT, Pasted, read_pasted, stored_token_in
from socialrec.reports.seen import Seen, as_stored
from socialrec.reports.things import without_scheme
from socialrec.store import Database, graph
from socialrec.store.listing import Choice, holding, page_of, with_symbol
from socialrec.store.merge import handle_key
from socialrec.store.observations import read_known
from socialrec.store.tokens import read_token, read_tokens

MAX_LIMIT = 10_000
HOW = {
    "link": "links it",
    "other_name": "links it under another name",
    "author": "links something that it made",
    "site": "links another page of the site",
    "tracker": "has this tracker on its site",
    "image": "has this image",
    "creator": "was launched by it",
    "description": "has this description",
    "name": "has this name and symbol",
    "symbol": "has this symbol",
    "token": "is this token",
}


@attrs.frozen
class Way:
    how: str
    """One of HOW."""
    entry_url: str | None
    """As that token spelled it. None for what is not a link."""
    status: str | None
    reason: str | None = None


@attrs.frozen(kw_only=True)
class Linker:
    address: str
    symbol: str | None
    launched_at: datetime | None
    creator: str | None
    graduated: bool | None
    links: tuple[Way, ...]


@attrs.frozen(kw_only=True)
class Outcomes:
    """By the last look at each token's curve. The three counts cover the latest 2,000 launches."""

    graduated: int
    not_graduated: int
    unknown: int
    first_launched_at: datetime | None
    last_launched_at: datetime | None


@attrs.frozen(kw_only=True)
class WhoReport:
    url: str
    """What was asked about, in canonical form and after any known redirect."""
    total: int
    """Of recorded tokens, over all pages."""
    outcomes: Outcomes
    tokens: tuple[Linker, ...]
    """By launch time. Those that have none come last."""
    next: str | None
    """The `after` of the next page, if there is one."""


@attrs.define
class Sought:
    """What a question means. Each mapping says how a key leads to it, the most direct first."""

    query: str
    kind: str
    """`wallet`, `account`, `link`, `site`, `platform` or one of HOW."""
    name: str
    """For people."""
    ways: dict[str, str] = attrs.field(factory=dict)
    """The keys of entries."""
    own: dict[str, str] = attrs.field(factory=dict)
    """A token's own keys."""
    pages_under: list[str] = attrs.field(factory=list)
    token: str | None = None
    objects: list[Seen] = attrs.field(factory=list)
    """The accounts, chats or communities that it names, as last seen."""

    @property
    def choice(self) -> Choice:
        if self.kind == "symbol":
            return with_symbol([self.query, self.query[1:]])
        return holding(self.ways, self.own, [self.token] if self.token else [], self.pages_under)

    def ways_of(self, token: Token) -> Iterator[Way]:
        for entry in token.entries:
            keys = {key for key, _ in entry.traits}
            how = next((how for key, how in self.ways.items() if key in keys), None)
            if how or any(key.startswith(tuple(self.pages_under)) for key in keys):
                yield Way(how or "site", entry.url, entry.status.value, entry.reason)
        yield from (Way(how, None, None) for key, how in self.own.items() if key in (*token.fingerprints, *token.marks))
        if self.kind == "symbol" or token.address == self.token:
            yield Way("token" if self.token else "symbol", None, None)


async def who(database: Database, url: str, *, limit: int = 100, after: str | None = None) -> WhoReport:
    """`url` is anything that a user may paste; docs/signals.md lists the kinds. Junk raises InputError."""
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"the limit must be from 1 to {MAX_LIMIT:,}, not {limit}")
    sought = await seek(database, read_pasted(url))
    last = await read_token(database, after) if after is not None else None
    if after is not None and last is None:
        raise InputError("`after` must be the address of a token on the page before")
    return await list_chosen(database, sought.query, sought.choice, sought.ways_of, limit, after=last)


async def list_chosen(
    database: Database,
    query: str,
    choice: Choice,
    ways_of: Callable[[Token], Iterable[Way]],
    limit: int,
    *,
    after: Token | None = None,
    skip: int = 0,
    latest_first: bool = False,
) -> WhoReport:
    start = (after.launched_at, after.address) if after else None
    totals, addresses = await page_of(database, choice, limit + 1, after=start, skip=skip, latest_first=latest_first)
    page = addresses[:limit]
    tokens = await read_tokens(database, page)
    return WhoReport(
        url=query,
        total=totals.tokens,
        outcomes=Outcomes(
            graduated=totals.outcomes[True],
            not_graduated=totals.outcomes[False],
            unknown=totals.outcomes[None],
            first_launched_at=totals.first_at,
            last_launched_at=totals.last_at,
        ),
        tokens=tuple(
            Linker(
                address=address,
                symbol=token.symbol,
                launched_at=token.launched_at,
                creator=token.creator,
                graduated=token.graduation.graduated if token.graduation else None,
                links=tuple(ways_of(token)),
            )
            for address in page
            if (token := tokens.get(address))
        ),
        next=page[-1] if len(addresses) > limit else None,
    )


def as_symbol(text: str) -> Sought:
    symbol = "$" + text.removeprefix("$")[: MAX_SYMBOL + 1]
    return Sought(symbol, "symbol", symbol)


async def seek(database: Database, pasted: Pasted) -> Sought:
    """Raises InputError for junk."""
    text = pasted.text
    if pasted.key:
        return await _by_key(database, pasted.key)
    if text.startswith("$") and text[1:] and not pasted.addresses:
        return as_symbol(text)
    if pasted.is_about_an_address and (pasted.addresses or pasted.urls or await stored_token_in(database, pasted)):
        token = await stored_token_in(database, pasted)
        address = token or next(iter(pasted.addresses), text)
        sought = Sought(address, "token" if token else "wallet", address, token=token)
        sought.own[marks.CREATOR + address] = "creator"
    elif pasted.image or pasted.urls:
        sought = Sought(pasted.image or text, "image", without_scheme(pasted.image or text))
        sought.own = {fingerprints(pasted.image)[-1]: "image"} if pasted.image else {}
    else:
        raise InputError(
            f"{text[:200]!r} is not a URL; give one such as x.com/name, or @name, $SYMBOL, a wallet or tracker:ID"
        )
    for url in reversed(pasted.urls):  # The first gives the name.
        await _add_link(database, sought, classify(url))
    if pasted.handle:
        sought.query = sought.name = f"@{pasted.handle}"
    return sought


async def _by_key(database: Database, key: str) -> Sought:
    kind, _, name = key.partition(":")
    if key.startswith(TRACKER):
        return Sought(key, kind, name, {key: kind})
    if not key.startswith(ACCOUNT):
        return Sought(key, kind, "", own={key: kind})
    sought = Sought(key, kind, key, {key: "link", BY + key: "author"})
    sought.objects = [as_stored(row) for row in (await graph.read_objects(database, [key])).values()]
    for account in sought.objects:
        if profile := handle_target(account):
            sought.name, sought.ways[UNREAD + profile.id] = f"@{account.handle}", "link"
    return sought


async def _add_link(database: Database, sought: Sought, link: Link) -> None:
    ways: dict[str, str] = {}
    for _ in range(MAX_HOPS + 1):
        if trait := target_trait(link):
            ways[trait] = "link"
        known = await read_known(database, [link.target.id] if link.target else [])
        result = next((each.observations[-1].result for each in known.values()), None)
        if not (result and result.redirect):
            ways |= await _further_ways(database, sought, link, result)
            break
        link = classify(result.redirect)
    if sought.kind not in ("token", "wallet"):
        is_site = any(how == "site" for how in ways.values())
        kind = "account" if role_of(link) is Role.PROFILE else "site" if is_site else "link"
        sought.kind = kind if ways else "platform"
        sought.name = without_scheme(link.url)
    sought.query = link.url if ways else sought.query
    merged = ways | sought.ways
    sought.ways = {key: merged[key] for key in sorted(merged, key=lambda key: merged[key] != "link")}


async def _further_ways(database: Database, sought: Sought, link: Link, result: Result | None) -> dict[str, str]:
    role, ids = role_of(link), [row.id for row in result.rows[:1]] if result else []
    if role in (Role.PROFILE, Role.CHAT, Role.COMMUNITY):
        rows = await graph.read_objects(database, ids)
        if role is Role.PROFILE:
            named = await graph.accounts_with_handles(database, [handle_key(link.platform, link.key or "")])
            rows |= {row["_id"]: row for row in named}
            ids += rows
        sought.objects[:0] = [as_stored(row) for row in rows.values()]
    if role is Role.PROFILE:
        return dict.fromkeys(ids, "other_name") | {BY + id: "author" for id in ids}
    if role is Role.WEBSITE and link.target and link.target.key == host_of(link.target):
        sought.pages_under += [link.target.id + mark for mark in "/?"]
        return {SITE + site_of(link.target): "site"}
    return dict.fromkeys(ids, "other_name") if role is Role.POST else {}
