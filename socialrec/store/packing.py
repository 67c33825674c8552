"""Makes the documents of a reply: its envelope, and its bodies, compressed, under their SHA-256."""

import hashlib
from compression import zstd
from datetime import UTC, datetime, timedelta

import attrs
from cachetools import FIFOCache

from socialrec.model import Document, Reply

_PIECE_BYTES = 8 * 2**20  # A document holds 16 MB at most, and some bodies do not compress.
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
