"""The socket of one connection, which sees each frame before the client library does."""

import asyncio
import struct
from collections.abc import Callable
from typing import Any

from aiormq.connection import TCPTransportFactory, TLSTransportFactory, TransportFactory

from socialrec.broker import frames

OnAlarm = Callable[[str | None], None]
"""Told the broker's reason when it stops reading from the connection, and None when it goes on."""

_START = struct.Struct(">BHI")
_BLOCKED, _UNBLOCKED = (struct.pack(">HH", 10, method) for method in (60, 61))


class Transport(TransportFactory):
    """The library takes one for each connection, so the host's own use of that library is untouched."""

    _writer: asyncio.StreamWriter

    def __init__(self, on_alarm: OnAlarm) -> None:
        self._on_alarm = on_alarm

    async def create(self, url: Any, **kwargs: Any) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        plain = TLSTransportFactory() if url.scheme == "amqps" else TCPTransportFactory()
        reader, self._writer = await plain.create(url, **kwargs)
        return _Reader(reader, self._on_alarm), self._writer

    def abort(self) -> None:
        self._writer.transport.abort()


class _Reader(asyncio.StreamReader):
    def __init__(self, source: asyncio.StreamReader, on_alarm: OnAlarm) -> None:
        super().__init__()
        self._source = source
        self._on_alarm = on_alarm
        self._unread = 0
        self._is_returned = False

    def at_eof(self) -> bool:
        return not self._unread and self._source.at_eof()

    async def readexactly(self, n: int) -> bytes:
        while self._unread < n:
            frame = await self._next_frame()
            self.feed_data(frame)
            self._unread += len(frame)
        self._unread -= n
        return await super().readexactly(n)

    async def _next_frame(self) -> bytes:
        kind, channel, size = _START.unpack(await self._source.readexactly(_START.size))
        rest = await self._source.readexactly(size + 1)
        payload, end = rest[:-1], rest[-1:]
        if kind == frames.METHOD:
            self._notice(payload)
            payload = frames.without_route(payload)
        elif kind == frames.HEADER and not self._is_returned:  # That one is ours, and is matched by its id.
            payload = frames.with_own_headers_only(payload)
        return _START.pack(kind, channel, len(payload)) + payload + end

    def _notice(self, method: bytes) -> None:
        self._is_returned = frames.is_return(method)
        if method.startswith(_BLOCKED):
            self._on_alarm(method[len(_BLOCKED) + 1 :].decode(errors="replace") or "an alarm")
        elif method.startswith(_UNBLOCKED):
            self._on_alarm(None)
