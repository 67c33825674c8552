"""What a token can share with others, under the names that people use."""

from collections.abc import Iterator

import attrs

from socialrec.platforms.contract import Role
from socialrec.platforms.traits import BY
from socialrec.reports.crowds import Whose
from socialrec.reports.facts import EntryFacts, TokenFacts, author_in
from socialrec.reports.signals.reuse import Shareable, shareables
from socialrec.store.sharing import Trait

_KIND_OF = {
    "creator_reused": "wallet",
    "earlier_graduated": "wallet",
    "account_reused": "account",
    "handle_reused": "account",
    "telegram_reused": "telegram",
    "community_reused": "community",
    "site_reused": "site",
    "tracker_reused": "tracker",
    "page_reused": "page",
    "post_reused": "post",
    "author_reused": "author",
    "author_claimed": "author",
    "image_reused": "image",
    "description_reused": "description",
    "name_reused": "name",
}


@attrs.frozen
class Thing:
    kind: str
    name: str
    """For people. It can hold a stranger's text."""
    query: str
    """What to ask `who` for all that have it."""
    signal: str | None
    """The name of the one that counts the earlier tokens, if any does."""
    entry_url: str | None
    trait: Trait
    whose: Whose


def things_of(token: TokenFacts) -> Iterator[Thing]:
    entries = {entry.url: entry for entry in token.entries}
    for each in shareables(token):
        if each.trait:
            kind, entry = _KIND_OF[each.name], entries.get(each.entry_url or "")
            names = _of_entry(kind, each, entry) if entry else _of_token(kind, each, token)
            yield Thing(kind, *names, each.name, each.entry_url, each.trait, each.whose)
            if entry and entry.role is Role.PROFILE and entry.met:  # Others may link its posts.
                whose = Whose.FAMOUS if each.whose is Whose.FAMOUS else Whose.BORROWED
                yield Thing("author", *names, None, each.entry_url, Trait((BY + entry.met[0].id,)), whose)


def without_scheme(url: str) -> str:
    return url.partition("://")[2].removeprefix("www.").removesuffix("/") or url


def _of_entry(kind: str, shared: Shareable, entry: EntryFacts) -> tuple[str, str]:
    subject, url = shared.subject or "", entry.link.url
    if kind in ("site", "tracker"):
        name = subject.partition(":")[2]
        return name, subject if kind == "tracker" else f"https://{name}/"
    if kind == "author" and (author := author_in(entry.met)):
        return f"@{author.handle}" if author.handle else author.title or author.label, subject
    return without_scheme(url), url


def _of_token(kind: str, shared: Shareable, facts: TokenFacts) -> tuple[str, str]:
    token = facts.token
    if kind == "wallet":
        return token.creator or "", token.creator or ""
    if kind == "image":
        return without_scheme(token.image or ""), token.image or ""
    return (token.name if kind == "name" else token.description) or "", shared.subject or ""
