"""The `tokens` collection."""

import secrets
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pymongo import UpdateMany, UpdateOne

from socialrec.model import Consent, Document, Entry, Status, Token
from socialrec.model.profiles import HISTORY
from socialrec.model.status import UNSETTLED
from socialrec.model.tokens import Graduation, OwedProfile
from socialrec.store.database import Database, Query, Sort
from socialrec.store.schema import LAUNCH

UNCONVERGED = {"due_at": {"$exists": True}}

_STATUS = {status.value: status for status in Status}
_ANYTHING = Consent()
_PAGE = 500
_ALWAYS = {
    "symbol": "symbol",
    "launched_at": LAUNCH,
    "image": "image",
    "fingerprints": "fingerprints",
    "name": "name",
    "description": "description",
    "creator": "creator",
    "launchpad": "launchpad",
    "recorded_at": "social_recorded_at",
    "source": "source",
    "junk_links": "junk_links",
    "stored_at": "stored_at",
    "budget": "budget",
    "run": "run",
}
"""The stored name of each plain attribute. The next are stored only when they hold something."""
_WHEN_SET = ("first_recorded_at", "row_digest", "short_links", "uri", "on_chain", "marks")


class Rewrite(NamedTuple):
    before: Token
    after: Token
    also: Document | None = None
    """Further fields that the same write sets."""


def to_token(document: Document) -> Token:
    get = document.get
    consent = get("consent")
    return Token(
        document["_id"],
        document["symbol"],
        document[LAUNCH],
        tuple([_to_entry(entry) for entry in document["social_urls"]]),
        document["social_recorded_at"],
        document["budget"],
        document["image"],
        tuple(document["fingerprints"]),
        get("name"),
        get("description"),
        get("creator"),
        document["source"],
        document["junk_links"],
        document["stored_at"],
        get("first_recorded_at"),
        tuple([tuple(each) for each in get("short_links", ())]),
        Consent(consent[0], None if consent[1] is None else frozenset(consent[1]), consent[2])
        if consent
        else _ANYTHING,
        tuple(get("jobs", ())),
        get("row_digest"),
        document["run"],
        document["rev"],
        get("launchpad"),
        get("uri"),
        tuple(get("on_chain", ())),
        Graduation(document["graduated"], document["graduated_observed_at"], document["curve_first_at"])
        if "graduated" in document
        else None,
        OwedProfile(tuple(document["profile_owed"]), document["profile_due_at"], "profile_awaited" in document)
        if "profile_owed" in document
        else None,
        tuple(get("marks", ())),
    )


def _to_entry(entry: Document) -> Entry:
    get = entry.get
    met = tuple(get("observations", ()))
    traits = [(key, None) for key in get("traits", ())]
    return Entry(
        entry["url"],
        entry["stored_at"],
        _STATUS[entry["status"]],
        entry["reason"],
        entry["resolved_url"],
        entry["attempts"],
        entry["attempted_at"],
        get("due_at"),
        entry["links"],
        get("added_at"),
        met,
        tuple(map(tuple, entry["looks"])) if "looks" in entry else (met,) if met else (),
        get("subject"),
        get("subtype"),
        tuple(get("owed", ())),
        get("owed_since"),
        (*traits, *[(late["key"], late["since"]) for late in get("late_traits", ())]),
        "from_look" in entry,
        tuple(get("first_met", ())),
    )


def _from_entry(entry: Entry) -> Document:
    document: Document = {
        "url": entry.url,
        "resolved_url": entry.resolved_url,
        "status": entry.status.value,
        "reason": entry.reason,
        "attempts": entry.attempts,
        "attempted_at": entry.attempted_at,
        "stored_at": entry.stored_at,
        "added_at": entry.added_at,
        "links": entry.links,
    }
    for name, value in (
        ("due_at", entry.due_at),
        ("observations", entry.observations),
        ("subject", entry.subject),
        ("subtype", entry.subtype),
        ("owed", entry.owed),
        ("owed_since", entry.owed_since),
        ("from_look", entry.is_from_look),
        ("first_met", entry.first_met),
        ("traits", [key for key, since in entry.traits if not since]),
        ("late_traits", [{"key": key, "since": since} for key, since in entry.traits if since]),
    ):
        if value:
            document[name] = value
    if entry.looks != ((entry.observations,) if entry.observations else ()):
        document["looks"] = entry.looks
    return document


def _sparse(token: Token) -> Document:
    """The fields that are stored only when they hold something. `retry` finds a token by some of them."""
    entries, consent = token.entries, token.consent
    fields = {name: value for name in _WHEN_SET if (value := getattr(token, name))}
    due = [entry.due_at or entry.stored_at for entry in entries if entry.status in UNSETTLED]
    if owed := token.owed_profile:
        fields |= {"profile_owed": owed.parts, "profile_due_at": owed.due_at}
        if owed.is_awaited:
            fields["profile_awaited"] = True
            due.append(owed.due_at)
    if due:
        fields["due_at"] = min(due)
    if others := {entry.status.value for entry in entries if entry.status not in (Status.OK, Status.PENDING)}:
        fields["other_statuses"] = sorted(others)
    if since := [entry.owed_since for entry in entries if entry.owed_since]:
        fields["owed_since"] = max(since)
    if consent != _ANYTHING:
        platforms = None if consent.platforms is None else sorted(consent.platforms)
        fields["consent"] = consent.paid, platforms, consent.instagram_owners
    if curve := token.graduation:
        fields |= {"graduated": curve.graduated, "graduated_observed_at": curve.observed_at}
        fields["curve_first_at"] = curve.first_look_at
    return fields


def to_document(token: Token) -> Document:
    return {
        "_id": token.address,
        "address": token.address,
        **{field: getattr(token, name) for name, field in _ALWAYS.items()},
        "social_urls": [_from_entry(entry) for entry in token.entries],
        "rev": token.rev,
        **_sparse(token),
        **({"jobs": token.jobs} if token.jobs else {}),
    }


async def insert_tokens(database: Database, tokens: Sequence[tuple[Token, Document]]) -> set[int]:
    """Each comes with further fields. Gives the positions of those that were there already."""
    return await database.insert("tokens", [to_document(token) | also for token, also in tokens])


async def rewrite_tokens(database: Database, rewrites: Sequence[Rewrite]) -> set[str]:
    """Each on condition that it is as it was read. Gives the addresses of those that somebody changed first."""
    mark = secrets.token_hex(6)
    if await database.change("tokens", [_update(rewrite, mark) for rewrite in rewrites]) == len(rewrites):
        return set()
    addresses = [rewrite.before.address for rewrite in rewrites]
    stored = await database.by_id("tokens", addresses, {"write": 1})
    return {address for address in addresses if stored.get(address, {}).get("write") != mark}


def _update(rewrite: Rewrite, mark: str) -> UpdateOne:
    before, after, also = rewrite
    values = {"social_urls": [_from_entry(entry) for entry in after.entries], "rev": before.rev + 1, "write": mark}
    for name, field in _ALWAYS.items():
        if (value := getattr(after, name)) is not getattr(before, name):
            values[field] = value
    old, new = _sparse(before), _sparse(after)
    change = {
        "$set": values | {name: value for name, value in new.items() if value != old.get(name)} | (also or {}),
        "$unset": dict.fromkeys(old.keys() - new.keys(), 1),
    }
    return UpdateOne({"_id": before.address, "rev": before.rev}, change)


async def add_to_job(database: Database, job: str, addresses: Sequence[str]) -> None:
    await database.change("tokens", [UpdateMany({"_id": {"$in": addresses}}, {"$addToSet": {"jobs": job}})])


async def delete_tokens(database: Database, addresses: Sequence[str]) -> None:
    await database.delete("tokens", {"_id": {"$in": addresses}})


async def read_tokens(database: Database, addresses: Iterable[str]) -> dict[str, Token]:
    return {address: to_token(each) for address, each in (await database.by_id("tokens", addresses)).items()}


async def read_token(database: Database, address: str) -> Token | None:
    # Anything else is no address, and may not even be text that MongoDB takes.
    return (await read_tokens(database, [address])).get(address) if address.isascii() else None


async def stored_among(database: Database, addresses: Iterable[str]) -> Collection[str]:
    return (await database.by_id("tokens", addresses, {"_id": 1})).keys()


async def count_tokens(database: Database) -> dict[str, int]:
    return {"tokens": await database.count("tokens"), "unconverged": await database.count("tokens", UNCONVERGED)}


Pages = AsyncIterator[list[Token]]


async def _pages(database: Database, query: Query, sort: Sort | None = None, size: int = _PAGE) -> Pages:
    async for page in database.pages("tokens", query, sort=sort, size=size):
        yield [to_token(document) for document in page]


def tokens_after(database: Database, after: str = "") -> Pages:
    return _pages_by_address(database, {}, after)


async def _pages_by_address(database: Database, query: Query, after: str = "") -> Pages:
    """Each page is a query of its own, so the caller may take any time over one."""
    while page := await database.find("tokens", {**query, "_id": {"$gt": after}}, sort=[("_id", 1)], limit=_PAGE):
        after = page[-1]["_id"]
        yield [to_token(document) for document in page]


def tokens_by_launch(database: Database) -> Pages:
    return _pages(database, {}, [(LAUNCH, 1)], size=2 * _PAGE)


async def addresses_by_launch(database: Database, period: Document | None, most: int) -> AsyncIterator[list[str]]:
    """A page ends at `most` tokens and entries together, since some tokens have dozens of links."""
    query, fields = {LAUNCH: period} if period else {}, {"entries": {"$size": "$social_urls"}}
    page, weight = list[str](), 0
    async for found in database.pages("tokens", query, fields, sort=[(LAUNCH, 1)]):
        for each in found:
            page.append(each["_id"])
            if (weight := weight + 1 + each["entries"]) >= most:
                yield page
                page, weight = [], 0
    if page:
        yield page


async def count_launched(database: Database, period: Document | None, most: int) -> int:
    return await database.run(lambda db: db.tokens.count_documents({LAUNCH: period} if period else {}, limit=most))


def tokens_unfinished(database: Database, statuses: Iterable[Status]) -> Pages:
    """Those that have not converged, or have an entry with one of these statuses."""
    return _pages(database, {"$or": [UNCONVERGED, {"other_statuses": {"$in": sorted(statuses)}}]})


def tokens_due(database: Database, now: datetime, live_runs: Collection[str]) -> Pages:
    """Those with an unsettled entry whose time has come, and those that a dead run left unfinished."""
    due = {"$lte": now}
    query = {"due_at": due, "$or": [{"run": {"$nin": list(live_runs)}}, {"social_urls.due_at": due}]}
    return _pages(database, query)


def tokens_owed(database: Database, since: datetime) -> Pages:
    """Those that have been owed a part since then, newest first."""
    return _pages(database, {"owed_since": {"$gte": since}}, [("owed_since", -1)])


def tokens_owed_profile(database: Database, due_by: datetime | None, *, only_history: bool) -> Pages:
    """Those that are owed their history alone, or those that are owed more."""
    query = {
        "profile_due_at": {"$lte": due_by} if due_by else {"$exists": True},
        "profile_owed": [HISTORY] if only_history else {"$ne": [HISTORY]},
    }
    return _pages_by_address(database, query)


def tokens_launched_since(database: Database, launched: datetime, recorded: datetime, *, unconverged: bool) -> Pages:
    """Those that have also converged since `recorded`, and with `unconverged` those that have not at all."""
    ways = [{"social_recorded_at": {"$gte": recorded}}, *([UNCONVERGED] if unconverged else [])]
    return _pages(database, {LAUNCH: {"$gte": launched}, "$or": ways})


def _stored_within(span: timedelta, launches: Query) -> Query:
    due_at = {"$add": [f"${LAUNCH}", span // timedelta(milliseconds=1)]}
    return {LAUNCH: launches, "$expr": {"$lt": ["$stored_at", due_at]}}


async def stored_within(
    database: Database, span: timedelta, after: datetime, up_to: datetime, about: int
) -> tuple[list[str], datetime]:
    """The next launches that were stored within a span of their launch, and the time up to which these are all."""
    query = _stored_within(span, {"$gt": after, "$lte": up_to})
    found = await database.find("tokens", query, {LAUNCH: 1}, sort=[(LAUNCH, 1)], limit=about)
    if len(found) == about:
        up_to = found[-1][LAUNCH]
        found += await database.find("tokens", _stored_within(span, {"$eq": up_to}), {LAUNCH: 1})
    return list(dict.fromkeys(each["_id"] for each in found)), max(after, up_to)


async def count_stored_within(database: Database, span: timedelta, after: datetime, up_to: datetime) -> int:
    return await database.count("tokens", _stored_within(span, {"$gt": after, "$lte": up_to}))


class Alike(NamedTuple):
    """Tokens whose entries have the same statuses."""

    statuses: list[Status]
    tokens: int
    junk_links: int
    without_links: int
    """For which an upstream was asked and gave none."""


async def tally_tokens(database: Database, addresses: Sequence[str]) -> list[Alike]:
    group = {
        "_id": "$social_urls.status",
        "tokens": {"$sum": 1},
        "junk": {"$sum": "$junk_links"},
        "linkless": {
            "$sum": {
                "$cond": [{"$and": ["$source", {"$not": "$profile_awaited"}, {"$eq": ["$social_urls", []]}]}, 1, 0]
            }
        },
    }
    groups = await database.aggregate("tokens", [{"$match": {"_id": {"$in": addresses}}}, {"$group": group}])
    return [
        Alike([_STATUS[name] for name in each["_id"]], each["tokens"], each["junk"], each["linkless"])
        for each in groups
    ]


async def unread_among(database: Database, addresses: Sequence[str], owed_since: datetime) -> list[Token]:
    """Those that have not converged, are owed a part of their profile, or have been owed another since then."""
    query = {
        "_id": {"$in": addresses},
        "$or": [UNCONVERGED, {"owed_since": {"$gte": owed_since}}, {"profile_owed": {"$exists": True}}],
    }
    return [to_token(document) for document in await database.find("tokens", query)]
