"""The objects, series and links. Each write can be replayed, and raced by another process, without harm."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import cast

from pymongo import ReplaceOne, UpdateMany, UpdateOne

from actors import together
from socialrec.model import Document, ObjectType, Placed, Row, Token
from socialrec.platforms.traits import LINKED, marks_of, relation
from socialrec.store.database import Database, Query
from socialrec.store.merge import handle_key, merge_row, merge_series
from socialrec.store.schema import COLLECTION_OF, LAUNCH

_OBJECTS_AND_SERIES = (*COLLECTION_OF.values(), "metric_series")
_END = "\0"
_Merge = Callable[[Document | None, Placed], Document]
_Sightings = dict[str, list[Placed]]
BeforeReplacing = Callable[[list[tuple[Document, Document]]], Awaitable[None]]


async def write_objects(database: Database, rows: Iterable[Placed], before_replacing: BeforeReplacing) -> None:
    """`before_replacing` is given the accounts and venues that are about to change, as they are and will be."""
    tables: dict[str, _Sightings] = defaultdict(lambda: defaultdict(list))
    for placed in sorted(rows, key=lambda placed: placed.observed_at):
        row = placed.row
        seen = tables[COLLECTION_OF[row.type]][row.id]
        if seen and seen[-1].observed_at == placed.observed_at and seen[-1].row == row:
            continue
        seen.append(placed)
        if "metrics_latest" in row.fields:
            tables["metric_series"][row.id].append(placed)
    await together(*(partial(_merge_into, database, name, table, before_replacing) for name, table in tables.items()))


async def _merge_into(
    database: Database, collection: str, table: _Sightings, before_replacing: BeforeReplacing
) -> None:
    """Read, merge, and write on condition that the row is as it was read; again for those that were not."""
    merge: _Merge = merge_series if collection == "metric_series" else merge_row
    while table:
        stored = await database.by_id(collection, table)
        new: list[Document] = []
        changed: list[Document] = []
        for id, sightings in table.items():
            document = before = stored.get(id)
            for placed in sightings:
                document = merge(document, placed)
            if document and document is not before:
                document["rev"] = before["rev"] + 1 if before else 0
                (changed if before else new).append(document)
        if changed and collection in ("accounts", "venues"):
            await before_replacing([(stored[row["_id"]], row) for row in changed])
        lost = [new[position] for position in await database.insert(collection, new)]
        changes = [ReplaceOne({"_id": row["_id"], "rev": row["rev"] - 1}, row) for row in changed]
        if await database.change(collection, changes) < len(changes):
            lost += changed
        table = {row["_id"]: table[row["_id"]] for row in lost}


def without_dangling_quotes(rows: Sequence[Placed]) -> Iterable[Placed]:
    """The rows of a bundle. A quote that is gone, or lies too deep, has no row to point at."""
    for placed in rows:
        row = placed.row
        if (quoted := row.fields.get("quoted_id")) and not any(other.row.id == quoted for other in rows):
            fields = {name: value for name, value in row.fields.items() if name != "quoted_id"}
            placed = Placed(Row(row.type, row.id, fields), placed.depth, placed.observed_at)
        yield placed


def link_documents(token: Token, url: str, rows: Sequence[Placed], look: Sequence[str]) -> list[Document]:
    """One link for each object of a bundle, at its smallest depth. The first names the look that the bundle is of."""
    nearest: dict[str, Placed] = {}
    for placed in rows:
        if placed.row.id not in nearest or placed.depth < nearest[placed.row.id].depth:
            nearest[placed.row.id] = placed
    links = []
    for id, placed in nearest.items():
        link: Document = {
            "_id": hashlib.blake2b(f"{token.address} {url} {id}".encode(), digest_size=12).hexdigest(),
            "token_address": token.address,
            "entry_url": url,
            "object_type": placed.row.type,
            "object_id": id,
            "link_depth": placed.depth,
            LAUNCH: token.launched_at,
            "role": relation(placed, rows[0].row),
        }
        if link["role"] == LINKED:
            link["look"] = list(look)
            if marks := marks_of(placed.row):
                link["marks"] = marks
        links.append(link)
    return links


async def insert_links(database: Database, links: Sequence[Document]) -> None:
    await database.insert("token_links", links)


async def replace_links(database: Database, wanted: Sequence[Document], unwanted: Sequence[str]) -> None:
    await database.change("token_links", [ReplaceOne({"_id": link["_id"]}, link, upsert=True) for link in wanted])
    if unwanted:
        await database.delete("token_links", {"_id": {"$in": unwanted}})


async def set_launch_times(database: Database, tokens: Iterable[Token]) -> None:
    changes = [UpdateMany({"token_address": token.address}, {"$set": {LAUNCH: token.launched_at}}) for token in tokens]
    await database.change("token_links", changes)


async def read_links(database: Database, addresses: Iterable[str]) -> list[Document]:
    wanted = list(addresses)
    return await database.find("token_links", {"token_address": {"$in": wanted}}) if wanted else []


async def read_linkers(database: Database, object_ids: Iterable[str]) -> dict[str, set[tuple[str, str]]]:
    """The address and URL of each entry that links each object."""
    fields = {"_id": 0, "object_id": 1, "token_address": 1, "entry_url": 1}
    linkers: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for link in await database.find("token_links", {"object_id": {"$in": list(object_ids)}}, fields):
        linkers[link["object_id"]].add((link["token_address"], link["entry_url"]))
    return linkers


async def linked_among(database: Database, object_ids: Iterable[str]) -> set[str]:
    stages: list[Document] = [{"$match": {"object_id": {"$in": list(object_ids)}}}, {"$group": {"_id": "$object_id"}}]
    return {group["_id"] for group in await database.aggregate("token_links", stages)}


async def object_ids_after(database: Database, after: str, most: int) -> list[str]:
    """The next ids that have a link, a row or a series."""
    ids: set[str] = set()
    for name, field in (("token_links", "object_id"), *((name, "_id") for name in _OBJECTS_AND_SERIES)):
        found = await database.find(name, {field: {"$gt": after}}, {"_id": 0, field: 1}, sort=[(field, 1)], limit=most)
        ids.update(each[field] for each in found)
        if len(found) == most:  # Beyond its last, this collection has ids that were not read.
            ids.add(found[-1][field] + _END)
    ordered = sorted(ids, key=str.encode)  # As MongoDB sorts.
    return list(itertools.takewhile(lambda id: not id.endswith(_END), ordered))


async def read_objects(database: Database, ids: Iterable[str]) -> dict[str, Document]:
    wanted: dict[str, list[str]] = defaultdict(list)
    for id in ids:
        wanted[collection_of(id)].append(id)
    tables = await together(*(partial(database.by_id, name, own) for name, own in wanted.items()))
    return {id: row for table in tables for id, row in table.items()}


async def read_series(database: Database, ids: Iterable[str]) -> dict[str, Document]:
    return await database.by_id("metric_series", ids)


async def accounts_with_handles(database: Database, handles: Iterable[str]) -> list[Document]:
    """The accounts that were ever seen with any of these, each given as its `handle_key`."""
    wanted = list(handles)
    return await database.find("accounts", {"handles": {"$in": wanted}}) if wanted else []


async def replace_rows(
    database: Database, collection: str, rows: Sequence[tuple[Document | None, Document | None]]
) -> bool:
    """Each pair is a row as it was read and as it should be. False means that somebody has changed one since."""
    new = [after | {"rev": 0} for before, after in rows if after and not before]
    changes = [
        ReplaceOne({"_id": before["_id"], "rev": before["rev"]}, after | {"rev": before["rev"] + 1})
        for before, after in rows
        if before and after
    ]
    gone = [{"_id": before["_id"], "rev": before["rev"]} for before, after in rows if before and not after]
    return (
        not await database.insert(collection, new)
        and await database.change(collection, changes) == len(changes)
        and (not gone or await database.delete(collection, {"$or": gone}) == len(gone))
    )


def collection_of(object_id: str) -> str:
    return COLLECTION_OF[cast(ObjectType, object_id.partition(":")[0])]


async def join_venues(database: Database, links: Iterable[Document]) -> None:
    """Set `venue_id` on each post whose venue the same token links."""
    linked: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for link in links:
        type, platform, _ = link["object_id"].split(":", 2)
        linked[link["token_address"] + platform][type].append(link["object_id"])
    changes = [
        UpdateMany(
            {"_id": {"$in": ids["content"]}, "posted_in": {"$in": ids["venue"]}, "venue_id": None},
            [{"$set": {"venue_id": "$posted_in", "rev": {"$add": ["$rev", 1]}}}],
        )
        for ids in linked.values()
        if ids["content"] and ids["venue"]
    ]
    await database.change("contents", changes)


async def mark_unavailable(database: Database, suspended: dict[tuple[str, str], datetime]) -> None:
    """Mark the account that last had each (platform, handle), if it was seen before the suspension."""
    times = {handle_key(*handle): at for handle, at in suspended.items()}
    if not times:
        return
    fields = {"platform": 1, "handle": 1}
    accounts = await database.find("accounts", {"handles": {"$in": list(times)}}, fields, sort=[("observed_at", 1)])
    latest = {handle_key(account["platform"], account["handle"]): account["_id"] for account in accounts}
    changes = [
        UpdateOne(
            {"_id": latest[key], "observed_at": {"$lt": at}, "unavailable": False},
            {"$set": {"unavailable": True, "unavailable_at": at}, "$inc": {"rev": 1}},
        )
        for key, at in times.items()
        if key in latest
    ]
    await database.change("accounts", changes)


def scan(
    database: Database, collection: str, fields: Iterable[str], query: Query | None = None
) -> AsyncIterator[list[Document]]:
    """Pages of some fields of one of the six collections."""
    return database.pages(collection, query or {}, dict.fromkeys(fields, 1), size=500)


async def missing_from(database: Database, collection: str, ids: Iterable[str]) -> set[str]:
    wanted = set(ids)
    return wanted - (await database.by_id(collection, wanted, {"_id": 1})).keys()


async def delete_links_of(database: Database, entries: Collection[tuple[str, str]], object_ids: Iterable[str]) -> None:
    """Those of these (address, URL) pairs to these objects."""
    ids = set(object_ids)
    dead = [
        link["_id"]
        for link in await read_links(database, {address for address, _ in entries})
        if (link["token_address"], link["entry_url"]) in entries and link["object_id"] in ids
    ]
    await replace_links(database, (), dead)
