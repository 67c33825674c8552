"""Every token that links a target, however they spelled it."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import attrs

from socialrec.errors import InputError
from socialrec.model import Document
from socialrec.platforms.contract import Link
from socialrec.platforms.gather import MAX_HOPS
from socialrec.platforms.hints import target_ids
from socialrec.platforms.images import canonical_image, fingerprints
from socialrec.platforms.links import classify, classify_raw
from socialrec.platforms.web.sites import host_of, site_of
from socialrec.reports.facts import PROFILES, WEBSITE
from socialrec.reports.sharing import AUTHORS, IMAGES, MARKS, OBJECTS, TARGETS, Trait
from socialrec.store import Database
from socialrec.store.graph import read_links
from socialrec.store.merge import handle_key
from socialrec.store.traits import SITE, TRACKER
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
}

_LAST = datetime(9999, 1, 1, tzinfo=UTC)


@attrs.frozen
class Way:
    how: str
    """One of HOW."""
    entry_url: str | None
    """As that token spelled it. None for an image."""
    status: str | None


@attrs.frozen(kw_only=True)
class Linker:
    address: str
    symbol: str | None
    launched_at: datetime | None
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
    """`url` may also be an image's URL, `tracker:ID` or an account's `_id`. Raises InputError if it is junk."""
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"the limit must be from 1 to {MAX_LIMIT:,}, not {limit}")
    name, ways = await _ways_to(database, url.strip())
    total, addresses = await _page(database, ways, limit + 1, after)
    page = addresses[:limit]
    tokens = await database.by_id("tokens", page)
    linked: dict[tuple[str, str], list[Document]] = {}
    for link in await read_links(database, page):
        linked.setdefault((link["token_address"], link["entry_url"]), []).append(link)
    return WhoReport(
        url=name,
        total=total,
        tokens=tuple(
            Linker(
                address=address,
                symbol=tokens[address]["symbol"],
                launched_at=tokens[address]["first_transfer_at"],
                links=tuple(_ways_of(tokens[address], linked, ways)),
            )
            for address in page
        ),
        next=page[-1] if len(addresses) > limit else None,
    )


async def _ways_to(database: Database, raw: str) -> tuple[str, dict[Trait, str]]:
    """The most direct way comes first."""
    if raw.isascii() and len(raw) <= MAX_URL_LENGTH:
        if raw.startswith(TRACKER):
            return raw, {Trait(MARKS, raw): "tracker"}
        if raw.startswith(ACCOUNT):
            return raw, {Trait(OBJECTS, raw): "link", Trait(AUTHORS, raw): "author"}
    link, image = classify_raw(raw), canonical_image(raw)
    ways: dict[Trait, str] = {}
    for _ in range(MAX_HOPS + 1):
        if link is None:
            break
        raw = link.url
        ways |= {Trait(TARGETS, id): "link" for id in target_ids([link.url])}
        known = await database.find_one("targets", {"_id": link.target.id}) if link.target else None
        answer = (known or {}).get("answer") or {}
        if "redirect" not in answer:
            ways |= await _further_ways(database, link, answer)
        link = classify(answer["redirect"]) if "redirect" in answer else None
    if image is None:
        raise InputError(f"{raw[:200]!r} is not a URL; give one such as https://x.com/name, or tracker:ID")
    return raw if ways else image, ways | {Trait(IMAGES, fingerprints(image)[-1]): "image"}


async def _further_ways(database: Database, link: Link, answer: Document) -> dict[Trait, str]:
    ids = [id for _, id, _ in answer.get("rows", ())[:1]]
    if link.kind in PROFILES:
        handle = handle_key(link.platform, link.key or "")
        ids += [account["_id"] for account in await database.find("accounts", {"handles": handle}, {"_id": 1})]
        return {Trait(index, id): how for index, how in ((OBJECTS, "other_name"), (AUTHORS, "author")) for id in ids}
    if link.kind == "github_repo":
        return {Trait(OBJECTS, id): "other_name" for id in ids}
    if link.kind == WEBSITE and link.target and link.target.key == host_of(link.target):
        return {Trait(MARKS, SITE + site_of(link.target)): "site"}
    return {}


async def _page(database: Database, ways: Mapping[Trait, str], limit: int, after: str | None) -> tuple[int, list[str]]:
    start: list[Document] = []
    if after is not None:
        last = await database.find_one("tokens", {"_id": after}) if after.isascii() else None
        if last is None:
            raise InputError("`after` must be the address of a token on the page before")
        at = last["first_transfer_at"] or _LAST
        start = [{"$match": {"$or": [{"at": {"$gt": at}}, {"at": at, "_id": {"$gt": after}}]}}]
    first, *others = (
        {
            "coll": index.collection,
            "pipeline": [
                {"$match": index.query(key)},
                {"$group": {"_id": f"${index.address}", "at": {"$first": "$first_transfer_at"}}},
            ],
        }
        for index, key in ways
    )
    stages = [
        *first["pipeline"],
        *({"$unionWith": other} for other in others),
        {"$group": {"_id": "$_id", "at": {"$first": {"$ifNull": ["$at", _LAST]}}}},
        {
            "$facet": {
                "total": [{"$count": "tokens"}],
                "page": [*start, {"$sort": {"at": 1, "_id": 1}}, {"$limit": limit}],
            }
        },
    ]
    [found] = await database.aggregate(str(first["coll"]), stages)  # type: ignore[arg-type]
    return sum(total["tokens"] for total in found["total"]), [token["_id"] for token in found["page"]]


def _ways_of(
    token: Document, linked: Mapping[tuple[str, str], list[Document]], ways: Mapping[Trait, str]
) -> Iterator[Way]:
    for entry in token["social_urls"]:
        traits = {Trait(TARGETS, id) for id in target_ids(filter(None, (entry["url"], entry["resolved_url"])))}
        for link in linked.get((token["_id"], entry["url"]), ()):
            traits |= {Trait(each, link["object_id"]) for each in (OBJECTS, AUTHORS) if each.role == link["role"]}
            traits |= {Trait(MARKS, mark) for mark in link.get("marks", ())}
        if how := next((how for trait, how in ways.items() if trait in traits), None):
            yield Way(how, entry["url"], entry["status"])
    if any(Trait(IMAGES, fingerprint) in ways for fingerprint in token["fingerprints"]):
        yield Way("image", None, None)
