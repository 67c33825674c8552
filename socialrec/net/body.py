"""Reads a body up to a cap. httpx would inflate each chunk whole, which turns 61 kB into 63 MB."""

import zlib
from collections.abc import AsyncIterable

from socialrec.net.errors import BrokenReply, TooLarge

ACCEPT_ENCODING = b"gzip"
_INFLATABLE = frozenset({"gzip", "x-gzip", "deflate"})
_COMPRESSED = _INFLATABLE | {"br", "zstd", "compress"}
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


async def read_body(chunks: AsyncIterable[bytes], encoding: str, max_bytes: int, truncate: bool) -> tuple[bytes, bool]:
    """The body, and whether it was cut."""
    # As in browsers, a name that is no compression (sites send "utf-8" and "none") is ignored.
    layers = [name for name in encoding.lower().replace(",", " ").split() if name in _COMPRESSED]
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB) if layers else None
    body = bytearray()
    is_empty = True
    async for chunk in chunks:
        is_empty = False
        if inflater is None:
            body += chunk
        elif len(layers) > 1 or layers[0] not in _INFLATABLE:
            raise BrokenReply("unknown_encoding")
        elif inflater.eof:
            break  # zlib would hoard whatever follows the end.
        else:
            try:
                body += inflater.decompress(chunk, max_bytes + 1 - len(body))
            except zlib.error as error:
                raise BrokenReply("bad_compression") from error
        if len(body) > max_bytes:
            if not truncate:
                raise TooLarge("body_too_large")
            del body[max_bytes:]
            return bytes(body), True
    if inflater is not None and not inflater.eof and not is_empty:
        raise BrokenReply("cut_short")
    return bytes(body), False
