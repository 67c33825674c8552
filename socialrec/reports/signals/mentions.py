"""Whether what a link leads to names this token, only other addresses, or the token's other links."""

from collections.abc import Iterator
from typing import Any

from socialrec.model import Document
from socialrec.platforms.links import classify
from socialrec.platforms.web import marks
from socialrec.platforms.web.sites import host_of
from socialrec.reports.facts import CHATS, COMMUNITIES, POSTS, PROFILES, WEBSITE, EntryFacts, TokenFacts
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.reports.words import shortened
from socialrec.store.traits import SITE

# Every swap button and wallet script holds some of these: SOL, USDC, USDT and the token programs.
_COMMONPLACE = frozenset(
    {
        "So11111111111111111111111111111111111111112",
        "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
        "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB",
        "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA",
        "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb",
        "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL",
    }
)
_READABLE = POSTS | PROFILES | CHATS | COMMUNITIES | {WEBSITE}
_TEXTS = ("title", "text", "name", "bio", "description")


def _says_named(named: bool, signal: Any) -> str:
    return f"yes, in its {signal.evidence[0]['field']}" if named else "no"


def _says_others(only_others: bool, signal: Any) -> str:
    others = ", ".join(found["address"] for found in signal.evidence)
    return f"yes: {shortened(others, 140)}" if only_others else "no"


def _says_links(links: bool, signal: Any) -> str:
    urls = (found["entry_url"] + " (both ways)" * found["mutual"] for found in signal.evidence)
    return f"yes, to {shortened(', '.join(urls), 200)}" if links else "to none of the token's other links"


KINDS = {
    "mentions_token": Kind(bool, "Names this token", _says_named),
    "mentions_only_others": Kind(bool, "Names only others", _says_others),
    "links_back": Kind(bool, "Links back", _says_links),
}


def signals(token: TokenFacts) -> Iterator[Signal]:
    entries = [entry for entry in token.entries if entry.link.kind in _READABLE]
    for entry in entries:
        yield from _mentions(token, entry)
        others = [other for other in entries if other.link.target != entry.link.target]
        if others:
            pointed = [
                {"entry_url": other.url, "mutual": _points_at(other, entry)}
                for other in others
                if _points_at(entry, other)
            ]
            yield _signal("links_back", entry, bool(pointed) or _no(entry), pointed)


def _signal(name: str, entry: EntryFacts, value: bool | None, evidence: list[Document]) -> Signal:
    return Signal(name, entry.url, value, evidence, entry.observed_at, entry.row["_id"] if entry.row else None)


def _no(entry: EntryFacts) -> bool | None:
    """What finding nothing means. It means nothing for a page that was not read, or that scripts fill in."""
    if entry.row is None:
        return None
    is_unseen = entry.link.kind == WEBSITE and entry.row["data"].get("pattern") in (None, "app_shell", "none")
    return None if is_unseen else False


def _mentions(token: TokenFacts, entry: EntryFacts) -> Iterator[Signal]:
    own: list[Document] = []
    others: dict[str, Document] = {}
    if entry.row:
        # This token's address counts in any version, and others only in the one that this token met.
        for version in (entry.row, *entry.row.get("history", ())):
            own += [
                {"field": field, "observed_at": version["observed_at"]}
                for field, text in _texts(version)
                if token.address in text
            ]
        if not own:
            for field, text in _texts(token.as_recorded(entry.row)):
                for address in marks.addresses(text.encode()):
                    if address not in _COMMONPLACE and len(others) < marks.MAX_MARKS:
                        others.setdefault(address, {"address": address, "field": field})
    yield _signal("mentions_token", entry, bool(own) or _no(entry), own)
    yield _signal("mentions_only_others", entry, False if own else bool(others) or _no(entry), [*others.values()])


def _texts(version: Document) -> Iterator[tuple[str, str]]:
    for field in _TEXTS:
        if text := version.get(field):
            yield field, text
    data = version.get("data", {})
    if posts := data.get("posts"):
        yield "posts", " ".join([post.get("text", "") for post in posts])
    if urls := version.get("outbound_urls"):
        yield "links", " ".join(urls)
    if addresses := data.get("addresses"):
        yield "source", " ".join(addresses)


def _points_at(entry: EntryFacts, other: EntryFacts) -> bool:
    if entry.row is None:
        return False
    link = other.link
    site = other.marks[0].removeprefix(SITE) if other.marks else None
    # Classifying is slow and a page has many links, so only those that hold the right name are tried.
    name = (site or link.key or (host_of(link.target) if link.target else "")).lower()
    for url in entry.row["outbound_urls"]:
        if name in url.lower():
            found = classify(url)
            if found.url == link.url or (found.target and found.target == link.target):
                return True
            if site and found.kind == WEBSITE and found.target and f".{host_of(found.target)}".endswith(f".{site}"):
                return True
    return False
