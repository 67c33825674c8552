"""Whether what a link leads to names this token, only other addresses, or the token's other links."""

from collections.abc import Iterator
from typing import Any

from socialrec.model import Document
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Role
from socialrec.platforms.links import classify, role_of
from socialrec.platforms.traits import SITE
from socialrec.platforms.web import marks
from socialrec.platforms.web.sites import host_of
from socialrec.reports.facts import EntryFacts, TokenFacts
from socialrec.reports.seen import Seen
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.reports.words import shortened

# Every swap button and wallet script holds some of these: SOL, USDC, USDT and the token programs.
COMMONPLACE = frozenset(
    {
        "So11111111111111111111111111111111111111112",
        "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
        "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB",
        "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA",
        "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb",
        "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL",
    }
)
_MANY_LINKS = 45  # Of the 50 that are kept, a few may have been one link in two spellings.
_TEXTS = {"content": ("title", "text"), "account": ("name", "bio"), "venue": ("title", "description")}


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
    for entry in token.entries:
        if entry.role:
            yield from _mentions(token, entry)
            if others := [
                other for other in token.beside(entry) if other.role and other.link.target != entry.link.target
            ]:
                pointed = [
                    {"entry_url": other.url, "mutual": _points_at(other, entry)}
                    for other in others
                    if _points_at(entry, other)
                ]
                yield _signal(
                    "links_back", entry, bool(pointed) or (None if _lacks_links(entry) else _no(entry)), pointed
                )


def _signal(name: str, entry: EntryFacts, value: bool | None, evidence: list[Document]) -> Signal:
    return Signal(name, entry.url, value, evidence, entry.seen_at, entry.subject.id if entry.subject else None)


def _is_stale(entry: EntryFacts) -> bool:
    """A look from before the launch cannot say what a text lacks, if that can have been changed since."""
    return entry.predates(entry.seen_at) and entry.link.kind not in all_platforms()[entry.link.platform].uneditable


def _lacks_links(entry: EntryFacts) -> bool:
    """Whether it has so many that not all were kept."""
    return entry.subject is not None and len(entry.subject.outbound_urls) >= _MANY_LINKS


def _no(entry: EntryFacts) -> bool | None:
    """What finding nothing means. It means nothing for a page that was not read, or that scripts fill in."""
    if entry.subject is None or _is_stale(entry):
        return None
    is_unseen = entry.role is Role.WEBSITE and entry.subject.data.get("pattern") in (
        None,
        "app_shell",
        "none",
        "forward",
    )
    return None if is_unseen else False


def _mentions(token: TokenFacts, entry: EntryFacts) -> Iterator[Signal]:
    texts = list(_texts(entry.subject)) if entry.subject else []
    own: list[Document] = [
        {"field": field, "observed_at": entry.seen_at} for field, text in texts if token.address in text
    ]
    if not own and entry.subject and len(entry.subject.data.get("addresses", ())) >= marks.MAX_MARKS:
        yield from (_signal(name, entry, None, []) for name in ("mentions_token", "mentions_only_others"))
        return  # Its own may be among those that were not kept.
    others: dict[str, Document] = {}
    for field, text in () if own or _is_stale(entry) else texts:
        for address in marks.addresses(text.encode()):
            if address not in COMMONPLACE and len(others) < marks.MAX_MARKS:
                others.setdefault(address, {"address": address, "field": field})
    yield _signal("mentions_token", entry, bool(own) or _no(entry), own)
    yield _signal("mentions_only_others", entry, False if own else bool(others) or _no(entry), [*others.values()])


def _texts(seen: Seen) -> Iterator[tuple[str, str]]:
    for field, text in zip(_TEXTS[seen.type], (seen.title, seen.text), strict=True):
        if text:
            yield field, text
    if posts := seen.data.get("posts"):
        yield "posts", " ".join([post.get("text", "") for post in posts])
    if seen.outbound_urls:
        yield "links", " ".join(seen.outbound_urls)
    if addresses := seen.data.get("addresses"):
        yield "source", " ".join(addresses)


def _points_at(entry: EntryFacts, other: EntryFacts) -> bool:
    if entry.subject is None:
        return False
    link = other.link
    site = next((key.removeprefix(SITE) for key, _ in other.entry.traits if key.startswith(SITE)), None)
    # Classifying is slow and a page has many links, so only those that hold the right name are tried.
    name = (site or link.key or (host_of(link.target) if link.target else "")).lower()
    for url in entry.subject.outbound_urls:
        if name in url.lower():
            found = classify(url)
            if found.url == link.url or (found.target and found.target == link.target):
                return True
            if (
                site
                and role_of(found) is Role.WEBSITE
                and found.target
                and f".{host_of(found.target)}".endswith(f".{site}")
            ):
                return True
    return False
