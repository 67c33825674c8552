"""Whether something that was seen alive has since been found deleted, suspended or dead."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from socialrec.model import Status
from socialrec.model.status import DEAD_SITE
from socialrec.platforms.contract import Role
from socialrec.reports.facts import EntryFacts, TokenFacts
from socialrec.reports.signals.signal import Kind, Signal

_WORDS = {
    "not_found": "deleted or dead",
    "suspended": "suspended",
    "exhausted": "not answering",
    "parked": "parked",
    "author_suspended": "its author was suspended",
}


def _says(gone: bool, signal: Any) -> str:
    return f"yes, {_WORDS[signal.evidence[0]['status']]}" if gone else "not at the last look"


KINDS = {"gone": Kind(bool, "Gone", _says)}


def signals(token: TokenFacts) -> Iterator[Signal]:
    for entry in token.entries:
        if entry.subject and entry.link.target:
            status, at = last_state(entry)
            # A look from before the launch cannot say that it is still there.
            value = True if status in _WORDS else False if status == "ok" and not entry.predates(at) else None
            yield Signal("gone", entry.url, value, [{"status": status, "observed_at": at}], at, entry.subject.id)


def last_state(entry: EntryFacts) -> tuple[str, datetime]:
    """A key of _WORDS, `ok`, or another word for why it cannot be told. The entry must have a subject."""
    last, subject = entry.last, (entry.latest or entry.objects)[0]
    if entry.role is Role.WEBSITE and "pattern" not in subject.data:
        return "never_read", entry.seen_at
    if last is None or last.observed_at < entry.seen_at:
        return "ok", entry.seen_at
    status, at = last.status, last.observed_at
    if last.is_doubtful or last.redirects:
        return "moved" if last.redirects else "unconfirmed", at
    if status is Status.EXHAUSTED and not DEAD_SITE.fullmatch(last.reason or ""):
        return "unanswered", at
    if entry.role is Role.WEBSITE:
        is_parked_since = subject.data["pattern"] == "parked" != (entry.met or entry.objects)[0].data.get("pattern")
        return "parked" if status is Status.OK and is_parked_since else status.value, at
    if entry.role is Role.PROFILE and (status is Status.NOT_FOUND or entry.new_owner):
        return _of_lost_handle(entry, at)
    author = entry.last_of_author
    if author and author.status is Status.SUSPENDED and len({use.account_id for use in entry.uses}) == 1:
        return "author_suspended", author.observed_at
    return "unanswered" if status is Status.EXHAUSTED else status.value, at


def _of_lost_handle(entry: EntryFacts, at: datetime) -> tuple[str, datetime]:
    """A handle that is missing, or is another's now, does not say what became of the account."""
    account = entry.objects[0]
    if entry.link.target and entry.link.target.key == account.platform_key != account.handle:
        return "not_found", at  # It was linked by its id.
    if by_id := entry.last_by_id:
        return "unconfirmed" if by_id.status is Status.EXHAUSTED else by_id.status.value, by_id.observed_at
    own = [use for use in entry.uses if use.account_id == account.id]
    if len(own) > 1 and own[-1].handle.lower() != entry.link.key:
        return "ok", own[-1].first_observed_at
    return "renamed_or_deleted", at
