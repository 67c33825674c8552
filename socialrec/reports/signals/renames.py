"""An account's other handles, and a handle that has had another owner."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from socialrec.model import Document
from socialrec.reports.facts import PROFILES, EntryFacts, TokenFacts
from socialrec.reports.sharing import MAX_EVIDENCE
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.reports.words import counted, shortened
from socialrec.store import Database
from socialrec.store.merge import handle_key

Owners = Mapping[str, Sequence[Document]]
"""By handle, the accounts that have been seen with it."""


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


def _handle(entry: EntryFacts) -> str | None:
    """The handle that the token linked, or for a post the one that its author has now."""
    account = entry.account
    if not account or not account["handle"]:
        return None
    typed = handle_key(account["platform"], entry.link.key or "")
    if entry.link.kind in PROFILES and typed in account["handles"]:
        return typed
    return handle_key(account["platform"], account["handle"])


async def read_owners(database: Database, tokens: Iterable[TokenFacts]) -> Owners:
    handles = {handle for token in tokens for entry in token.entries if (handle := _handle(entry))}
    owners: dict[str, list[Document]] = defaultdict(list)
    if handles:
        fields = dict.fromkeys(("handle", "handles", "first_observed_at", "observed_at"), 1)
        for account in await database.find("accounts", {"handles": {"$in": list(handles)}}, fields):
            for handle in account["handles"]:
                owners[handle].append(account)
    return owners


def signals(token: TokenFacts, owners: Owners) -> Iterator[Signal]:
    for entry in token.entries:
        account, handle = entry.account, _handle(entry)
        if account and handle:
            id, observed_at = account["_id"], account["observed_at"]
            count = len(account["handles"]) - 1
            yield Signal("other_handles", entry.url, count, _other_handles(account, handle), observed_at, id)
            others = [{"object_id": other["_id"], **_seen(other)} for other in owners[handle] if other["_id"] != id]
            yield Signal("handle_changed_owner", entry.url, bool(others), others[:MAX_EVIDENCE], observed_at, id)
        elif entry.link.kind in PROFILES:
            yield from (Signal(name, entry.url, None, (), entry.observed_at) for name in KINDS)


def _other_handles(account: Document, linked: str) -> list[Document]:
    if not (history := account["handle_history"]):
        return []
    now = account | {"first_observed_at": history[-1]["replaced_at"]}
    others = [each for each in (*history, now) if handle_key(account["platform"], each["handle"]) != linked]
    return [_seen(each) for each in others[-MAX_EVIDENCE:]]


def _seen(version: Document) -> Document:
    return {name: version[name] for name in ("handle", "first_observed_at", "observed_at")}
