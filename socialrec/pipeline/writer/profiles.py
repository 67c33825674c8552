"""How a profile makes a new token or mends a stored one, as pure functions."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

import attrs

from socialrec.model import Consent, Observation, Profile, Token
from socialrec.model.profiles import MENDABLE
from socialrec.pipeline.writer.entries import new_entry
from socialrec.platforms.links import classify

MAX_URLS = 50
"""Of one row. Late links may bring a token to twice as many."""


@attrs.frozen(kw_only=True)
class Incoming:
    """A profile on its way to the store."""

    profile: Profile
    observations: tuple[Observation, ...] = ()
    """Of the rows that it was made from."""
    short_links: tuple[tuple[str, ...], ...] = ()
    started_at: datetime
    budget: str | None = None
    consent: Consent = attrs.field(factory=Consent)
    row_digest: str | None = None
    is_stored: bool = False
    """Whether it is thought to be. A wrong guess costs only time."""
    corrects: Collection[str] = ()
    """The fields of a stored token that the profile overrules, and `links` if it may add some."""


def new_token(incoming: Incoming, now: datetime, run: str) -> Token:
    profile = incoming.profile
    return Token(
        profile.address,
        profile.symbol,
        profile.launched_at,
        tuple([new_entry(url, now) for url in profile.urls]),
        None if profile.urls else now,
        incoming.budget,
        profile.image,
        profile.fingerprints,
        profile.name,
        profile.description,
        profile.creator,
        profile.source,
        profile.junk,
        now,
        None,
        incoming.short_links,
        incoming.consent,
        (incoming.budget,) if incoming.budget else (),
        incoming.row_digest,
        run,
    )


def known_urls(token: Token) -> set[str]:
    """Each as it was stored, and as today's rules would clean it."""
    stored = [url for entry in token.entries for url in (entry.url, entry.resolved_url) if url]
    stored += [short[0] for short in token.short_links]
    return {*stored, *(classify(url).url for url in stored)}


def mended(token: Token, incoming: Incoming, now: datetime, *, is_late: bool = True) -> tuple[Token, Counter[str]]:
    """An empty cell erases nothing. Also gives what has changed: each field once, and `links` for each that is new."""
    profile = incoming.profile
    values = {name: getattr(profile, name) for name in MENDABLE if name in incoming.corrects}
    values = {name: value for name, value in values.items() if value and value != getattr(token, name)}
    changes = Counter(values.keys())
    if "image" in values:
        values["fingerprints"] = profile.fingerprints
    known = known_urls(token)
    added = [url for url in profile.urls if url not in known] if "links" in incoming.corrects else []
    if added := added[: 2 * MAX_URLS - len(token.entries)]:
        changes["links"] = len(added)
        values["entries"] = (*token.entries, *(new_entry(url, now, is_late=is_late) for url in added))
        values["short_links"] = (*token.short_links, *incoming.short_links)
        values |= {"budget": incoming.budget, "consent": incoming.consent}
    if not changes:
        return token, changes
    return attrs.evolve(token, **values, row_digest=incoming.row_digest or token.row_digest), changes
