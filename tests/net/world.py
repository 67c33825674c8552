"""A stand-in for the internet: a scripted loopback server that every dial reaches, whatever its address."""

import socket
from contextlib import suppress
from functools import partial

import attrs
import h11
import pytest
import trio

from socialrec.net import open_http
from socialrec.net.sockets import dial
from socialrec.net.transport import Transport

PUBLIC = "93.184.216.34"
ours_only = pytest.mark.parametrize("transport", [Transport], ids=["ours"])
"""For what the stock transport does not promise."""


def reply(body=b"", status=200, **headers):
    """The bytes of a reply. `content_type="a"` is the header `content-type: a`."""
    lines = [f"HTTP/1.1 {status} X", f"content-length: {len(body)}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + body


def redirect(location, status=302):
    return reply(b"moved", status, location=location)


def then_close(data):
    async def handle(stream):
        await stream.send_all(data)
        await stream.aclose()

    return handle


def endlessly(start, repeated, pause=0):
    async def handle(stream):
        await stream.send_all(start)
        while True:
            await stream.send_all(repeated)
            await trio.sleep(pause)

    return handle


async def never(stream):
    await trio.sleep_forever()


@attrs.frozen
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes


class World:
    def __init__(self, transport):
        self.transport = transport
        self.routes = {}
        """By path: the bytes to send, or an async function of the stream. Any other path gets `ok`."""
        self.names = {}
        """By name: its addresses, or the error to raise. Any other name has the address PUBLIC."""
        self.server_tls = None
        """What the server speaks to those who dial port 443."""
        self.resolved, self.dialled, self.seen, self.streams = [], [], [], []

    async def start(self, nursery):
        self.port = await self._listen(nursery, self._serve)
        self._tls_port = await self._listen(nursery, self._serve_tls)

    def open(self, gateway=None, **options):
        defaults = {"resolver": self.resolve, "dialler": self.dial, "transport": self.transport, "environ": {}}
        return open_http(gateway, **defaults | options)

    async def resolve(self, host):
        self.resolved.append(host)
        answer = self.names.get(host, [PUBLIC])
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def dial(self, address, port):
        self.dialled.append((address, port))
        return await dial("127.0.0.1", self._tls_port if port == 443 else self.port)

    async def _listen(self, nursery, handler):
        [listener] = await nursery.start(partial(trio.serve_tcp, handler, 0, host="127.0.0.1"))
        return listener.socket.getsockname()[1]

    async def _serve_tls(self, stream):
        if self.server_tls is not None:
            stream = trio.SSLStream(stream, self.server_tls, server_side=True, https_compatible=True)
        await self._serve(stream)

    async def _serve(self, stream):
        self.streams.append(stream)
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError, h11.RemoteProtocolError):
            while seen := await _read_request(stream):
                self.seen.append(seen)
                route = self.routes.get(seen.target.partition("?")[0], reply(b"ok"))
                await (route(stream) if callable(route) else stream.send_all(route))


async def _read_request(stream):
    parser, body = h11.Connection(h11.SERVER), b""
    while True:
        match parser.next_event():
            case h11.NEED_DATA:
                parser.receive_data(await stream.receive_some())
            case h11.Request() as request:
                headers = {name.decode(): value.decode() for name, value in request.headers}
                assert len(headers) == len(request.headers), "a header was sent twice"
            case h11.Data(data=data):
                body += data
            case h11.EndOfMessage():
                return Seen(request.method.decode(), request.target.decode(), headers, body)
            case h11.ConnectionClosed():
                return None


def no_such_name():
    return socket.gaierror(socket.EAI_NONAME, "Name or service not known")
