"""httpcore, the transport that httpx ships, behind the same address guard. Ours must pass what it passes."""

import ssl
from contextlib import contextmanager

import httpcore
import httpx
import trio
from httpcore._backends.trio import TrioStream

from socialrec.net import MAX_CONNECTIONS, BadCertificate, BrokenReply, TooLarge, Unreachable
from socialrec.net.pool import IDLE_SECONDS


class _GuardedBackend(httpcore.AsyncNetworkBackend):
    def __init__(self, network):
        self._network = network

    async def connect_tcp(self, host, port, **_):
        sock = await self._network.connect(host, port)
        return TrioStream(trio.SocketStream(trio.socket.from_stdlib_socket(sock)))


class StockTransport(httpx.AsyncBaseTransport):
    def __init__(self, network):
        self._network = network
        self._pools = {}

    async def handle_async_request(self, request):
        async def trace(event, _):
            if event == "http11.send_request_headers.started":
                request.extensions["on_send"]()

        url = request.url
        if url.scheme not in self._pools:
            self._pools[url.scheme] = httpcore.AsyncConnectionPool(
                ssl_context=await self._network.tls_context() if url.scheme == "https" else None,
                max_connections=MAX_CONNECTIONS,
                keepalive_expiry=IDLE_SECONDS,
                network_backend=_GuardedBackend(self._network),
            )
        target = request.extensions["target"]
        with _translated():
            reply = await self._pools[url.scheme].handle_async_request(
                httpcore.Request(
                    request.method,
                    httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=target),
                    headers=request.headers.raw,
                    content=request.stream,
                    extensions={"trace": trace},
                )
            )
        return httpx.Response(reply.status, headers=reply.headers, stream=_Body(reply.stream))

    async def aclose(self):
        for pool in self._pools.values():
            await pool.aclose()


class _Body(httpx.AsyncByteStream):
    def __init__(self, stream):
        self._stream = stream
        self._chunks = aiter(stream)

    def __aiter__(self):
        return self

    async def __anext__(self):
        with _translated():
            return await anext(self._chunks)

    async def aclose(self):
        await self._chunks.aclose()
        await self._stream.aclose()


@contextmanager
def _translated():
    try:
        yield
    except httpcore.ConnectError as error:
        if isinstance(error.args[0].__cause__, ssl.SSLCertVerificationError):
            raise BadCertificate("bad_certificate") from error
        raise Unreachable("tls_failed") from error
    except (httpcore.NetworkError, httpcore.RemoteProtocolError) as error:
        if "too long" in str(error):
            raise TooLarge("headers_too_large") from error
        raise BrokenReply("bad_http") from error
