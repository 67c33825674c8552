"""How the outcome of a pass changes an entry, as pure functions."""

from datetime import datetime

import attrs

from socialrec.model import Bundle, Entry, Status
from socialrec.model.status import NOT_TRIED, UNSETTLED


@attrs.frozen
class Outcome:
    """What a pass found for one entry."""

    address: str
    read: Entry
    """The entry as the pass read it."""
    bundle: Bundle
    resolved_url: str | None
    attempted_at: datetime | None
    """The time of the look-up that this entry caused, if any."""
    started_at: datetime
    budget: str | None
    fresh: bool
    """The entry is new in this run, so no interrupted write can have left links behind."""


def applies(outcome: Outcome, current: Entry) -> bool:
    """Whether the outcome may be written over the entry as it is now. Two passes never undo each other."""
    status = outcome.bundle.status
    if current.status not in UNSETTLED and (status is Status.PENDING or status in NOT_TRIED):
        return current == outcome.read and current.status in NOT_TRIED and status in NOT_TRIED
    if current == outcome.read:
        return True
    if status is Status.OK:
        return current.status is not Status.OK
    return current.status is Status.PENDING and status is not Status.PENDING


def next_entry(outcome: Outcome, current: Entry, links: int) -> Entry:
    """`links` is how many the entry has by now. One that has any is `ok`, whatever was found later."""
    bundle = outcome.bundle
    attempts, attempted_at = current.attempts, current.attempted_at
    if outcome.attempted_at and (attempted_at is None or outcome.attempted_at > attempted_at):
        attempts = 1 if current.status is Status.EXHAUSTED else attempts + 1
        attempted_at = outcome.attempted_at
    if links:
        resolved_url = outcome.resolved_url if bundle.status is Status.OK else None
        resolved_url = current.resolved_url or resolved_url if current.links else resolved_url
        return Entry(current.url, current.stored_at, Status.OK, None, resolved_url, attempts, attempted_at, None, links)
    due_at = bundle.due_at if bundle.status in UNSETTLED else None
    return Entry(
        current.url,
        current.stored_at,
        bundle.status,
        bundle.reason,
        outcome.resolved_url,
        attempts,
        attempted_at,
        due_at,
    )
