"""The compressions that browsers read, each able to stop at a limit."""

import zlib
from collections.abc import Callable
from compression import zstd
from functools import partial
from typing import Protocol

import brotli

from socialrec.net.errors import BrokenReply

ERRORS = (zlib.error, brotli.error, zstd.ZstdError)
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_RAW = -zlib.MAX_WBITS
_ZSTD_WINDOW_BITS = 23  # 8 MiB, the most that RFC 9659 lets a server ask for.
_MAX_ZSTD_FRAMES = 1000  # Each costs a new decoder, and an empty one is nine bytes.


class Inflater(Protocol):
    @property
    def is_whole(self) -> bool:
        """Whether the body may end here."""

    @property
    def is_over(self) -> bool:
        """Whether nothing more can belong to the body."""

    def inflate(self, data: bytes, limit: int) -> bytes:
        """All that `data` holds, unless that is `limit` bytes or more. After that it must not be called again."""


class _Zlib:
    def __init__(self, bits: int | None) -> None:
        """With no `bits`, the first two bytes decide: servers send `deflate` with and without its wrapper."""
        self._decoder = None if bits is None else zlib.decompressobj(bits)
        self._start = b""
        self.is_whole = self.is_over = False

    def inflate(self, data: bytes, limit: int) -> bytes:
        if self._decoder is None:
            data = self._start + data
            if len(data) < 2:
                self._start = data
                return b""
            self._decoder = zlib.decompressobj(_GZIP_OR_ZLIB if _has_wrapper(data) else _RAW)
        inflated = self._decoder.decompress(data, limit)
        self.is_whole = self.is_over = self._decoder.eof
        return inflated


def _has_wrapper(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b") or (data[0] & 0x8F == 8 and int.from_bytes(data[:2]) % 31 == 0)


class _Brotli:
    def __init__(self) -> None:
        self._decoder = brotli.Decompressor()
        self.is_whole = self.is_over = False

    def inflate(self, data: bytes, limit: int) -> bytes:
        inflated = bytearray()
        # The decoder can hold output back though the limit is not reached.
        while len(inflated) < limit and (
            part := self._decoder.process(data, output_buffer_limit=limit - len(inflated))
        ):
            inflated += part
            data = b""
        self.is_whole = self.is_over = self._decoder.is_finished()
        return bytes(inflated)


class _Zstd:
    is_over = False  # Another frame can always follow.

    def __init__(self) -> None:
        self._frames = 0
        self.is_whole = True

    def inflate(self, data: bytes, limit: int) -> bytes:
        inflated = bytearray()
        while data and len(inflated) < limit:
            if self.is_whole:
                self._begin_frame()
            inflated += self._decoder.decompress(data, limit - len(inflated))
            self.is_whole = self._decoder.eof
            data = self._decoder.unused_data
        return bytes(inflated)

    def _begin_frame(self) -> None:
        self._frames += 1
        if self._frames > _MAX_ZSTD_FRAMES:
            raise BrokenReply("bad_compression")
        self._decoder = zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS})


INFLATERS: dict[str, Callable[[], Inflater]] = {
    "gzip": partial(_Zlib, _GZIP_OR_ZLIB),
    "x-gzip": partial(_Zlib, _GZIP_OR_ZLIB),
    "deflate": partial(_Zlib, None),
    "br": _Brotli,
    "zstd": _Zstd,
}
