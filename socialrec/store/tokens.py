"""The `tokens` collection."""

from collections.abc import Iterable, Sequence, Set
from datetime import datetime

from pymongo import UpdateOne

from socialrec.errors import StoreError
from socialrec.model import Document, Entry, Profile, Status, Token
from socialrec.model.status import UNSETTLED
from socialrec.store.database import Database

UNCONVERGED = {"due_at": {"$exists": True}}
TOKEN_FIELDS = dict.fromkeys(("symbol", "first_transfer_at", "social_urls", "social_recorded_at", "budget"), 1)

_SPARSE = ("due_at", "other_statuses")
_STATUS = {status.value: status for status in Status}


async def read_tokens(database: Database, addresses: Iterable[str]) -> dict[str, Token]:
    documents = await database.by_id("tokens", addresses, TOKEN_FIELDS)
    return {address: to_token(document) for address, document in documents.items()}


async def read_for_update(database: Database, addresses: Set[str]) -> dict[str, Document]:
    documents = await database.by_id("tokens", addresses, TOKEN_FIELDS | dict.fromkeys(("rev", *_SPARSE), 1))
    if missing := addresses - documents.keys():
        raise StoreError(f"token {min(missing)} was deleted from MongoDB while it was being recorded")
    return documents


def token_update(document: Document, fields: Document, new_targets: Sequence[str]) -> UpdateOne:
    """Sets the fields on condition that the token is as `read_for_update` gave it."""
    absent = [name for name in _SPARSE if fields[name] is None]
    values = {name: value for name, value in fields.items() if name not in absent}
    change: Document = {"$set": values | {"rev": document["rev"] + 1}}
    if stale := [name for name in absent if name in document]:
        change["$unset"] = dict.fromkeys(stale, 1)
    if new_targets:
        change["$addToSet"] = {"targets": {"$each": new_targets}}
    return UpdateOne({"_id": document["_id"], "rev": document["rev"]}, change)


def to_token(document: Document) -> Token:
    return Token(
        document["_id"],
        document["symbol"],
        document["first_transfer_at"],
        tuple([_to_entry(entry) for entry in document["social_urls"]]),
        document["social_recorded_at"],
        document["budget"],
    )


def _to_entry(entry: Document) -> Entry:
    return Entry(
        entry["url"],
        entry["stored_at"],
        _STATUS[entry["status"]],
        entry["reason"],
        entry["resolved_url"],
        entry["attempts"],
        entry["attempted_at"],
        entry.get("due_at"),
        entry["links"],
    )


def _from_entry(entry: Entry) -> Document:
    document = {
        "url": entry.url,
        "resolved_url": entry.resolved_url,
        "status": entry.status.value,
        "reason": entry.reason,
        "attempts": entry.attempts,
        "attempted_at": entry.attempted_at,
        "stored_at": entry.stored_at,
        "links": entry.links,
    }
    if entry.due_at:
        document["due_at"] = entry.due_at
    return document


def entry_fields(entries: Sequence[Entry]) -> Document:
    """The entries, and the two sparse fields by which `retry` finds a token. None means that one is absent."""
    due = [entry.due_at or entry.stored_at for entry in entries if entry.status in UNSETTLED]
    others = {entry.status.value for entry in entries if entry.status not in (Status.OK, Status.PENDING)}
    return {
        "social_urls": [_from_entry(entry) for entry in entries],
        "due_at": min(due, default=None),
        "other_statuses": sorted(others) or None,
    }


def new_document(profile: Profile, token: Token, *, now: datetime, run: str, targets: list[str]) -> Document:
    sparse = {**entry_fields(token.entries), "targets": targets or None}
    return {
        "_id": profile.address,
        "address": profile.address,
        "symbol": profile.symbol,
        "first_transfer_at": profile.launched_at,
        "image": profile.image,
        "fingerprints": profile.fingerprints,
        "social_recorded_at": token.recorded_at,
        "source": profile.source,
        "junk_links": profile.junk,
        "stored_at": now,
        "budget": token.budget,
        "run": run,
        "rev": 0,
        **{name: value for name, value in sparse.items() if value is not None},
    }
