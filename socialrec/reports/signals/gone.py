"""Whether something that was seen alive has since been found deleted, suspended or dead."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from socialrec.model import Document
from socialrec.reports.facts import PROFILES, WEBSITE, EntryFacts, TokenFacts
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.store import Database

_FIELDS = {f"{part}.{name}": 1 for part in ("answer", "failure") for name in ("status", "observed_at")}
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


async def read_answers(database: Database, tokens: Iterable[TokenFacts]) -> Mapping[str, Document]:
    """The latest answer about each target, whichever token it was asked for."""
    ids = {entry.link.target.id for token in tokens for entry in token.entries if entry.row and entry.link.target}
    return await database.by_id("targets", ids, _FIELDS)


def signals(token: TokenFacts, answers: Mapping[str, Document]) -> Iterator[Signal]:
    for entry in token.entries:
        if entry.row and entry.link.target:
            status, at = _latest(token, entry, entry.row, answers.get(entry.link.target.id, {}))
            value = True if status in _WORDS else False if status == "ok" else None
            yield Signal("gone", entry.url, value, [{"status": status, "observed_at": at}], at, entry.row["_id"])


def _latest(token: TokenFacts, entry: EntryFacts, row: Document, known: Document) -> tuple[str, datetime]:
    if entry.link.kind == WEBSITE:
        return _latest_of_page(token, row, known)
    # A look-up that misses a renamed account's old handle says nothing about the account.
    is_renamed = entry.link.kind in PROFILES and row["handle_history"] and row["handle"].lower() != entry.link.key
    seen = [("ok", row["observed_at"])]
    if known.get("answer") and known["answer"]["status"] != "ok" and not is_renamed:
        seen.append((known["answer"]["status"], known["answer"]["observed_at"]))
    if (account := entry.account) and account["unavailable"]:
        seen.append(("suspended" if account is row else "author_suspended", account["unavailable_at"]))
    return max(seen, key=lambda each: each[1])


def _latest_of_page(token: TokenFacts, row: Document, known: Document) -> tuple[str, datetime]:
    """A site's row is also renewed by its domain's record, so the row's time does not show that it lives."""
    data = row["data"]
    if "pattern" not in data:
        return "never_read", row["observed_at"]
    for part, statuses in (("failure", ("exhausted",)), ("answer", ("not_found", "suspended", "blocked"))):
        if known.get(part) and known[part]["status"] in statuses:
            return known[part]["status"], known[part]["observed_at"]
    is_parked_since = data["pattern"] == "parked" != token.as_recorded(row)["data"]["pattern"]
    return "parked" if is_parked_since else "ok", row["observed_at"]
