"""How the outcome of a pass changes an entry, as pure functions."""

from datetime import datetime

import attrs

from socialrec.model import Bundle, Consent, Entry, Observation, Status
from socialrec.model.observations import is_about
from socialrec.model.status import CONCLUSIVE, NOT_TRIED, UNSETTLED
from socialrec.platforms.contract import Link
from socialrec.platforms.links import classify
from socialrec.platforms.traits import traits_of


@attrs.frozen(eq=False)
class Outcome:
    """What a pass found for one entry."""

    address: str
    read: Entry
    """The entry as the pass read it."""
    links: list[Link]
    """Its own, then each that a redirect led to."""
    bundle: Bundle
    observations: tuple[Observation, ...]
    attempted_at: datetime | None
    """The time of the look-up that this entry caused, if any."""
    started_at: datetime
    budget: str | None
    consent: Consent
    fresh: bool = False
    """The entry is new in this run, so no interrupted write can have left links behind."""
    fills: bool = False
    """The entry is still owed parts, which these observations may supply."""
    only_fills: bool = False
    """Nothing else was asked of the pass, so what it fails to get changes nothing."""
    is_second_look: bool = False

    @property
    def resolved_url(self) -> str | None:
        return self.links[-1].url if len(self.links) > 1 else None

    @property
    def look(self) -> tuple[str, ...]:
        """A pass that was held back has not looked yet."""
        is_held = self.bundle.status is Status.PENDING
        return () if is_held else tuple([each.id for each in self.observations if each.id])


def new_entry(url: str, now: datetime, *, is_late: bool = False, is_from_look: bool = False) -> Entry:
    added_at = now if is_late else None
    traits = tuple([(key, added_at) for key in traits_of([classify(url)])])
    return Entry(url, now, added_at=added_at, traits=traits, is_from_look=is_from_look)


def is_unseen(entry: Entry) -> bool:
    """Whether what its URL names is itself still owed, and so may yet turn out to lead elsewhere."""
    target = classify(entry.final_url).target
    return target is not None and target.id in entry.owed


def applies(outcome: Outcome, current: Entry) -> bool:
    """Whether the outcome may be written over the entry as it is now. Two passes never undo each other."""
    status = outcome.bundle.status
    if outcome.is_second_look and status not in CONCLUSIVE:  # Its failure is not the entry's.
        return False
    if current.status not in UNSETTLED and (status is Status.PENDING or status in NOT_TRIED):
        return current == outcome.read and current.status in NOT_TRIED and status in NOT_TRIED
    if current == outcome.read or outcome.read.status is Status.OK:
        return True
    if status is Status.OK:
        return current.status is not Status.OK
    return current.status is Status.PENDING and status is not Status.PENDING


def next_entry(outcome: Outcome, current: Entry, links: int, now: datetime) -> Entry:
    """`links` is how many the entry has by now."""
    bundle, look = outcome.bundle, outcome.look
    attempts, attempted_at = current.attempts, current.attempted_at
    is_attempt = not outcome.is_second_look or current.status in UNSETTLED | NOT_TRIED
    if is_attempt and outcome.attempted_at and (attempted_at is None or outcome.attempted_at > attempted_at):
        attempts = 1 if current.status is Status.EXHAUSTED else attempts + 1
        attempted_at = outcome.attempted_at
    looks = (*current.looks, look) if look and look not in current.looks else current.looks
    leads_elsewhere = outcome.fills and bundle.rows and outcome.resolved_url != current.resolved_url
    if current.status is Status.OK and not (leads_elsewhere and is_unseen(current)):
        looked = attrs.evolve(current, attempts=attempts, attempted_at=attempted_at, links=links, looks=looks)
        return _after_later_look(looked, outcome, now)
    if (
        outcome.only_fills
        and current.status not in NOT_TRIED
        and not (bundle.rows or outcome.resolved_url != current.resolved_url)
    ):
        owed = current.owed if bundle.status in UNSETTLED else bundle.owed
        since = current.owed_since if owed else None
        due_at = _next_look(bundle, since, now)
        return attrs.evolve(
            current,
            attempts=attempts,
            attempted_at=attempted_at,
            looks=looks,
            owed=owed,
            owed_since=since,
            due_at=due_at,
        )
    subject, keys = bundle.rows[0].row if bundle.rows else None, traits_of(outcome.links, bundle)
    was_looked_at = current.status in CONCLUSIVE
    is_revived = outcome.is_second_look and was_looked_at and not outcome.fills
    owed_since = (current.owed_since or now) if bundle.owed else None
    return Entry(
        current.url,
        current.stored_at,
        bundle.status,
        bundle.reason,
        outcome.resolved_url,
        attempts,
        attempted_at,
        bundle.due_at if bundle.status in UNSETTLED else _next_look(bundle, owed_since, now),
        links if subject else 0,
        current.added_at,
        look,
        looks,
        subject.id if subject else None,
        subject.fields.get("subtype") if subject else None,
        bundle.owed,
        owed_since,
        _dated(keys, current, now) if was_looked_at else tuple([(key, current.added_at) for key in keys]),
        current.is_from_look,
        current.first_met or (current.observations if is_revived else ()),
    )


def _dated(keys: list[str], entry: Entry, now: datetime) -> tuple[tuple[str, datetime | None], ...]:
    """The entry's traits, and from now on the further ones. What it showed only later was not there at launch."""
    had = {key for key, _ in entry.traits}
    return (*entry.traits, *[(key, now) for key in keys if key not in had])


def _after_later_look(entry: Entry, outcome: Outcome, now: datetime) -> Entry:
    """An `ok` entry keeps what it met. A later look only supplies the parts that it was owed."""
    bundle, met, traits = outcome.bundle, entry.observations, entry.traits
    if bundle.status in UNSETTLED:
        return entry

    def was_lacking(target: str) -> bool:
        return target in entry.owed or not any(is_about(id, target) for id in entry.observations)

    owed = tuple([target for target in bundle.owed if was_lacking(target)])
    owed_since = (entry.owed_since or now) if owed else None
    if outcome.fills and bundle.rows and bundle.rows[0].row.id == entry.subject:
        for each in outcome.observations:
            target = each.target.id
            if each.id and each.id not in met and was_lacking(target) and not (target in owed or each.result.redirect):
                met = (*met, each.id)
        if is_unseen(entry):  # Any other look at its own target may show what was put there for another token.
            traits = _dated(traits_of(outcome.links, bundle), entry, now)
    due_at = _next_look(bundle, owed_since, now)
    return attrs.evolve(entry, observations=met, traits=traits, owed=owed, owed_since=owed_since, due_at=due_at)


def _next_look(bundle: Bundle, owed_since: datetime | None, now: datetime) -> datetime | None:
    """For owed parts. The wait doubles, unless the provider has named one."""
    return owed_since and (bundle.due_at or now + (now - owed_since))
