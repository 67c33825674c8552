"""An HTTP/1.1 transport for httpx, over httptools. bench/transport.py measures it beside httpcore.

`Http` gives a transport the origin as the request's URL, and these extensions:

- `target`: the path and query, as in httpcore.
- `on_send`: to be called before the first byte leaves.
- `deadline`: a `Deadline`, to be paused while the request waits for a connection.
- `repeatable`: whether sending the request twice would do no harm.

A transport fails with a `NetError`.
"""

from typing import Self

import httpx
import trio

from socialrec.net.deadline import Deadline
from socialrec.net.descriptors import connections_allowed, overdue_allowed
from socialrec.net.errors import BrokenReply, LocalFailure
from socialrec.net.network import Network
from socialrec.net.pool import Connection, Pool, Server
from socialrec.net.sockets import receive, send_all

_SECONDS_FOR_A_DESCRIPTOR = 30
_SECONDS_BETWEEN_TRIES = 0.2


class Transport(httpx.AsyncBaseTransport):
    def __init__(self, network: Network, max_connections: int | None = None) -> None:
        self._network = network
        self._pool = Pool(max_connections or connections_allowed() + overdue_allowed())

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        server = (request.url.scheme, request.url.raw_host, request.url.port)
        deadline = request.extensions["deadline"]
        await self._pool.enter(deadline)
        connection = None
        try:
            connection = self._pool.take(server)
            if connection is not None and not await _ask_again(connection, request):
                connection.close()
                connection = None
            if connection is None:
                connection = await self._connect_patiently(server, deadline)
                await _ask(connection, request)
        except BaseException:
            self._pool.leave(connection)
            raise
        reply = connection.reply
        return httpx.Response(reply.status, headers=reply.headers, stream=_Body(connection, self._pool))

    async def aclose(self) -> None:
        self._pool.close()

    async def _connect_patiently(self, server: Server, deadline: Deadline) -> Connection:
        """The pool fits the file limit, but the rest of the process, or of the system, can take more than its share."""
        last_try = trio.current_time() + _SECONDS_FOR_A_DESCRIPTOR
        while True:
            began = trio.current_time()
            try:
                return await self._connect(server, deadline)
            except LocalFailure as error:
                if error.reason != "no_descriptors" or began >= last_try:
                    raise
            self._pool.close_idle()
            with deadline.paused(since=began):
                await trio.sleep(_SECONDS_BETWEEN_TRIES)

    async def _connect(self, server: Server, deadline: Deadline) -> Connection:
        scheme, host, port = server
        if scheme == "https":
            return Connection(server, await self._network.connect_tls(host.decode(), port or 443, deadline))
        return Connection(server, await self._network.connect(host.decode(), port or 80, deadline, scheme="http"))


async def _ask_again(connection: Connection, request: httpx.Request) -> bool:
    """Asks on a used connection. False means that the request should go out on a new one."""
    try:
        await _ask(connection, request)
    except BrokenReply:
        # The server may have hung up just before the request came, or just after it did the work.
        if connection.reply.has_begun or not request.extensions["repeatable"]:
            raise
        return False
    return True


async def _ask(connection: Connection, request: httpx.Request) -> None:
    """Sends the request and reads the headers of its reply."""
    lines = [b"%s %s HTTP/1.1" % (request.method.encode(), request.extensions["target"])]
    lines += map(b": ".join, request.headers.raw)
    lines += b"", request.read()
    connection.reply.expect(headers_only=request.method == "HEAD")
    await trio.lowlevel.checkpoint_if_cancelled()
    request.extensions["on_send"]()
    try:
        await send_all(connection.sock, b"\r\n".join(lines))
    except OSError as error:
        raise BrokenReply("connection_lost") from error
    while not connection.reply.status:
        await _read_more(connection)


async def _read_more(connection: Connection) -> None:
    try:
        connection.reply.feed(await receive(connection.sock))
    except OSError as error:
        raise BrokenReply("connection_lost") from error


class _Body(httpx.AsyncByteStream):
    def __init__(self, connection: Connection, pool: Pool) -> None:
        self._connection = connection
        self._pool = pool

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        reply = self._connection.reply
        while not reply.body:
            if reply.is_complete:
                raise StopAsyncIteration
            await _read_more(self._connection)
        data = b"".join(reply.body)
        reply.body.clear()
        return data

    async def aclose(self) -> None:
        self._pool.leave(self._connection)
