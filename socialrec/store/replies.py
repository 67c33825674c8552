"""The `replies` collection, and `bodies`, which has each distinct body once, compressed, under its SHA-256."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from compression import zstd
from datetime import datetime

import attrs
from pymongo import ReplaceOne, UpdateOne

from actors import together
from socialrec.model import Document, Exchange, Reply, Target
from socialrec.model.replies import first_reply_id
from socialrec.store.database import Database
from socialrec.store.packing import Packed

_PAGE, _PAGE_BYTES = 100, 8 * 2**20


@attrs.frozen
class Bought:
    """The latest reply that was paid for and names a target."""

    id: str
    provider: str
    at: datetime


async def write_replies(database: Database, packed: Sequence[Packed]) -> None:
    """A call that was stored midway comes again with its further exchanges."""
    replies = list({each.reply["_id"]: each.reply for each in packed}.values())
    bodies = [body for each in packed for body in each.bodies]

    async def write_envelopes() -> None:
        again = [replies[position] for position in await database.insert("replies", replies)]
        await database.change("replies", [ReplaceOne({"_id": reply["_id"]}, reply) for reply in again])

    async def write_bodies() -> None:
        # A body says who last used it, so that pruning needs no search and cannot race with us.
        changes = [
            UpdateOne(
                {"_id": body["_id"]},
                {"$max": {"last_at": body["last_at"], "paid": body["paid"]}, "$setOnInsert": {"zstd": body["zstd"]}},
                upsert=True,
            )
            for body in map(bodies.__getitem__, await database.insert("bodies", bodies))
        ]
        await database.change("bodies", changes)

    await together(write_envelopes, write_bodies)


async def read_replies(database: Database, ids: Iterable[str]) -> list[Reply]:
    """Those that are stored, oldest first."""
    found = await database.by_id("replies", ids)
    return list(await _unpacked(database, [found[id] for id in sorted(found)]))


async def replies_after(database: Database, after: str) -> AsyncIterator[list[Reply]]:
    """Pages of all replies, oldest first."""
    while page := await database.find("replies", {"_id": {"$gt": after}}, sort=[("_id", 1)], limit=_PAGE):
        after = page[-1]["_id"]
        replies, size = list[Reply](), 0
        for reply in await _unpacked(database, page):
            if size > _PAGE_BYTES:
                yield replies
                replies, size = [], 0
            replies.append(reply)
            size += sum(len(each.body) for each in reply.exchanges)
        if replies:
            yield replies


async def last_bought(database: Database, target_ids: Sequence[str]) -> dict[str, Bought]:
    if not target_ids:
        return {}
    fields = {"provider": 1, "paid_for": 1, "exchanges.at": 1, "seen_by": 1}
    found = await database.find("replies", {"paid_for": {"$in": target_ids}}, fields)
    return {
        id: Bought(reply["_id"], reply["provider"], reply.get("seen_by") or reply["exchanges"][-1]["at"])
        for reply in sorted(found, key=lambda reply: reply["exchanges"][-1]["at"])
        for id in reply["paid_for"]
    }


async def prune_replies(database: Database, before: datetime) -> tuple[int, int]:
    """Drop the free replies from before then, and the bodies that no other has. Gives both counts."""
    old = {
        "_id": {"$lt": first_reply_id(before)},
        "exchanges.at": {"$not": {"$gte": before}},
        "paid_for": {"$exists": False},
    }
    unused = {"last_at": {"$lt": before}, "paid": False}
    return await database.delete("replies", old), await database.delete("bodies", unused)


async def _unpacked(database: Database, documents: list[Document]) -> Iterator[Reply]:
    """Each is inflated only when its turn comes. One that a kill left without its body is as good as never stored."""
    digests = [[digest for each in reply["exchanges"] for digest in each.get("body", ())] for reply in documents]
    bodies = await database.by_id("bodies", {digest for own in digests for digest in own})
    return (
        Reply(
            id=reply["_id"],
            provider=reply["provider"],
            kind=reply["kind"],
            targets=tuple([Target.of(*target) for target in reply["targets"]]),
            exchanges=tuple([_exchange(each, bodies) for each in reply["exchanges"]]),
            paid="paid_for" in reply,
            note=reply.get("note"),
            seen_by=reply.get("seen_by"),
        )
        for reply, own in zip(documents, digests, strict=True)
        if all(digest in bodies for digest in own)
    )


def _exchange(stored: Document, bodies: dict[bytes, Document]) -> Exchange:
    return Exchange(
        stored.get("method", "GET"),
        stored["url"],
        stored["status"],
        stored["headers"],
        b"".join([zstd.decompress(bodies[digest]["zstd"]) for digest in stored.get("body", ())]),
        stored["at"],
        stored.get("truncated", False),
        stored.get("followed", False),
    )
