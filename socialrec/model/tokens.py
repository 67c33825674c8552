"""A token as it arrives, as it is cleaned, and as it is stored."""

from datetime import datetime, timedelta

import attrs

from socialrec.model.status import UNSETTLED, Status


@attrs.frozen
class TokenRow:
    """A token as a file or an upstream gives it: typed, with its links still as the launcher wrote them."""

    address: str
    symbol: str | None = None
    image: str | None = None
    launched_at: datetime | None = None
    links: tuple[tuple[str, str], ...] | None = None
    """(field name, raw text) in field order. None means that an upstream must be asked."""
    source: str | None = None
    """The upstream that gave the links, or None when the caller did."""
    name: str | None = None
    description: str | None = None
    creator: str | None = None
    """The launcher's wallet."""
    launchpad: str | None = None
    uri: str | None = None
    """Of the JSON that the chain names."""
    graduated: bool | None = None
    on_chain: tuple[str, ...] = ()
    """The fields that are from the chain or that JSON, and that no other row overrules."""


@attrs.frozen
class Profile:
    """A token's row after cleaning: its URLs are canonical and without repeats."""

    row: TokenRow
    """With its image's canonical URL."""
    fingerprints: tuple[str, ...]
    urls: tuple[str, ...]
    junk: int

    @property
    def address(self) -> str:
        return self.row.address


@attrs.frozen
class Entry:
    """One canonical URL on one token."""

    url: str
    stored_at: datetime
    status: Status = Status.PENDING
    reason: str | None = None
    resolved_url: str | None = None
    attempts: int = 0
    attempted_at: datetime | None = None
    due_at: datetime | None = None
    links: int = 0
    """How many `token_links` it has."""
    added_at: datetime | None = None
    """None for a link that the token had from the start."""
    observations: tuple[str, ...] = ()
    """The ids of those that it met."""
    looks: tuple[tuple[str, ...], ...] = ()
    """The observations of each pass that has looked at it, oldest first."""
    subject: str | None = None
    """The id of the object that it met."""
    subtype: str | None = None
    """Of that object, as the settings of the time had it."""
    owed: tuple[str, ...] = ()
    """The ids of the targets that are still to be read for it, though it has settled."""
    owed_since: datetime | None = None
    traits: tuple[tuple[str, datetime | None], ...] = ()
    """What it can share with other tokens, each with the time since when. None means since the launch."""
    is_from_look: bool = False
    """A second look added it, so the timer too reads it only as a second look may."""
    first_met: tuple[str, ...] = ()
    """The observations that had settled it otherwise, if a second look has read it since."""

    @property
    def final_url(self) -> str:
        """Where it leads, which decides its platform."""
        return self.resolved_url or self.url

    @property
    def all_observations(self) -> set[str]:
        """Those that it met, and those of its other looks."""
        return {*self.observations, *(id for look in self.looks for id in look)}


@attrs.frozen
class Consent:
    """What the run that recorded a token allowed. The retry timer never goes beyond it."""

    paid: bool = True
    platforms: frozenset[str] | None = None
    instagram_owners: bool = True


@attrs.frozen
class Graduation:
    """Whether a token has left its launchpad's curve."""

    graduated: bool
    observed_at: datetime
    """The first look that found it graduated, or else the latest."""
    first_look_at: datetime


@attrs.frozen
class OwedProfile:
    """The parts of a token's first profile that are still to be read."""

    parts: tuple[str, ...]
    due_at: datetime
    is_awaited: bool = False
    """The token has not converged: they are being read, or it has no links and they may give some."""


@attrs.frozen
class Token:
    """A stored token."""

    address: str
    symbol: str | None
    launched_at: datetime | None
    entries: tuple[Entry, ...]
    recorded_at: datetime | None = None
    budget: str | None = None
    """The job budget that pays for its look-ups, or None for the daily one."""
    image: str | None = None
    fingerprints: tuple[str, ...] = ()
    name: str | None = None
    description: str | None = None
    creator: str | None = None
    source: str | None = None
    junk_links: int = 0
    stored_at: datetime | None = None
    first_recorded_at: datetime | None = None
    """When it first converged, if it has done so again since."""
    short_links: tuple[tuple[str, ...], ...] = ()
    """Each that was replaced with where it leads, followed by the ids of the observations that told."""
    consent: Consent = Consent()
    jobs: tuple[str, ...] = attrs.field(default=(), eq=False)
    """The job budgets that have had it as their input, none of which starts again before it has converged."""
    row_digest: str | None = attrs.field(default=None, eq=False, repr=False)
    """Of the user's row that it was last compared with, which can mend nothing if it comes again."""
    run: str = attrs.field(default="", eq=False, repr=False)
    """The one that stored it."""
    rev: int = attrs.field(default=0, eq=False, repr=False)
    """Counts its writes, each of which is on condition that this is as it was read."""
    launchpad: str | None = None
    uri: str | None = None
    on_chain: tuple[str, ...] = ()
    graduation: Graduation | None = None
    owed_profile: OwedProfile | None = None
    marks: tuple[str, ...] = ()
    """What it can share with other tokens besides its links and image."""

    @property
    def is_backfilled(self) -> bool:
        """Whether it was stored well after its launch, so that nobody was looking at the time."""
        return bool(self.stored_at and self.launched_at and self.stored_at - self.launched_at > timedelta(hours=1))

    @property
    def has_graduated(self) -> bool:
        return self.graduation is not None and self.graduation.graduated

    @property
    def awaits_profile(self) -> bool:
        return self.owed_profile is not None and self.owed_profile.is_awaited

    @property
    def converged(self) -> bool:
        return not (self.awaits_profile or any(entry.status in UNSETTLED for entry in self.entries))
