"""The first tokens that have each of many traits, at a cost that does not grow with a crowd."""

from collections.abc import Collection
from datetime import datetime
from functools import partial
from typing import NamedTuple

from actors import together
from socialrec.model import Document
from socialrec.platforms.marks import GRADUATED
from socialrec.store.database import Database
from socialrec.store.each import find_for_each
from socialrec.store.schema import LATE_TRAITS, LAUNCH, TRAITS
from socialrec.store.sharing import GRADUATED_AT, LAST, Trait


class Holder(NamedTuple):
    since: datetime
    """When it came to have the trait, or LAST if its launch time is unknown."""
    address: str
    launcher: str
    """Its wallet, or its own address if that is unknown."""
    symbol: str | None


async def first_holders(
    database: Database, traits: Collection[Trait], most: int, *, only_dated: bool = False
) -> dict[Trait, list[Holder]]:
    """Earliest first. A list shorter than `most` is whole."""
    keys: dict[str, set[str]] = {}
    for trait in traits:
        for field in (TRAITS, LATE_TRAITS) if trait.field == TRAITS else (trait.field,):
            keys.setdefault(field, set()).update(trait.keys)
    tables = await together(*(partial(_read, database, *each, most, only_dated) for each in keys.items()))
    by_field, found = dict(zip(keys, tables, strict=True)), {}
    for trait in traits:
        fields = (TRAITS, LATE_TRAITS) if trait.field == TRAITS else (trait.field,)
        every = (each for field in fields for key in trait.keys for each in by_field[field].get(key, ()))
        earliest: dict[str, Holder] = {}
        for holder in sorted(every, key=lambda holder: holder[:2]):
            earliest.setdefault(holder.address, holder)
        found[trait] = list(earliest.values())[:most]
    return found


async def _read(database: Database, field: str, keys: set[str], most: int, only_dated: bool) -> dict[str, list[Holder]]:
    wanted: Collection[str] = keys
    fields = {LAUNCH: 1, "creator": 1, "symbol": 1, GRADUATED_AT: 1}
    stages: list[Document] = [{"$limit": most}, {"$project": fields}]
    if field == LATE_TRAITS:  # Few keys have any, which one plain query finds out.
        late = await database.run(lambda db: db.tokens.distinct(field, {field: {"$in": list(keys)}}))
        wanted, fields["social_urls.late_traits"] = keys.intersection(late), 1
    if only_dated:
        stages.insert(0, {"$match": {"$expr": {"$ne": [f"${LAUNCH}", None]}}})
    # A key's index is in the order of launches. A sort or a plain filter on that would tempt the planner away from it.
    found = await find_for_each(database, "tokens", field, wanted, stages)
    return {
        key: [
            Holder(_since(each, key), each["_id"], each.get("creator") or each["_id"], each["symbol"])
            for each in tokens
        ]
        for key, tokens in found.items()
    }


def _since(token: Document, key: str) -> datetime:
    late = [
        each["since"]
        for entry in token.get("social_urls", ())
        for each in entry.get("late_traits", ())
        if each["key"] == key
    ]
    launched_at: datetime = token[LAUNCH] or LAST
    return max(launched_at, token[GRADUATED_AT] if key.startswith(GRADUATED) else min(late, default=launched_at))


async def count_all_holders(database: Database, trait: Trait) -> int:
    keys, hint = {"$in": trait.keys}, [(trait.field, 1), (LAUNCH, 1)]
    count = await database.run(lambda db: db.tokens.count_documents({trait.field: keys}, hint=hint))
    if trait.field == TRAITS:
        count += await database.count("tokens", {LATE_TRAITS: keys, TRAITS: {"$nin": trait.keys}})
    return count


async def launchers_of(database: Database, addresses: Collection[str]) -> dict[str, str]:
    """The wallets that are known."""
    found = await database.by_id("tokens", addresses, {"creator": 1})
    return {address: token["creator"] for address, token in found.items() if token.get("creator")}
