"""The websocket on which a node sends the logs of pump.fun's creations."""

import json
import logging
from collections.abc import Callable
from urllib.parse import urlsplit, urlunsplit

import trio
lazy from websockets.exceptions import WebSocketException
lazy from websockets.trio.client import connect

from actors import plain_errors
from socialrec.errors import UpstreamError
from socialrec.net.origins import is_on_this_machine, parse_gateway
from socialrec.platforms.replies import dig
from socialrec.settings import Settings
from socialrec.sources.chain.keys import PUMP_AUTHORITY

_SUBSCRIBE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "logsSubscribe",
    "params": [{"mentions": [PUMP_AUTHORITY]}, {"commitment": "confirmed"}],
}
_SILENT_SECONDS = 60
_QUIET = logging.Logger("websockets", logging.CRITICAL)
"""The library would log the URL, which can hold a key."""


def stream_url(settings: Settings) -> str:
    return settings.solana_ws_url or "ws" + settings.solana_rpc_url.removeprefix("http")


async def listen(
    settings: Settings, on_subscribed: Callable[[], None], on_frame: Callable[[bytes, object], None]
) -> None:
    """Until the connection fails or falls silent, which is an UpstreamError. A frame comes as sent and as parsed."""
    try:
        with plain_errors(), trio.fail_after(settings.request_seconds) as silence:
            url, stream = stream_url(settings), None
            if settings.gateway and not is_on_this_machine(url):
                gateway = parse_gateway(settings.gateway)
                url = urlunsplit(urlsplit(url)._replace(scheme="ws"))
                stream = await trio.open_tcp_stream(gateway.host, gateway.port or 80)
            async with connect(url, stream=stream, logger=_QUIET, close_timeout=1) as socket:
                await socket.send(json.dumps(_SUBSCRIBE))
                if dig(json.loads(await socket.recv()), "result") is None:
                    raise UpstreamError("the subscription was refused")
                on_subscribed()
                while True:
                    silence.relative_deadline = _SILENT_SECONDS
                    frame = await socket.recv(decode=False)
                    on_frame(frame, json.loads(frame))
    except trio.TooSlowError:
        raise UpstreamError("it has fallen silent") from None
    except (WebSocketException, OSError, ValueError, RecursionError, ImportError, trio.BrokenResourceError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise UpstreamError(f"HTTP {status}" if status else type(error).__name__) from None
