"""Earlier tokens that share something with a token: a link, a site, a tracker, its image, wallet or words."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import NamedTuple

from socialrec.model import Status, Token
from socialrec.platforms import marks
from socialrec.platforms.contract import Role
from socialrec.platforms.links import classify
from socialrec.platforms.traits import BY, SITE, TRACKER, UNREAD, target_trait
from socialrec.platforms.web import hosts
from socialrec.platforms.web.sites import host_of
from socialrec.reports.as_of import EVER
from socialrec.reports.crowds import CROWD, FEW, Whose, is_crowd, whose_link
from socialrec.reports.facts import EntryFacts, TokenFacts, author_in, handle_target
from socialrec.reports.sharing import MAX_EVIDENCE, Earlier, Question
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.reports.words import counted, ordinal
from socialrec.store.schema import IMAGES, MARKS, TRAITS
from socialrec.store.sharing import Trait

_OF_WALLET = ("creator_reused", "earlier_graduated")
_SHARED_BY = {FEW: " (few share it)", CROWD: " (a crowd's, so no sign of who launched it)"}


def _says(did: str, count: int, signal: Signal) -> str:
    did = did.format(id=(signal.subject or "").partition(":")[2])
    if not count:
        return f"no earlier recorded token {did}"
    place = "" if signal.name in ("author_claimed", "earlier_graduated") else f"; this is the {ordinal(count + 1)}"
    whose = "" if signal.name in _OF_WALLET else _SHARED_BY.get(signal.shared_by or "", "")
    return f"{counted(count, 'earlier recorded token')} {did}{place}{whose}"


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
        ("creator_reused", "Wallet reuse", "came from this wallet"),
        ("earlier_graduated", "Earlier graduates", "of this wallet had been seen to graduate"),
        ("name_reused", "Name reuse", "had this name and symbol"),
        ("description_reused", "Description reuse", "had this description"),
    )
}
_OF_MARKS = {
    marks.CREATOR: (("creator_reused", marks.CREATOR), ("earlier_graduated", marks.GRADUATED)),
    marks.NAME: (("name_reused", marks.NAME),),
    marks.DESCRIPTION: (("description_reused", marks.DESCRIPTION),),
}


class Shareable(NamedTuple):
    name: str
    trait: Trait | None
    """None when it is not known what there is to share, as for the author of a deleted post."""
    entry_url: str | None
    since: datetime | None
    """When the token came to have it."""
    observed_at: datetime
    whose: Whose = Whose.OWN

    @property
    def subject(self) -> str | None:
        return self.trait.subject if self.trait else None


def shareables(token: TokenFacts) -> Iterator[Shareable]:
    for entry in token.entries:
        since = entry.since if token.launched_at else None
        for name, keys in traits_of(entry):
            trait = Trait(tuple(dict.fromkeys(keys))) if keys else None
            yield Shareable(
                name, trait, entry.url, since, entry.seen_at, whose_link(entry, is_page=name == "page_reused")
            )
    stored = token.token
    if stored.fingerprints and stored.stored_at:
        # An IPFS id has two spellings, and the last is the one that every token with that image has.
        yield Shareable(
            "image_reused", Trait(stored.fingerprints[-1:], IMAGES), None, token.launched_at, stored.stored_at
        )
    for mark in stored.marks:
        kind, _, value = mark.partition(":")
        for name, prefix in _OF_MARKS.get(f"{kind}:", ()):
            whose = Whose.SIGNED if name in _OF_WALLET else Whose.OWN
            yield Shareable(
                name, Trait((prefix + value,), MARKS), None, token.launched_at, stored.stored_at or EVER, whose
            )


def traits_of(entry: EntryFacts) -> Iterator[tuple[str, list[str]]]:
    """The keys that count for each signal. A link that another token could not read counts by what its URL shows."""
    link, role, stored = entry.link, entry.role, [key for key, _ in entry.entry.traits]
    subject, author = entry.met[0] if entry.met else None, author_in(entry.met)
    if entry.own and (first := target_trait(classify(entry.url))):
        own_site = SITE + entry.own.data["domain"]
        yield "site_reused", [own_site, first]
        stored = [key for key in stored if key != own_site]
    if role is None or not (own := target_trait(link)) or (entry.own and subject and subject.id == entry.own.id):
        return
    # The URL may have had another key under the rules of its time, or have been a short link.
    kind = own.partition(":")[0]
    target = [own, *(key for key in stored if key.startswith(f"{kind}:")), target_trait(classify(entry.url)) or own]
    if role is Role.POST:
        # By target, so that a post which is deleted by now still counts. By id too where it can be renamed.
        yield "post_reused", [*target, subject.id] if subject and subject.id in stored else target
        yield "author_reused", [BY + author.id, *target] if author else []
        profile = handle_target(author) if author else None
        yield "author_claimed", [author.id, *([UNREAD + profile.id] if profile else [])] if author else []
    elif role is Role.PROFILE:
        yield "account_reused", [subject.id, UNREAD + own] if subject else []
        if not subject:
            yield "handle_reused", target
    elif role is Role.CHAT and "?" not in link.url:  # With a parameter it is a public bot's errand.
        yield "telegram_reused", target
    elif role is Role.COMMUNITY:
        yield "community_reused", target
    elif role is Role.WEBSITE:
        yield from _of_website(entry, stored, target)


def _of_website(entry: EntryFacts, stored: list[str], target: list[str]) -> Iterator[tuple[str, list[str]]]:
    site = next((key for key in stored if key.startswith(SITE)), None)
    if site:
        yield "site_reused", [site, *target]
    if site and entry.met:
        # A page's trackers can be changed at any time, so they are not known before it is read.
        if entry.subject and "trackers" in entry.subject.data:
            yield from (("tracker_reused", [key]) for key in stored if key.startswith(TRACKER))
        else:
            yield "tracker_reused", []
    elif _is_particular(entry):
        yield "page_reused", target


def _is_particular(entry: EntryFacts) -> bool:
    """False for a trading tool, and for the home page of a newspaper, a link hub or a host."""
    target = entry.link.target
    assert target
    host = host_of(target)
    if entry.met:
        return target.key != host
    kind = entry.entry.reason if entry.entry.status is Status.UNSUPPORTED else hosts.kind_of(host, {})
    return kind == hosts.SITE or (kind != "tool" and target.key != host)


def questions(tokens: Iterable[Iterable[Shareable]]) -> set[Question]:
    return {(each.trait, each.since) for own in tokens for each in own if each.trait and each.since}


def had_before(token: Token, trait: Trait, before: datetime) -> bool:
    """Whether the token is itself among those that had a trait before then."""
    if token.launched_at is None or token.launched_at >= before:
        return False
    keys = (key for entry in token.entries for key, since in entry.traits if since is None or since < before)
    return trait.field != TRAITS or any(key in trait.keys for key in keys)


def signals(token: TokenFacts, own: Iterable[Shareable], earlier: Mapping[Question, Earlier]) -> Iterator[Signal]:
    for each in own:
        count, first, launchers = earlier[each.trait, each.since] if each.trait and each.since else (None, (), ())
        if count and each.trait and each.since and had_before(token.token, each.trait, each.since):
            launchers = [
                launcher for address, launcher in zip(first, launchers, strict=True) if address != token.address
            ]
            count, first = count - 1, [address for address in first if address != token.address]
        if count == 0 and each.name == "earlier_graduated" and token.token.is_backfilled:
            count = None
        shared_by = (CROWD if is_crowd(each.whose, launchers[:MAX_EVIDENCE]) else FEW) if count else None
        yield Signal(each.name, each.entry_url, count, first[:MAX_EVIDENCE], each.observed_at, each.subject, shared_by)
