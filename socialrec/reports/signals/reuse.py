"""Earlier tokens with the same post, account, Telegram name, page, site, tracker or image."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from socialrec.platforms.web.hosts import SITE, kind_of
from socialrec.platforms.web.sites import host_of
from socialrec.reports.facts import CHATS, COMMUNITIES, POSTS, PROFILES, WEBSITE, EntryFacts, TokenFacts
from socialrec.reports.sharing import AUTHORS, IMAGES, MARKS, OBJECTS, TARGETS, Earlier, Question, Trait
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.reports.words import counted, ordinal
from socialrec.store.traits import TRACKER


def _says(did: str, count: int, signal: Signal) -> str:
    did = did.format(id=(signal.subject or "").partition(":")[2])
    if not count:
        return f"no earlier recorded token {did}"
    place = "" if signal.name == "author_claimed" else f"; this is the {ordinal(count + 1)}"
    return f"{counted(count, 'earlier recorded token')} {did}{place}"


KINDS = {
    name: Kind(int, label, partial(_says, did))
    for name, label, did in (
        ("post_reused", "Post reuse", "linked this post"),
        ("author_reused", "Author reuse", "linked something by this author"),
        ("author_claimed", "Author's profile", "claimed the author's profile"),
        ("account_reused", "Account reuse", "claimed this account"),
        ("handle_reused", "Handle reuse", "claimed this handle"),
        ("telegram_reused", "Telegram reuse", "linked this name or invite"),
        ("community_reused", "Community reuse", "linked this community"),
        ("page_reused", "Page reuse", "linked this very page"),
        ("site_reused", "Site reuse", "linked {id}"),
        ("tracker_reused", "Tracker reuse", "had {id} on their site"),
        ("image_reused", "Image reuse", "had this image"),
    )
}


class Shareable(NamedTuple):
    name: str
    trait: Trait | None
    """None when it is not known what there is to share, as for the author of a deleted post."""
    entry_url: str | None
    observed_at: datetime


def shareables(token: TokenFacts) -> Iterator[Shareable]:
    for entry in token.entries:
        for name, trait in traits_of(entry):
            yield Shareable(name, trait, entry.url, entry.observed_at)
    if fingerprints := token.token["fingerprints"]:
        # An IPFS id has two spellings, and the last is the one that every token with that image has.
        yield Shareable("image_reused", Trait(IMAGES, fingerprints[-1]), None, token.token["stored_at"])


def traits_of(entry: EntryFacts) -> Iterator[tuple[str, Trait | None]]:
    link, row, author = entry.link, entry.row, entry.author
    target = Trait(TARGETS, link.target.id if link.target else f"{link.kind}:{link.key}")
    if link.kind in POSTS:
        # By target, so that a post which is deleted by now still counts. Only a repository can be renamed.
        yield "post_reused", Trait(OBJECTS, row["_id"]) if row and link.kind == "github_repo" else target
        yield "author_reused", Trait(AUTHORS, author["_id"]) if author else None
        yield "author_claimed", Trait(OBJECTS, author["_id"]) if author else None
    elif link.kind in PROFILES:
        yield "account_reused", Trait(OBJECTS, row["_id"]) if row else None
        if not row:
            yield "handle_reused", target
    elif link.kind in CHATS and "?" not in link.url:  # With a parameter it is a public bot's errand.
        yield "telegram_reused", target
    elif link.kind in COMMUNITIES:
        yield "community_reused", target
    elif entry.marks:
        assert row
        site, *trackers = entry.marks
        yield "site_reused", Trait(MARKS, site)
        if not trackers and "trackers" in row["data"] and row["data"]["pattern"] != "parked":
            trackers = [TRACKER + id for id in row["data"]["trackers"]]  # The page was read only later.
        yield from (("tracker_reused", Trait(MARKS, tracker)) for tracker in trackers)
        if "trackers" not in row["data"]:
            yield "tracker_reused", None
    elif link.kind == WEBSITE and _is_particular(entry):
        yield "page_reused", target


def _is_particular(entry: EntryFacts) -> bool:
    """False for a trading tool, and for the home page of a newspaper, a link hub or a host."""
    target = entry.link.target
    assert target
    host = host_of(target)
    if entry.row:
        return target.key != host
    kind = entry.entry["reason"] if entry.entry["status"] == "unsupported" else kind_of(host, {})
    return kind == SITE or (kind != "tool" and target.key != host)


def questions(tokens: Iterable[TokenFacts]) -> set[Question]:
    return {
        (each.trait, token.launched_at)
        for token in tokens
        if token.launched_at
        for each in shareables(token)
        if each.trait
    }


def signals(token: TokenFacts, earlier: Mapping[Question, Earlier]) -> Iterator[Signal]:
    for name, trait, url, observed_at in shareables(token):
        count: int | None = None
        first: Sequence[str] = ()
        if trait and token.launched_at:
            count, first = earlier[trait, token.launched_at]
        yield Signal(name, url, count, first, observed_at, trait.key if trait else None)
