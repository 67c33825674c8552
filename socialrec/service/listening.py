"""The listening socket, and the HTTP server on it."""

import logging
import socket

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from starlette.applications import Starlette

from actors import plain_errors
from socialrec.errors import ServiceError, SettingsError
from socialrec.service.access import is_loopback
from socialrec.settings import Settings

log = logging.getLogger(__name__)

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


async def serve_http(app: Starlette, listener: socket.socket) -> None:
    """Until cancelled. It accepts by itself, since in hypercorn's own loop one odd request ends every connection."""
    config, context = Config(), WorkerContext(max_requests=None)
    config.errorlog, config.include_server_header = log, False
    wrapped = ASGIWrapper(app)  # type: ignore[arg-type]
    open_connections: set[trio.CancelScope] = set()

    async def handle(stream: trio.SocketStream) -> None:
        open_connections.add(scope := trio.CancelScope(shield=not context.terminated.is_set()))
        try:
            with scope, plain_errors():
                await TCPServer(wrapped, config, context, ConnectionState({}), stream)  # type: ignore[arg-type]
        except Exception as error:
            # Its message could quote the request, token and all.
            log.warning("Dropped an HTTP request that could not be read (%s).", type(error).__name__)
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
