"""The listening socket, and the HTTP server on it."""

import logging
import math
import socket
import sys
from typing import Any

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.events import Closed
from hypercorn.logging import Logger
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect

from socialrec.errors import ServiceError, SettingsError
from socialrec.service.access import is_loopback
from socialrec.settings import Settings

log = logging.getLogger(__name__)

_IDLE_SECONDS = 10
_GRACE_SECONDS = 2
"""How long a stop waits for the requests in hand."""


def listen(settings: Settings) -> socket.socket:
    host, port = settings.http_host.strip("[]"), settings.http_port
    if not is_loopback(host) and not settings.api_token:
        raise SettingsError(f"listening on {host!r} opens the data to other machines; set SOCIALREC_API_TOKEN")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise ServiceError(f"cannot listen on {host}, port {port}: {cause}. See --host and --port.") from error


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class _Connection(TCPServer):
    """Hypercorn would wait for ever for the rest of a body, whether its sender has hung up or has been refused."""

    def __init__(self, app: Starlette, config: Config, context: WorkerContext, stream: trio.SocketStream) -> None:
        super().__init__(self._answer, config, context, {}, stream)  # type: ignore[arg-type]
        self._wrapped = ASGIWrapper(app)  # type: ignore[arg-type]
        self._patience, self._requests = trio.CancelScope(), 0

    async def run(self) -> None:
        with self._patience:
            await super().run()

    async def _read_data(self) -> None:
        await super()._read_data()
        await self.protocol.handle(Closed())

    async def _answer(self, *arguments: Any) -> None:
        self._requests += 1
        self._patience.deadline = math.inf
        try:
            await self._wrapped(*arguments)
        finally:
            self._requests -= 1
            if not self._requests:
                self._patience.relative_deadline = _IDLE_SECONDS


class _Log(Logger):
    async def exception(self, message: str, *args: Any, **kwargs: Any) -> None:
        error = sys.exception()
        if "ASGI" not in message:
            # The error's text could quote the request, token and all.
            log.warning("Dropped an HTTP request that could not be read.")
        elif not isinstance(error, ClientDisconnect):
            log.error("A bug in answering an HTTP request. Please report it.", exc_info=error)


async def serve_http(app: Starlette, listener: socket.socket) -> None:
    """Until cancelled, and then for the requests in hand."""
    config, context = Config(), WorkerContext(max_requests=None)
    config.errorlog, config.logger_class, config.include_server_header = log, _Log, False
    open_connections: set[trio.CancelScope] = set()

    async def handle(stream: trio.SocketStream) -> None:
        open_connections.add(scope := trio.CancelScope(shield=not context.terminated.is_set()))
        try:
            with scope:
                await _Connection(app, config, context, stream)
        finally:
            open_connections.remove(scope)

    async with trio.open_nursery() as nursery:
        try:
            accepting = trio.SocketListener(trio.socket.from_stdlib_socket(listener))
            await trio.serve_listeners(handle, [accepting], handler_nursery=nursery)
        finally:
            for scope in open_connections:
                scope.relative_deadline = _GRACE_SECONDS
            await context.terminated.set()  # Idle connections close at once.
