"""The sandbox's HTTP server: `python -m socialrec.sandbox.server [--port N]` prints its URL and serves.

Benchmarks share two cores with it, so it is a bare protocol on uvloop, with no task for a ready reply.
"""

import argparse
import asyncio
import gc
import os
import resource
import sys
import time
import traceback
from contextlib import suppress
from typing import cast

import httptools
import uvloop

from socialrec.sandbox.codec import CONTROL_HOST
from socialrec.sandbox.commands import Commands
from socialrec.sandbox.provider import phrase
from socialrec.sandbox.stage import Outcome
from socialrec.sandbox.subscription import Subscription
from socialrec.sandbox.wire import Reply, Request, text_reply


class Connection(asyncio.Protocol):
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._parser = httptools.HttpRequestParser(self)
        self._last_delayed: asyncio.Task[None] | None = None
        self._subscription: Subscription | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        del self._parser  # It refers back to us.
        if self._last_delayed:
            self._last_delayed.cancel()
        if self._subscription:
            self._subscription.close()

    def data_received(self, data: bytes) -> None:
        if self._subscription:
            self._subscription.receive(data)
            return
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade:
            pass  # It has been served like any request.
        except httptools.HttpParserError:
            self._send(text_reply("this is not plain HTTP/1.1", 400, "text/plain"), "GET", keep_alive=False)

    def on_message_begin(self) -> None:
        self._target = b""
        self._headers: dict[str, str] = {}
        self._body: list[bytes] = []

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.decode("latin-1").lower()] = value.decode("latin-1")

    def on_body(self, part: bytes) -> None:
        self._body.append(part)

    def on_message_complete(self) -> None:
        method, target = self._parser.get_method().decode(), self._target.decode("latin-1")
        host = self._headers.get("host", "").lower().removesuffix(":443").removesuffix(":80")
        path = target.partition("?")[0]
        self._request = Request(method, host, target, path, self._headers, b"".join(self._body), time.time())
        outcome = self._serve(self._request)
        keep_alive = self._parser.should_keep_alive()
        earlier = self._last_delayed
        if isinstance(outcome, Reply) and (earlier is None or earlier.done()):
            self._send(outcome, method, keep_alive)
        else:
            self._last_delayed = asyncio.create_task(self._send_later(earlier, outcome, method, keep_alive))

    def _serve(self, request: Request) -> Outcome:
        commands = self._commands
        try:
            return commands.obey(request) if request.host == CONTROL_HOST else commands.stage.serve(request)
        except Exception as error:
            traceback.print_exc()
            return text_reply(f"the sandbox failed: {error!r}", 500, "text/plain")

    async def _send_later(
        self, earlier: asyncio.Task[None] | None, outcome: Outcome, method: str, keep_alive: bool
    ) -> None:
        if earlier:
            await earlier  # Replies to pipelined requests keep their order.
        if reply := outcome if isinstance(outcome, Reply) else await outcome():
            self._send(reply, method, keep_alive)
        else:
            self._transport.abort()

    def _send(self, reply: Reply, method: str, keep_alive: bool) -> None:
        if self._transport.is_closing():
            return
        if reply.status == 101:
            self._subscription = Subscription(self._commands.stage, self._transport, self._request)
            return
        head = (
            f"HTTP/1.1 {reply.status} {phrase(reply.status)}\r\n"
            f"Content-Type: {reply.content_type}\r\nContent-Length: {len(reply.body)}\r\n"
        )
        if reply.headers:
            head += "".join([f"{name}: {value}\r\n" for name, value in reply.headers.items()])
        head += "\r\n" if keep_alive else "Connection: close\r\n\r\n"
        self._transport.writelines((head.encode(errors="replace"), b"" if method == "HEAD" else reply.body))
        if not keep_alive:
            self._transport.close()


async def serve(port: int, tied: bool) -> None:
    loop = asyncio.get_running_loop()
    commands = Commands()
    try:
        server = await loop.create_server(lambda: Connection(commands), "127.0.0.1", port, backlog=8192)
    except (OSError, OverflowError) as error:
        sys.exit(f"the sandbox cannot listen on port {port}: {error}")
    if tied:
        # However the parent ends, the kernel closes its end of this pipe.
        loop.add_reader(sys.stdin.fileno(), os._exit, 0)
    gc.freeze()
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description="Plays every provider that socialrec calls, on loopback.")
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--tied", action="store_true", help="stop when the pipe on standard input closes")
    arguments = parser.parse_args()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS has a lower ceiling than it reports.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))
    with suppress(KeyboardInterrupt):
        uvloop.run(serve(arguments.port, arguments.tied))


if __name__ == "__main__":
    main()
