"""A post's URL that names somebody other than its author, and a portal whose bot imitates a known guard."""

import re
from collections.abc import Iterator
from typing import Any

from socialrec.reports.facts import POSTS, EntryFacts, TokenFacts
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.store.merge import handle_key

# These platforms show the post whatever handle its URL has.
_TYPED_HANDLE = re.compile(
    r"https://(?:x\.com/(?!i/)(\w+)/(?:status|article)"
    r"|www\.tiktok\.com/@([\w.]+)/"
    r"|www\.instagram\.com/([\w.]+)/(?:p|tv|reels?)/)",
    re.IGNORECASE,
)


def _says_handle(differs: bool, signal: Any) -> str:
    [seen] = signal.evidence
    if differs:
        return f"yes, the URL says @{seen['typed']} but the author is @{seen['author']}"
    return "no, the URL names the author"


def _says_guard(fake: bool, signal: Any) -> str:
    [seen] = signal.evidence
    bot = f"@{seen['guard_bot']}" if seen["guard_bot"] else "its bot"
    if fake:
        return f"yes, {bot} only imitates {seen['imitates']}"
    return f"no, {bot} is {'a known guard' if seen['known'] else 'unknown but imitates no known guard'}"


KINDS = {
    "handle_mismatch": Kind(bool, "Wrong handle", _says_handle),
    "fake_guard": Kind(bool, "Fake guard", _says_guard),
}


def signals(token: TokenFacts) -> Iterator[Signal]:
    for entry in token.entries:
        if entry.link.kind in POSTS and (typed := _TYPED_HANDLE.match(entry.link.url)):
            yield _mismatch(entry, typed[typed.lastindex or 0])
        elif (row := entry.row) and row.get("subtype") == "portal":
            data = row["data"]
            imitated = None if data["guard_known"] else data.get("guard_imitates")
            seen = {"guard_bot": data.get("guard_bot"), "known": data["guard_known"], "imitates": imitated}
            yield Signal("fake_guard", entry.url, bool(imitated), [seen], row["observed_at"], row["_id"])


def _mismatch(entry: EntryFacts, typed: str) -> Signal:
    author = entry.author
    if not author or not author["handle"]:
        return Signal("handle_mismatch", entry.url, None, (), entry.observed_at)
    differs = handle_key(author["platform"], typed) not in author["handles"]
    evidence = [{"typed": typed, "author": author["handle"]}]
    return Signal("handle_mismatch", entry.url, differs, evidence, author["observed_at"], author["_id"])
