"""Whether a shared thing may be a launcher's own, or is one that a crowd of strangers uses."""

from collections.abc import Iterable
from enum import Enum

from socialrec.platforms.contract import Role
from socialrec.platforms.web import hosts
from socialrec.platforms.web.sites import host_of
from socialrec.reports.facts import EntryFacts

FEW, CROWD = "few", "crowd"

_FAMOUS_AUDIENCE, _LARGE_AUDIENCE = 1_000_000, 100_000
_OFTEN_BORROWED = """
    binance bonk_fun coinbase cz_binance dexscreener elonmusk jupiterexchange openai phantom pumpdotfun pumpfun
    raydiumprotocol realdonaldtrump solana vitalikbuterin
"""
_FAMOUS_ON_X = frozenset(_OFTEN_BORROWED.split())
"""These count even when they could not be read, or have a smaller audience."""


class Whose(Enum):
    """Each value is the most other launchers that can have such a thing before they are a crowd."""

    SIGNED = float("inf")
    """A wallet, which nobody can borrow."""
    OWN = 30
    """The kind of thing that a launcher makes for a token."""
    BORROWED = 5
    """A post, an article, or an account with a large audience."""
    FAMOUS = 0


def whose_link(entry: EntryFacts, *, is_page: bool = False) -> Whose:
    """As the token met it. `is_page` is for a page that is not an own site's."""
    nearest = [seen for seen in entry.met if seen.depth == 0 and seen.role != "related"]
    audience = max((seen.metrics.get(name) or 0 for seen in nearest for name in ("followers", "members")), default=0)
    handles = [seen.handle.lower() for seen in nearest if seen.handle] or [entry.link.key or ""]
    if audience >= _FAMOUS_AUDIENCE or (entry.link.platform == "x" and not _FAMOUS_ON_X.isdisjoint(handles)):
        return Whose.FAMOUS
    if is_page and entry.link.target:  # A link hub's page and a Discord invite are made for the token.
        is_made = hosts.kind_of(host_of(entry.link.target), {}) in ("directory", "social")
        return Whose.OWN if is_made else Whose.BORROWED
    return Whose.BORROWED if entry.role is Role.POST or audience >= _LARGE_AUDIENCE else Whose.OWN


def is_crowd(whose: Whose, launchers: Iterable[str]) -> bool:
    """`launchers` are those of the first other tokens that have it. One wallet's many tokens are no crowd."""
    return bool(len(set(launchers)) > whose.value)
