"""CPU per request of the HTTP layer, on our transport and on httpcore.

    python -m bench.transport

The server is another process on loopback, so only the client's CPU is counted. httpcore's pool slows down
with each connection in it, so it is also measured at its best: one pool for each task.
"""

import argparse
import asyncio
import multiprocessing
import socket
import ssl
import statistics
import time
from contextlib import AsyncExitStack

import trio
import trustme
import uvloop

from socialrec.net import open_http
from socialrec.net.sockets import dial
from socialrec.net.transport import Transport
from tests.net.stock import StockTransport
from tests.net.world import PUBLIC, reply

BODY = b"x" * 4000
REPLY = reply(
    BODY,
    content_type="application/json; charset=utf-8",
    date="Sun, 06 Nov 1994 08:49:37 GMT",
    server="bench",
    cache_control="no-store",
    x_ratelimit_remaining="100",
)
CLIENTS = {
    "ours, shared": (Transport, True),
    "httpcore, a pool per task": (StockTransport, False),
    "httpcore, shared": (StockTransport, True),
}


class Answerer(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        if data.endswith(b"\r\n\r\n"):
            self.transport.write(REPLY)


def serve(listener, tls):
    async def run():
        server = await asyncio.get_running_loop().create_server(Answerer, sock=listener, ssl=tls, backlog=1024)
        await server.serve_forever()

    uvloop.run(run())


async def measure(scheme, port, tls, transport, is_shared, tasks, requests):
    """Microseconds of CPU for each request, once the connections are open."""

    async def resolver(host):
        return [PUBLIC]

    async def dialler(*_):
        return await dial("127.0.0.1", port)

    async def work(http, count):
        for number in range(count):
            url = f"{scheme}://api.example/v1/things?id={number}"
            assert (await http.get(url, secrets={"x-api-key": "key"}, seconds=300)).body == BODY

    each = max(1, requests // tasks)
    async with AsyncExitStack() as stack:
        clients = [
            await stack.enter_async_context(
                open_http(None, resolver=resolver, dialler=dialler, tls=tls, transport=transport)
            )
            for _ in range(1 if is_shared else tasks)
        ]
        for count in (1, each):
            began = time.process_time()
            async with trio.open_nursery() as nursery:
                for task in range(tasks):
                    nursery.start_soon(work, clients[task % len(clients)], count)
        return (time.process_time() - began) / (each * tasks) * 1e6


def compare(scheme, options):
    server_tls = client_tls = None
    if scheme == "https":
        authority = trustme.CA()
        server_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        client_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.issue_cert("api.example").configure_cert(server_tls)
        authority.configure_trust(client_tls)
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        server = multiprocessing.get_context("fork").Process(target=serve, args=(listener, server_tls))
        server.start()
        try:
            for name, client in CLIENTS.items():
                setup = (scheme, listener.getsockname()[1], client_tls, *client)
                medians = [
                    statistics.median(trio.run(measure, *setup, tasks, options.requests) for _ in range(options.runs))
                    for tasks in options.tasks
                ]
                print(f"{scheme:<6}{name:<28}", *(f"{median:>10.0f}" for median in medians), flush=True)
        finally:
            server.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--requests", type=int, default=2048, help="in each run")
    parser.add_argument("--runs", type=int, default=3, help="the median is shown")
    parser.add_argument("--tasks", type=int, nargs="+", default=[1, 16, 256])
    options = parser.parse_args()
    print(f"{'µs of CPU a request, by tasks':<34}", *(f"{tasks:>10}" for tasks in options.tasks))
    for scheme in ("http", "https"):
        compare(scheme, options)


if __name__ == "__main__":
    main()
