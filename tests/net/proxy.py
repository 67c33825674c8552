"""A loopback proxy of each kind. Every tunnel leads to the world's server, whatever address was asked for."""

import base64
from contextlib import suppress
from functools import partial
from ipaddress import ip_address

import trio

from socialrec.net.sockets import dial

ADDRESS = "10.0.0.8"
PORT = 3128


class FakeProxy:
    def __init__(self, world, scheme, tls):
        self.world, self.scheme, self.tls = world, scheme, tls
        self.url = f"{scheme}://proxy.example:{PORT}"
        self.credentials = None
        """`user:password`, if it wants them."""
        self.answer = None
        """Bytes to send, or an async function of the stream, in place of opening a tunnel."""
        self.asked, self.dialled = [], []
        world.names["proxy.example"] = [ADDRESS]

    async def start(self, nursery):
        [listener] = await nursery.start(partial(trio.serve_tcp, self._serve, 0, host="127.0.0.1"))
        self._port = listener.socket.getsockname()[1]

    async def dial(self, address, port):
        self.dialled.append((address, port))
        return await (dial("127.0.0.1", self._port) if port == PORT else self.world.dial(address, port))

    async def _serve(self, stream):
        if self.scheme == "https":
            stream = trio.SSLStream(stream, self.tls, server_side=True, https_compatible=True)
        with suppress(trio.BrokenResourceError, EOFError):
            asked, success = await (self._socks if self.scheme == "socks5" else self._http)(stream)
            self.asked.append(asked)
            if self.answer is not None:
                await (self.answer(stream) if callable(self.answer) else stream.send_all(self.answer))
                return
            onward = trio.SocketStream(trio.socket.from_stdlib_socket(await self.world.dial(*asked)))
            for byte in success:
                await stream.send_all(bytes([byte]))
            async with onward, trio.open_nursery() as nursery:
                nursery.start_soon(_relay, stream, onward, nursery)
                nursery.start_soon(_relay, onward, stream, nursery)

    async def _http(self, stream):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += await _read(stream, 1)
        if self.credentials and b"Proxy-Authorization: Basic %s\r\n" % base64.b64encode(self.credentials) not in head:
            await stream.send_all(b"HTTP/1.1 407 Who\r\ncontent-length: 3\r\n\r\nno!")
            raise EOFError
        method, authority = head.decode().split()[:2]
        assert method == "CONNECT"
        address, _, port = authority.rpartition(":")
        assert (":" in address) == address.startswith("[")
        return (address.strip("[]"), int(port)), b"HTTP/1.0 200 Connection established\r\n\r\n"

    async def _socks(self, stream):
        methods = await _read(stream, (await _read(stream, 2))[1])
        if self.credentials and 2 not in methods:
            await stream.send_all(b"\5\xff")
            raise EOFError
        await stream.send_all(b"\5\2" if self.credentials else b"\5\0")
        if self.credentials:
            user = await _read(stream, (await _read(stream, 2))[1])
            password = await _read(stream, (await _read(stream, 1))[0])
            if b"%s:%s" % (user, password) != self.credentials:
                await stream.send_all(b"\1\1")
                raise EOFError
            await stream.send_all(b"\1\0")
        size = {1: 4, 4: 16}[(await _read(stream, 4))[3]]
        asked = str(ip_address(await _read(stream, size))), int.from_bytes(await _read(stream, 2))
        return asked, b"\5\0\0" + (b"\1" if size == 4 else b"\4") + bytes(size + 2)


async def _read(stream, size):
    data = b""
    while len(data) < size:
        if not (more := await stream.receive_some(size - len(data))):
            raise EOFError
        data += more
    return data


async def _relay(source, sink, nursery):
    with suppress(trio.BrokenResourceError):
        async for data in source:
            await sink.send_all(data)
    nursery.cancel_scope.cancel()
