"""Writes objects, series and links. Each write can be replayed, and raced by another process, without harm."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial

from pymongo import ReplaceOne, UpdateMany, UpdateOne

from actors import together
from socialrec.model import Document, Placed
from socialrec.store.database import Database
from socialrec.store.merge import handle_key, merge_row, merge_series
from socialrec.store.schema import COLLECTION_OF
from socialrec.store.traits import link_traits

_Merge = Callable[[Document | None, Placed], Document]
_Observations = dict[str, list[Placed]]


async def write_objects(database: Database, rows: Iterable[Placed]) -> None:
    tables: dict[str, _Observations] = defaultdict(lambda: defaultdict(list))
    for placed in sorted(rows, key=lambda placed: placed.observed_at):
        row = placed.row
        seen = tables[COLLECTION_OF[row.type]][row.id]
        if seen and seen[-1].observed_at == placed.observed_at and seen[-1].row == row:
            continue
        seen.append(placed)
        if row.type == "content" and "metrics_latest" in row.fields:
            tables["metric_series"][row.id].append(placed)
    await together(
        *(
            partial(_merge_into, database, name, table, merge_series if name == "metric_series" else merge_row)
            for name, table in tables.items()
        )
    )


async def _merge_into(database: Database, collection: str, table: _Observations, merge: _Merge) -> None:
    """Read, merge, and write on condition that the row is as it was read; again for those that were not."""
    while table:
        stored = await database.by_id(collection, table)
        new: list[Document] = []
        changed: list[Document] = []
        for id, observations in table.items():
            document = before = stored.get(id)
            for placed in observations:
                document = merge(document, placed)
            if document and document is not before:
                document["rev"] = before["rev"] + 1 if before else 0
                (changed if before else new).append(document)
        lost = [new[position] for position in await database.insert(collection, new)]
        changes = [ReplaceOne({"_id": row["_id"], "rev": row["rev"] - 1}, row) for row in changed]
        if await database.change(collection, changes) < len(changes):
            lost += changed
        table = {row["_id"]: table[row["_id"]] for row in lost}


def link_documents(address: str, launched_at: datetime | None, url: str, rows: Sequence[Placed]) -> list[Document]:
    """One link for each object, at its smallest depth."""
    nearest: dict[str, Placed] = {}
    for placed in rows:
        if placed.row.id not in nearest or placed.depth < nearest[placed.row.id].depth:
            nearest[placed.row.id] = placed
    return [
        {
            "_id": hashlib.blake2b(f"{address} {url} {id}".encode(), digest_size=12).hexdigest(),
            "token_address": address,
            "entry_url": url,
            "object_type": placed.row.type,
            "object_id": id,
            "link_depth": placed.depth,
            "first_transfer_at": launched_at,
            **link_traits(placed, rows[0].row),
        }
        for id, placed in nearest.items()
    ]


async def read_links(database: Database, addresses: Iterable[str]) -> list[Document]:
    wanted = list(addresses)
    return await database.find("token_links", {"token_address": {"$in": wanted}}) if wanted else []


async def join_venues(database: Database, links: Iterable[Document]) -> None:
    """Set `venue_id` on each post whose venue the same token links."""
    linked: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for link in links:
        linked[link["token_address"]][link["object_type"]].append(link["object_id"])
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
