"""A post's URL that names somebody other than its author, and a portal whose bot imitates a known guard."""

from collections.abc import Iterator
from typing import Any

from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Role
from socialrec.reports.facts import EntryFacts, TokenFacts
from socialrec.reports.signals.signal import Kind, Signal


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
        pattern = all_platforms()[entry.link.platform].author_in_url
        if entry.role is Role.POST and pattern and (typed := pattern.match(entry.link.url)):
            yield _mismatch(token, entry, typed[1])
        elif (portal := entry.subject) and portal.subtype == "portal":
            data = portal.data
            imitated = None if data["guard_known"] else data.get("guard_imitates")
            seen = {"guard_bot": data.get("guard_bot"), "known": data["guard_known"], "imitates": imitated}
            yield Signal("fake_guard", entry.url, bool(imitated), [seen], entry.seen_at, portal.id)


def _mismatch(token: TokenFacts, entry: EntryFacts, typed: str) -> Signal:
    author = entry.author
    if not author or not author.handle:
        return Signal("handle_mismatch", entry.url, None, (), entry.seen_at)
    # As met, a handle that the author took only later does not make the URL right.
    until = max(entry.seen_at, entry.entry.stored_at) if token.as_of is None else entry.until
    had = [use.handle for use in entry.uses if use.account_id == author.id and use.first_observed_at <= until]
    differs = typed.lower() not in [handle.lower() for handle in (author.handle, *had)]
    evidence = [{"typed": typed, "author": author.handle}]
    return Signal("handle_mismatch", entry.url, differs, evidence, entry.seen_at, author.id)
