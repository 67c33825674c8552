"""How a profile makes a new token or mends a stored one, as pure functions."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import attrs

from socialrec.model import Consent, Observation, Profile, Token, TokenRow
from socialrec.model.profiles import MENDABLE, joined_sources
from socialrec.model.tokens import Graduation, OwedProfile
from socialrec.pipeline.writer.entries import new_entry
from socialrec.platforms.links import classify
from socialrec.platforms.marks import marks_of_token

MAX_URLS = 50
"""Of one row. Late links may bring a token to twice as many."""

_FIRST_WAIT = timedelta(seconds=20)
_AWAITED_FOR = timedelta(days=1)


@attrs.frozen
class Progress:
    """How far the reading of a profile has got."""

    tried: Collection[str] = ()
    owed: Collection[str] = ()
    goes_on: bool = False
    """A part that may give links is being read."""
    is_in_doubt: bool = False
    """One has failed in passing."""
    owed_for: timedelta = timedelta.max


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
    """Whether it was when its row was taken."""
    corrects: Collection[str] = ()
    """The fields of a stored token that the profile overrules, and `links` if it may add some."""
    is_kept: bool = False
    """Whether its observations are stored even if they change nothing."""
    is_second_look: bool = False
    progress: Progress = attrs.field(factory=Progress)

    def is_first_for(self, token: Token) -> bool:
        """Whether it is a part of the token's first profile, whose links are not late."""
        owed = token.owed_profile.parts if token.owed_profile else ()
        return not self.is_second_look and any(part in self.progress.tried for part in owed)


def new_token(incoming: Incoming, now: datetime, run: str) -> Token:
    profile, row = incoming.profile, incoming.profile.row
    owed = _still_owed((), incoming.progress, bool(profile.urls), now, now)
    return Token(
        row.address,
        row.symbol,
        row.launched_at,
        tuple([new_entry(url, now) for url in profile.urls]),
        None if profile.urls or (owed and owed.is_awaited) else now,
        incoming.budget,
        row.image,
        profile.fingerprints,
        row.name,
        row.description,
        row.creator,
        row.source,
        profile.junk,
        now,
        None,
        incoming.short_links,
        incoming.consent,
        (incoming.budget,) if incoming.budget else (),
        incoming.row_digest,
        run,
        0,
        row.launchpad,
        row.uri,
        _certain(row),
        _graduation(None, row, now),
        owed,
        marks_of_token(row.name, row.symbol, row.description, row.creator, row.graduated),
    )


def _certain(row: TokenRow) -> tuple[str, ...]:
    return tuple([name for name in row.on_chain if getattr(row, name)]) if row.on_chain else ()


def _graduation(known: Graduation | None, row: TokenRow, now: datetime) -> Graduation | None:
    if row.graduated is None or (known and known.graduated):
        return known
    return Graduation(row.graduated, now, known.first_look_at if known else now)


def _still_owed(
    before: Collection[str], progress: Progress, has_links: bool, stored_at: datetime, now: datetime
) -> OwedProfile | None:
    """The wait doubles. A token with no links stops waiting for them after a day."""
    parts = tuple(dict.fromkeys([*(part for part in before if part not in progress.tried), *progress.owed]))
    age = now - stored_at
    if not parts or (age > progress.owed_for and not progress.goes_on):
        return None
    is_awaited = progress.goes_on or (progress.is_in_doubt and not has_links and age < _AWAITED_FOR)
    return OwedProfile(parts, now + max(age, _FIRST_WAIT), is_awaited)


def known_urls(token: Token) -> set[str]:
    """Each as it was stored, and as today's rules would clean it."""
    stored = [url for entry in token.entries for url in (entry.url, entry.resolved_url) if url]
    stored += [short[0] for short in token.short_links]
    return {*stored, *(classify(url).url for url in stored)}


def mended(token: Token, incoming: Incoming, now: datetime, *, is_first: bool) -> tuple[Token, Counter[str]]:
    """An empty cell erases nothing. Also gives what a user's row or a later look has changed: each field once, and
    `links` for each that is new."""
    profile, row = incoming.profile, incoming.profile.row
    values: dict[str, Any] = {}
    for name in MENDABLE:
        old, new = getattr(token, name), getattr(row, name)
        overrules = name in incoming.corrects or (is_first and (old is None or name in row.on_chain))
        if new and new != old and overrules and name not in token.on_chain:
            values[name] = new
    changes = Counter(values.keys())
    if "image" in values:
        values["fingerprints"] = profile.fingerprints
    known = known_urls(token) if profile.urls else ()
    added = [url for url in profile.urls if url not in known] if is_first or "links" in incoming.corrects else []
    if added := added[: 2 * MAX_URLS - len(token.entries)]:
        changes["links"] = len(added)
        is_late = not token.awaits_profile and (not is_first or _is_only_read_again(token, incoming))
        values["entries"] = (
            *token.entries,
            *(new_entry(url, now, is_late=is_late, is_from_look=incoming.is_second_look) for url in added),
        )
        values["short_links"] = (*token.short_links, *incoming.short_links)
        values |= {"budget": incoming.budget, "consent": incoming.consent}
    if changes:
        values["row_digest"] = incoming.row_digest or token.row_digest
    if (graduation := _graduation(token.graduation, row, now)) is not token.graduation:
        values["graduation"] = graduation
    if is_first:
        values |= _from_first_profile(token, incoming, bool(token.entries or added), now)
        changes.clear()
    if not values:
        return token, changes
    after = attrs.evolve(token, **values)
    marks = marks_of_token(after.name, after.symbol, after.description, after.creator, after.has_graduated)
    return attrs.evolve(after, marks=marks), changes


def _is_only_read_again(token: Token, incoming: Incoming) -> bool:
    """Whether a refresh has had nothing that was owed, so that its links are from parts which had answered before."""
    owed = token.owed_profile.parts if token.owed_profile else ()
    return "links" in incoming.corrects and bool(owed) and all(part in incoming.progress.owed for part in owed)


def _from_first_profile(token: Token, incoming: Incoming, has_links: bool, now: datetime) -> dict[str, Any]:
    row, before = incoming.profile.row, token.owed_profile.parts if token.owed_profile else ()
    return {
        "source": joined_sources(token.source, row.source),
        "junk_links": max(token.junk_links, incoming.profile.junk),
        "uri": token.uri or row.uri,
        "on_chain": tuple(dict.fromkeys((*token.on_chain, *_certain(row)))),
        "owed_profile": _still_owed(before, incoming.progress, has_links, token.stored_at or now, now),
    }
