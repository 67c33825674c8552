"""The `replies` collection, and `bodies`, which has each distinct body once, compressed, under its SHA-256."""

import hashlib
from collections.abc import AsyncIterator, Iterable, Sequence
from compression import zstd
from datetime import UTC, datetime, timedelta

import attrs
from cachetools import FIFOCache
from pymongo import ReplaceOne, UpdateOne

from actors import together
from socialrec.model import Document, Exchange, Reply, Target
from socialrec.model.replies import first_reply_id
from socialrec.store.database import Database

_PIECE_BYTES = 8 * 2**20  # A document holds 16 MB at most, and some bodies do not compress.
_PAGE = 200
_SERVES_FOR = timedelta(seconds=1)
"""A free body that comes again this soon, such as an empty search, is not sent again."""
_REMEMBERED = 2000
_NEVER = datetime.min.replace(tzinfo=UTC)


@attrs.frozen
class Packed:
    """A reply as it is stored."""

    reply: Document
    bodies: list[Document]

    @property
    def size(self) -> int:
        return sum(len(body["zstd"]) for body in self.bodies)


@attrs.frozen
class Bought:
    """The latest reply that was paid for and names a target."""

    id: str
    provider: str
    at: datetime


class Packer:
    """Making a compressor takes longer than most bodies do, so one is kept."""

    def __init__(self) -> None:
        self._compressor = zstd.ZstdCompressor(level=1)
        self._packed_until = FIFOCache[bytes, datetime](_REMEMBERED)

    def pack(self, reply: Reply) -> Packed:
        bodies, exchanges = [], []
        for exchange in reply.exchanges:
            digests = []
            for start in range(0, len(exchange.body), _PIECE_BYTES):
                piece = exchange.body[start : start + _PIECE_BYTES]
                digests.append(hashlib.sha256(piece).digest())
                if reply.paid or reply.at > self._packed_until.get(digests[-1], _NEVER):
                    data = self._compressor.compress(piece, zstd.ZstdCompressor.FLUSH_FRAME)
                    until = self._packed_until[digests[-1]] = reply.at + _SERVES_FOR
                    bodies.append({"_id": digests[-1], "zstd": data, "last_at": until, "paid": reply.paid})
            stored = {"url": exchange.url, "status": exchange.status, "headers": exchange.headers, "at": exchange.at}
            rare = {
                "method": exchange.method != "GET" and exchange.method,
                "body": digests,
                "truncated": exchange.truncated,
                "followed": exchange.followed,
            }
            exchanges.append(stored | {name: value for name, value in rare.items() if value})
        document: Document = {
            "_id": reply.id,
            "provider": reply.provider,
            "kind": reply.kind,
            "targets": [(target.id, target.url) for target in reply.targets],
            "exchanges": exchanges,
        }
        if reply.note:
            document["note"] = reply.note
        if reply.seen_by:
            document["seen_by"] = reply.seen_by
        if reply.paid:
            is_answer = reply.exchanges[-1].status < 300
            document["paid_for"] = [target.id for target in reply.targets] if is_answer else []
        return Packed(document, bodies)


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
    return await _unpacked(database, [found[id] for id in sorted(found)])


async def replies_after(database: Database, after: str) -> AsyncIterator[list[Reply]]:
    """Pages of all replies, oldest first."""
    while page := await database.find("replies", {"_id": {"$gt": after}}, sort=[("_id", 1)], limit=_PAGE):
        after = page[-1]["_id"]
        if replies := await _unpacked(database, page):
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


async def _unpacked(database: Database, documents: list[Document]) -> list[Reply]:
    """One that a kill left without its body is as good as never stored."""
    digests = [[digest for each in reply["exchanges"] for digest in each.get("body", ())] for reply in documents]
    bodies = await database.by_id("bodies", {digest for own in digests for digest in own})
    return [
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
    ]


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
