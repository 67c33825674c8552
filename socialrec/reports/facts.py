"""What is known of a token and its entries, as of some time. Every signal and report is made from these."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import attrs

from socialrec.model import Bundle, Entry, Observation, Status, Target, Token
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Link, Role
from socialrec.platforms.links import classify
from socialrec.platforms.traits import AUTHOR
from socialrec.reports.as_of import EVER, AsOf, cutoff
from socialrec.reports.seen import Seen
from socialrec.store.observations import Glimpse


class Use(NamedTuple):
    """An account was seen with a handle."""

    account_id: str
    handle: str
    first_observed_at: datetime
    observed_at: datetime


@attrs.define(eq=False)
class EntryFacts:
    entry: Entry
    link: Link
    """What its URL names, after any redirect."""
    role: Role | None
    since: datetime | None
    """When the token came to have it: its launch, or later."""
    until: datetime
    """No later observation counts."""
    observations: Sequence[Observation]
    """Those that it met."""
    bundle: Bundle
    met: Sequence[Seen]
    """The objects as the token met them, nearest first."""

    # As of the time that was asked for. A status of None means that nothing had been observed by then.
    status: Status | None
    reason: str | None
    resolved_url: str | None
    observed_at: datetime | None
    objects: Sequence[Seen]

    own: Seen | None = None
    """The domain of a home page that leads elsewhere, as met, whatever became of that place."""

    # What has become of it, up to that time.
    latest: Sequence[Seen] = ()
    last: Glimpse | None = None
    """The last look at its target, by whichever token."""
    last_by_id: Glimpse | None = None
    """The last look for its account by id, since that was last found by its handle."""
    last_of_author: Glimpse | None = None
    new_owner: Seen | None = None
    uses: Sequence[Use] = ()
    """Of every handle by its account, and of its handle by every account."""

    @property
    def url(self) -> str:
        return self.entry.url

    @property
    def shown_link(self) -> Link:
        """Where a short link leads may not have been known yet."""
        return self.link if self.resolved_url == self.entry.resolved_url else classify(self.entry.url)

    @property
    def subject(self) -> Seen | None:
        """The object that the URL names."""
        return self.objects[0] if self.objects else None

    @property
    def site(self) -> Seen | None:
        """What has the registration of the token's link, as of the time that was asked for."""
        if self.own:
            return self.own if self.own.observed_at <= self.until else None
        return self.subject

    @property
    def author(self) -> Seen | None:
        return author_in(self.objects)

    def account_in(self, objects: Sequence[Seen]) -> Seen | None:
        """The account that a profile is, or that made a post."""
        if self.role is Role.PROFILE:
            return objects[0] if objects else None
        return author_in(objects) if self.role is Role.POST else None

    @property
    def seen_at(self) -> datetime:
        """For a signal, which has a time even if nothing was observed."""
        return self.observed_at or self.entry.stored_at

    def predates(self, observed_at: datetime) -> bool:
        """Whether a look is from before the token had the link."""
        return self.since is not None and observed_at < self.since


@attrs.frozen
class TokenFacts:
    token: Token
    address: str
    launched_at: datetime | None
    entries: Sequence[EntryFacts]
    as_of: AsOf

    @property
    def graduation(self) -> tuple[bool | None, datetime | None]:
        """Whether it had graduated by the time that was asked for, and when that was observed."""
        seen, until = self.token.graduation, cutoff(self.as_of, self.launched_at)
        if seen is None or until < seen.first_look_at:
            return None, None
        return (
            (seen.graduated, seen.observed_at)
            if seen.observed_at <= until and (seen.graduated or until == EVER)
            else (False, seen.first_look_at)
        )

    def beside(self, entry: EntryFacts) -> list[EntryFacts]:
        """The other entries. As met, those that came later change nothing about it."""
        since = entry.entry.added_at
        return [
            other
            for other in self.entries
            if other is not entry
            and (self.as_of is not None or not (added_at := other.entry.added_at) or (since and added_at <= since))
        ]


def author_in(objects: Sequence[Seen]) -> Seen | None:
    return next((seen for seen in objects if seen.role == AUTHOR), None)


def handle_target(account: Seen) -> Target | None:
    """What a link to the account's profile names."""
    platform = all_platforms().get(account.platform)
    kind = next((kind for kind, role in platform.roles.items() if role is Role.PROFILE), None) if platform else None
    return Target(kind, account.handle.lower()) if kind and account.handle else None
