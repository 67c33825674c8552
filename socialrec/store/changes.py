"""The `changes` collection. Ids count up with no gap, so a reader that goes on from its last id misses none."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from functools import partial

from pymongo import UpdateMany

from actors import together
from socialrec.model import Document, Status
from socialrec.model.changes import MAX_ADDRESSES, Change, ChangeKind, Noticed
from socialrec.store.database import Database, Query
from socialrec.store.schema import LATE_TRAITS, LAUNCH, TRAITS


def to_change(stored: Document) -> Change:
    return Change(
        id=stored["_id"],
        kind=ChangeKind(stored["kind"]),
        addresses=tuple(stored["addresses"]),
        **{name: stored[name] for name in ("at", "url", "before", "after", "token_count")},
    )


async def last_change_id(database: Database) -> int:
    last = await database.find("changes", {}, {"_id": 1}, sort=[("_id", -1)], limit=1)
    return int(last[0]["_id"]) if last else 0


async def add_changes(database: Database, noticed: Sequence[Noticed]) -> list[Change]:
    """Gives those that are new and concern a token.

    An insert under the next id proves that nobody has added anything since the check for repeats.
    """
    added = list[Change]()
    while noticed:
        last = await last_change_id(database)
        noticed = await _unreported(database, noticed)
        documents = await together(*(partial(_document, database, each) for each in noticed))
        new = [each | {"_id": id} for id, each in enumerate(filter(None, documents), last + 1)]
        count = await database.insert_in_order("changes", new)
        added += map(to_change, new[:count])
        if count == len(new):
            break
    return added


async def _unreported(database: Database, noticed: Sequence[Noticed]) -> list[Noticed]:
    query = {
        "subject": {"$in": [each.subject for each in noticed]},
        "at": {"$gte": min(each.since for each in noticed)},
    }
    reported = defaultdict(list)
    for change in await database.find("changes", query):
        reported[change["subject"], change["kind"]].append((change["after"], change["at"]))
    new = []
    for each in sorted(noticed, key=lambda each: each.at):
        others = reported[each.subject, each.kind]
        if not any(after == each.after and at >= each.since for after, at in others):
            others.append((each.after, each.at))
            new.append(each)
    return new


async def _document(database: Database, noticed: Noticed) -> Document | None:
    url, count, addresses = noticed.url, 1, [noticed.address]
    if noticed.traits:
        count, tokens = await _concerned(database, noticed)
        if not tokens:
            return None
        url, addresses = url or _url_with(noticed.traits, tokens), [token["_id"] for token in tokens]
    return {
        "kind": noticed.kind.value,
        "subject": noticed.subject,
        "at": noticed.at,
        "url": url,
        "before": noticed.before,
        "after": noticed.after,
        "token_count": count,
        "addresses": addresses,
    }


async def _concerned(database: Database, noticed: Noticed) -> tuple[int, list[Document]]:
    """How many, and the latest. A token whose first look is what shows the change never knew it otherwise."""
    keys = {"$in": noticed.traits}
    knew = {"status": {"$ne": Status.PENDING.value}, "stored_at": {"$lte": noticed.at}}
    has_key = {"$or": [{field.removeprefix("social_urls."): keys} for field in (TRAITS, LATE_TRAITS)]}
    # The sort stands apart, or the server would go through all tokens in the order of their launch.
    latest = [{"$sort": {LAUNCH: -1}}, {"$limit": MAX_ADDRESSES}]
    stages: list[Document] = [
        {"$match": {"$or": [{TRAITS: keys}, {LATE_TRAITS: keys}]}},
        {"$match": {"social_urls": {"$elemMatch": knew | has_key}}},
        {"$project": dict.fromkeys((LAUNCH, "social_urls.url", TRAITS, LATE_TRAITS), 1)},
        {"$facet": {"total": [{"$count": "n"}], "latest": latest}},
    ]
    [found] = await database.aggregate("tokens", stages)
    return sum(total["n"] for total in found["total"]), found["latest"]


def _url_with(traits: Sequence[str], tokens: Sequence[Document]) -> str:
    urls = {
        key: str(entry["url"])
        for token in reversed(tokens)
        for entry in token["social_urls"]
        for key in (*entry.get("traits", ()), *(late["key"] for late in entry.get("late_traits", ())))
    }
    return next(urls[key] for key in traits if key in urls)


async def changes_after(database: Database, id: int, most: int) -> list[Change]:
    return list(map(to_change, await database.find("changes", {"_id": {"$gt": id}}, sort=[("_id", 1)], limit=most)))


async def change_pages(
    database: Database, period: Query | None = None, address: str | None = None, up_to: int | None = None
) -> AsyncIterator[list[Change]]:
    """Oldest first."""
    conditions = {"at": period, "addresses": address, "_id": None if up_to is None else {"$lte": up_to}}
    query = {field: condition for field, condition in conditions.items() if condition}
    async for page in database.pages("changes", query, sort=[("at", 1), ("_id", 1)]):
        yield list(map(to_change, page))


async def forget_in_changes(database: Database, addresses: Sequence[str]) -> None:
    """The change itself stays, so that it is not reported again."""
    without = {"$filter": {"input": "$addresses", "cond": {"$not": {"$in": ["$$this", addresses]}}}}
    count = {"$add": ["$token_count", {"$subtract": [{"$size": without}, {"$size": "$addresses"}]}]}
    change = [{"$set": {"addresses": without, "token_count": count}}]
    await database.change("changes", [UpdateMany({"addresses": {"$in": addresses}}, change)])
