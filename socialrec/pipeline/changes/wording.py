"""Whether a page or a profile says something else than before. Numbers tick, and providers spell links differently."""

import html
import re
from collections.abc import Callable, Sequence
from typing import Any

from socialrec.model import Document
from socialrec.platforms.contract import Role
from socialrec.platforms.links import classify, role_of

Differing = tuple[Document, Document]
"""The fields that differ, as they were and as they are."""

_EXCERPT = 300
_URL = re.compile(r"https?://\S+|\b[\w-]+(?:\.[\w-]+)*\.[a-z]{2,24}\b(?:/\S*)?", re.IGNORECASE)
_NUMBER_AND_UNIT = re.compile(
    r"\S*\d\S*(?:\s+(?:[KMBT]|[AP]M|\w+(?=\s+ago)|(?:sec|min|hour|day)\w*)\b)?", re.IGNORECASE
)
_WORD = re.compile(r"[^\W\d_]+")
_REWRITTEN = 0.2
"""The share of a page's distinct words that must differ. Feeds, clocks and banners move a few at every load."""
_FEW_ADDRESSES = 3
"""A page with more lists trades or holders."""
_OWN_LINKS = (Role.PROFILE, Role.CHAT, Role.COMMUNITY)
_LONGEST_COMPARED = 5000


def in_profile(before: Document, after: Document) -> Differing:
    """Of two rows of an account or a venue. A field that was not given before has only been filled in."""
    comparable: dict[str, Callable[[Any], object]] = {
        **dict.fromkeys(("name", "title", "bio", "description"), _prose),
        "outbound_urls": _targets,
    }
    known = [name for name in comparable if before.get(name) or name in before.get("empty", ())]
    pairs = {name: (comparable[name](before[name]), comparable[name](after[name])) for name in known}
    names = [name for name, pair in pairs.items() if None not in pair and pair[0] != pair[1]]
    return _shown(before, names), _shown(after, names)


def in_page(before: Document, after: Document) -> Differing:
    old, new = _page(before), _page(after)
    words = _words(old["text"]), _words(new["text"])
    is_few = max(len(old["addresses"]), len(new["addresses"])) <= _FEW_ADDRESSES
    differs = {
        "title": _words(old["title"]) != _words(new["title"]),
        "text": len(words[0] ^ words[1]) > _REWRITTEN * len(words[0] | words[1]),
        "addresses": is_few and old["addresses"] != new["addresses"],
        "links": old["links"] != new["links"],
    }
    names = [name for name, is_other in differs.items() if is_other]
    return _shown(old, names), _shown(new, names)


def _page(fields: Document) -> Document:
    return {
        "title": fields.get("title"),
        "text": fields.get("text"),
        "addresses": sorted(fields["data"].get("addresses", ())),
        "links": sorted(url for url in fields.get("outbound_urls", ()) if role_of(classify(url)) in _OWN_LINKS),
    }


def _words(text: str | None) -> set[str]:
    short = " ".join(word[:40] for word in (text or "").split())
    return set(_WORD.findall(_NUMBER_AND_UNIT.sub(" ", short).casefold()))


def _prose(text: str | None) -> list[str]:
    """Its links are compared as links."""
    words = html.unescape((text or "")[:_LONGEST_COMPARED]).split()
    return [word for word in words if not _URL.search(word[:200])]


def _targets(urls: Sequence[str]) -> set[object] | None:
    """None if one is a short link, which another provider would have expanded."""
    links = [classify(url) for url in urls]
    return None if any(link.kind == "shortlink" for link in links) else {link.target or link.url for link in links}


def _shown(fields: Document, names: Sequence[str]) -> Document:
    return {name: value[:_EXCERPT] if isinstance(value := fields[name], str) else value for name in names}
