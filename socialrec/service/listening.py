"""The listening socket, and the HTTP server on it."""

import logging
import os
import socket

import hypercorn.trio
import trio
from starlette.applications import Starlette

from actors import supervise
from socialrec.errors import ServiceError, SettingsError
from socialrec.service.access import is_loopback
from socialrec.settings import Settings

log = logging.getLogger(__name__)

GRACE_SECONDS = 2
"""How long a stop waits for the requests in hand."""


def listen(settings: Settings) -> socket.socket:
    host, port = settings.http_host.strip("[]"), settings.http_port
    if not is_loopback(host) and not settings.api_token:
        raise SettingsError(
            f"listening on {host!r} opens the data to other machines; set SOCIALREC_API_TOKEN"
        )
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise ServiceError(
            f"cannot listen on {host}, port {port}: {cause}. See --host and --port."
        ) from error


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


async def serve_http(app: Starlette, listener: socket.socket) -> None:
    """Until cancelled. Hypercorn can die of one odd request, and is then started again on the same socket."""
    stop = trio.Event()

    async def serve() -> None:
        config = hypercorn.Config()
        config.bind = [f"fd://{os.dup(listener.fileno())}"]
        config.errorlog = _ErrorsOnly()
        config.graceful_timeout = GRACE_SECONDS
        config.include_server_header = False
        with trio.CancelScope(shield=True):
            await hypercorn.trio.serve(app, config, shutdown_trigger=stop.wait)  # type: ignore[arg-type]

    def report(error: Exception, _: float) -> None:
        # Its message could quote the request, token and all.
        log.warning("The HTTP server failed on a request (%s), and starts again.", type(error).__name__)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(
            lambda: supervise(
                serve, restart_on=(Exception,), report=report, first_wait=0.05, longest_wait=0.5
            )
        )
        try:
            await trio.sleep_forever()
        finally:
            stop.set()


class _ErrorsOnly(logging.Logger):
    """Passes hypercorn's warnings and errors to our log, and drops its banner."""

    def __init__(self) -> None:
        super().__init__(log.name, logging.WARNING)
        self.parent = log
