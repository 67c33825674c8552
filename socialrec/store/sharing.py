"""Which tokens have a trait, and since when."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from socialrec.model import Document
from socialrec.platforms.marks import GRADUATED
from socialrec.platforms.traits import BY
from socialrec.store.database import Database
from socialrec.store.schema import LATE_TRAITS, LAUNCH, TRAITS

GRADUATED_AT = "graduated_observed_at"
LAST = datetime(9999, 1, 1, tzinfo=UTC)


class Trait(NamedTuple):
    """Something that tokens can share. A token has it if it has any of the keys."""

    keys: tuple[str, ...]
    field: str = TRAITS
    """Or IMAGES or MARKS, which are the token's own and not its entries'."""

    @property
    def subject(self) -> str:
        """The id of what is shared."""
        return self.keys[0].removeprefix(BY)


class Listed(NamedTuple):
    address: str
    symbol: str | None
    launched_at: datetime | None
    links: int
    creator: str | None
    graduated: bool | None


Since = dict[str, datetime]
"""By address, the time from which a token has had something: its launch, or later."""


async def holders(database: Database, keys: Collection[str], field: str) -> dict[str, Since]:
    """By key, every token that has it and has a launch time."""
    since: dict[str, Since] = {key: {} for key in keys}
    for token in await database.find("tokens", {field: {"$in": list(keys)}}, {field: 1, LAUNCH: 1, GRADUATED_AT: 1}):
        own = (
            token[field]
            if field != TRAITS
            else [key for entry in token["social_urls"] for key in entry.get("traits", ())]
        )
        for key in own if token[LAUNCH] else ():
            if key in since:
                since[key][token["_id"]] = token[GRADUATED_AT] if key.startswith(GRADUATED) else token[LAUNCH]
    for key, address, at in () if field != TRAITS else await _late_holders(database, keys):
        since[key][address] = min(at, since[key].get(address, at))
    return since


async def _late_holders(database: Database, keys: Collection[str]) -> Iterator[tuple[str, str, datetime]]:
    found = await database.find("tokens", {LATE_TRAITS: {"$in": list(keys)}}, {"social_urls.late_traits": 1, LAUNCH: 1})
    return (
        (late["key"], token["_id"], max(late["since"], token[LAUNCH]))
        for token in found
        for entry in token["social_urls"]
        for late in entry.get("late_traits", ())
        if late["key"] in keys and token[LAUNCH]
    )


async def holders_before(database: Database, trait: Trait, before: datetime, most: int) -> tuple[int, Since]:
    """How many had the trait before then, and at least the first `most`. The server counts a crowd."""
    query = {trait.field: {"$in": trait.keys}, LAUNCH: {"$lt": before}}
    if trait.keys[0].startswith(GRADUATED):  # It is had from when it was seen.
        query[GRADUATED_AT] = {"$lt": before}
    hint = [(trait.field, 1), (LAUNCH, 1)]
    found = await database.run(
        lambda db: db.tokens.find(
            query, {LAUNCH: 1}, sort=[(LAUNCH, 1)], limit=most, batch_size=most, hint=hint
        ).to_list()
    )
    count = (
        len(found) if len(found) < most else await database.run(lambda db: db.tokens.count_documents(query, hint=hint))
    )
    late: Since = {}
    for _, address, at in () if trait.field != TRAITS else await _late_holders(database, trait.keys):
        if at < before:
            late[address] = min(at, late.get(address, at))
    twice = await database.find("tokens", {"_id": {"$in": list(late)}} | query, {"_id": 1}) if late else []
    for token in twice:
        del late[token["_id"]]
    return count + len(late), {token["_id"]: token[LAUNCH] for token in found} | late


async def among_latest(
    database: Database, launches: int, most: int, ignored: Collection[str]
) -> tuple[dict[str, int], dict[str, str]]:
    """Of the latest launches: the entries by status, and the most shared keys, each with a token that has it."""
    keys: list[Document] = [
        {"$project": {"key": {"$reduce": {"input": f"${TRAITS}", "initialValue": [], "in": _UNION}}}},
        {"$unwind": "$key"},
        {"$group": {"_id": "$key", "tokens": {"$sum": 1}, "example": {"$first": "$_id"}}},
        {"$match": {"tokens": {"$gt": 1}, "_id": {"$not": {"$regex": f"^(?:{'|'.join(ignored)})"}}}},
        {"$sort": {"tokens": -1, "_id": 1}},
        {"$limit": most},
    ]
    statuses = [{"$unwind": "$social_urls"}, {"$group": {"_id": "$social_urls.status", "entries": {"$sum": 1}}}]
    stages: list[Document] = [
        {"$sort": {LAUNCH: -1}},
        {"$limit": launches},
        {"$project": {"social_urls.status": 1, TRAITS: 1}},
        {"$facet": {"statuses": statuses, "keys": keys}},
    ]
    [found] = await database.aggregate("tokens", stages)
    return (
        {group["_id"]: group["entries"] for group in found["statuses"]},
        {group["_id"]: group["example"] for group in found["keys"]},
    )


_UNION = {"$setUnion": ["$$value", "$$this"]}


async def list_latest(database: Database, most: int) -> list[Listed]:
    return await _listed(database, {}, most)


async def list_tokens(database: Database, addresses: Collection[str]) -> dict[str, Listed]:
    return {each.address: each for each in await _listed(database, {"_id": {"$in": list(addresses)}}, 0)}


async def _listed(database: Database, query: Document, limit: int) -> list[Listed]:
    """The latest launches first."""
    fields = {"symbol": 1, LAUNCH: 1, "social_urls.status": 1, "creator": 1, "graduated": 1}
    found = await database.find("tokens", query, fields, sort=[(LAUNCH, -1)], limit=limit)
    return [
        Listed(
            row["_id"], row["symbol"], row[LAUNCH], len(row["social_urls"]), row.get("creator"), row.get("graduated")
        )
        for row in found
    ]
