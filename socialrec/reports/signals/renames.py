"""An account's other handles, and a handle that has had another owner."""

from collections.abc import Iterator
from typing import Any

from socialrec.model import Document
from socialrec.platforms.contract import Role
from socialrec.reports.facts import TokenFacts, Use
from socialrec.reports.sharing import MAX_EVIDENCE
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.reports.words import counted, shortened


def _says_handles(count: int, signal: Any) -> str:
    handles = ", ".join(dict.fromkeys(f"@{seen['handle']}" for seen in signal.evidence))
    return f"also seen as {shortened(handles, 200)}" if count else "none seen"


def _says_owners(changed: bool, signal: Signal) -> str:
    others = counted(len(signal.evidence), "other account")
    return f"yes, {others} had this handle" if changed else "no other account was seen with this handle"


KINDS = {
    "other_handles": Kind(int, "Other handles", _says_handles),
    "handle_changed_owner": Kind(bool, "Changed owner", _says_owners),
}


def signals(token: TokenFacts) -> Iterator[Signal]:
    for entry in token.entries:
        account = entry.account_in(entry.met)
        if account and account.handle and entry.objects:
            handle = account.handle.lower()
            own = [_seen(use) for use in entry.uses if use.account_id == account.id and use.handle.lower() != handle]
            yield Signal("other_handles", entry.url, len(own), own[-MAX_EVIDENCE:], entry.seen_at, account.id)
            others = [{"object_id": use.account_id, **_seen(use)} for use in entry.uses if use.account_id != account.id]
            yield Signal(
                "handle_changed_owner", entry.url, bool(others), others[:MAX_EVIDENCE], entry.seen_at, account.id
            )
        elif entry.role is Role.PROFILE or (entry.role is Role.POST and not entry.objects):
            yield from (Signal(name, entry.url, None, (), entry.seen_at) for name in KINDS)


def _seen(use: Use) -> Document:
    return {"handle": use.handle, "first_observed_at": use.first_observed_at, "observed_at": use.observed_at}
