"""The bytes of a file that is told by its first few, and of one that is compressed with gzip."""

import gzip
import io
import zlib
from collections.abc import Callable
from typing import Any, BinaryIO

_SIGNATURE = 8


class Peeked(io.RawIOBase):
    """A stream whose `start` is known and still to be read, which a pipe cannot offer by itself."""

    def __init__(self, stream: BinaryIO) -> None:
        # A buffered `read` would wait for a pipe to fill it.
        self._read: Callable[[int], bytes] = getattr(stream, "read1", stream.read)
        self.start = b""
        while len(self.start) < _SIGNATURE and (data := self._read(_SIGNATURE - len(self.start))):
            self.start += data
        self._unread = self.start

    def read(self, size: int = -1) -> bytes:
        if not self._unread:
            return self._read(size)
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Unpacked:
    def __init__(self, stream: Peeked) -> None:
        self._file = gzip.GzipFile(fileobj=io.BufferedReader(stream), mode="rb")  # It cannot take short reads.

    def read(self, size: int) -> bytes:
        try:
            return self._file.read1(size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise Damaged(f"the gzip file is damaged or cut short ({error})") from None


class Damaged(Exception):
    """No InputError, which a reader would take for the fault of one row."""
