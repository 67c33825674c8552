"""IPFS content ids: finding one in a URL, and checking bytes against it."""

import base64
import hashlib
import re
from typing import NamedTuple

from socialrec import base58

_ID = rf"(?P<id>Qm[{base58.DIGITS}]{{44}}|baf[a-z2-7]{{49,110}})"
_PATH = r"(?P<path>/[^?#\s]*)?(?:[?#]|$)"
_SPELLINGS = (
    re.compile(rf"(?:ipfs://(?:ipfs/)?|https?://[^/]+/ipfs/|/?ipfs/)?{_ID}{_PATH}"),
    re.compile(rf"https?://{_ID}\.ipfs\.[^/?#]+{_PATH}"),
)
_SHA256 = b"\x12\x20"
_RAW, _UNIXFS = b"\x01\x55", b"\x01\x70"


class Content(NamedTuple):
    id: str
    path: str = ""

    @classmethod
    def at(cls, uri: str) -> Content | None:
        found = next(filter(None, (spelling.match(uri) for spelling in _SPELLINGS)), None)
        return cls(found["id"], (found["path"] or "").rstrip("/")) if found else None

    def fits(self, body: bytes) -> bool:
        """For a file of one block. A path in a folder cannot be checked, nor an id of another kind, and these fit."""
        if self.id.startswith("Qm"):
            named = _UNIXFS + base58.decode(self.id)
        else:
            digits = self.id[1:].upper()
            named = base64.b32decode(digits[:56].ljust(56, "A")) + base64.b32decode(digits[56:64].ljust(8, "A"))[:1]
        kind, hashing, digest = named[:2], named[2:4], named[4:]
        if self.path or hashing != _SHA256 or kind not in (_RAW, _UNIXFS):
            return True
        return hashlib.sha256(body if kind == _RAW else _as_unixfs(body)).digest() == digest


def _as_unixfs(body: bytes) -> bytes:
    length = _varint(len(body))
    file = b"\x08\x02\x12" + length + body + b"\x18" + length
    return b"\x0a" + _varint(len(file)) + file


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
