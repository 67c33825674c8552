"""The compressions that browsers read, each read a small part at a time."""

import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from functools import partial
from typing import Protocol

import brotli

from socialrec.net.errors import BrokenReply

ERRORS = (zlib.error, brotli.error, zstd.ZstdError)
_PART_BYTES = 32 * 1024
_BROTLI_INPUT_BYTES = 4096  # Its decoder inflates all that it is given into a window of its own.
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

    def inflate(self, data: bytes) -> Iterator[bytes]:
        """All that `data` holds, in parts that are inflated only when they are asked for."""


class _Zlib:
    def __init__(self, bits: int | None) -> None:
        """With no `bits`, the first two bytes decide: servers send `deflate` with and without its wrapper."""
        self._decoder = None if bits is None else zlib.decompressobj(bits)
        self._start = b""
        self.is_whole = self.is_over = False

    def inflate(self, data: bytes) -> Iterator[bytes]:
        if self._decoder is None:
            data = self._start + data
            if len(data) < 2:
                self._start = data
                return
            self._decoder = zlib.decompressobj(_GZIP_OR_ZLIB if _has_wrapper(data) else _RAW)
        while not self._decoder.eof and (part := self._decoder.decompress(data, _PART_BYTES)):
            data = self._decoder.unconsumed_tail
            yield part
        self.is_whole = self.is_over = self._decoder.eof


def _has_wrapper(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b") or (data[0] & 0x8F == 8 and int.from_bytes(data[:2]) % 31 == 0)


class _Brotli:
    def __init__(self) -> None:
        self._decoder = brotli.Decompressor()
        self.is_whole = self.is_over = False

    def inflate(self, data: bytes) -> Iterator[bytes]:
        for start in range(0, len(data), _BROTLI_INPUT_BYTES):
            given = data[start : start + _BROTLI_INPUT_BYTES]
            while not self.is_over and (part := self._decoder.process(given, output_buffer_limit=_PART_BYTES)):
                given = b""
                yield part
            self.is_whole = self.is_over = self._decoder.is_finished()


class _Zstd:
    is_over = False  # Another frame can always follow.

    def __init__(self) -> None:
        self._frames = 0
        self.is_whole = True

    def inflate(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self.is_whole:
                self._begin_frame()
            yield self._decoder.decompress(data, _PART_BYTES)
            while not (self._decoder.eof or self._decoder.needs_input):
                yield self._decoder.decompress(b"", _PART_BYTES)
            self.is_whole = self._decoder.eof
            data = self._decoder.unused_data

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
