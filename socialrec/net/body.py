"""Reads a body up to a cap. httpx would inflate each chunk whole, which turns 61 kB into 63 MB."""

from collections.abc import AsyncIterable, Awaitable, Callable

from socialrec.net.errors import BrokenReply, NoLastChunk, TooLarge
from socialrec.net.inflaters import ERRORS, INFLATERS

ACCEPT_ENCODING = b"gzip, deflate, br, zstd"
LARGE_BYTES = 64 * 1024
WhenLarge = Callable[[], Awaitable[None]]
_COMPRESSED = frozenset({*INFLATERS, "compress"})


async def read_body(
    chunks: AsyncIterable[bytes], encoding: str, max_bytes: int, truncate: bool, when_large: WhenLarge | None = None
) -> tuple[bytes, bool]:
    """The body, and whether it was cut."""
    # As in browsers, a name that is no compression (sites send "utf-8" and "none") is ignored.
    layers = [name for name in encoding.lower().replace(",", " ").split() if name in _COMPRESSED]
    inflater, size, allowed = None, 0, LARGE_BYTES
    body: list[bytes] = []
    try:
        async for chunk in chunks:
            if layers:
                if len(layers) > 1 or layers[0] not in INFLATERS:
                    raise BrokenReply("unknown_encoding")
                inflater = inflater or INFLATERS[layers[0]]()
                if inflater.is_over:
                    break  # zlib would hoard whatever follows the end.
            for part in inflater.inflate(chunk) if inflater else (chunk,):
                body.append(part)
                if (size := size + len(part)) > max_bytes:
                    if not truncate:
                        raise TooLarge("body_too_large")
                    body[-1] = part[: max_bytes - size]
                    return b"".join(body), True
                while when_large and size > allowed:
                    await when_large()
                    allowed += LARGE_BYTES
    except ERRORS as error:
        raise BrokenReply("bad_compression") from error
    except NoLastChunk:
        # Browsers show such a page. Only the end of a compressed stream proves that nothing is missing.
        if inflater is None or not inflater.is_over:
            if truncate and size:
                return b"".join(body), True
            raise BrokenReply("cut_short") from None
    if inflater is not None and not inflater.is_whole:
        raise BrokenReply("cut_short")
    return b"".join(body), False
