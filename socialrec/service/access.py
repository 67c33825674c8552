"""Who may use which route. It goes by method, so a route that is added later is guarded from the start."""

import base64
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from socialrec.service.replies import error_reply

OPEN_PATHS = frozenset({"/healthz", "/readyz", "/openapi.json"})

_PORT = re.compile(r":\d*$")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    def __init__(self, app: ASGIApp, *, token: str | None, on_loopback: bool) -> None:
        self._app = app
        self._token = token
        self._on_loopback = on_loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, only_reads = Headers(scope=scope), scope["method"] in ("GET", "HEAD")
        if only_reads and (scope["path"] in OPEN_PATHS or self._is_local(headers)):
            return None
        if not self._token:
            what = "a request that is not addressed to localhost" if only_reads else "a route that spends money"
            return error_reply(403, f"{what} needs a token, and this server has no SOCIALREC_API_TOKEN")
        if hmac.compare_digest(_offered(headers, only_reads), self._token.encode()):
            return None
        challenge = 'Basic realm="socialrec", charset="UTF-8"' if only_reads else "Bearer"
        return error_reply(401, "send the API token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": challenge})

    def _is_local(self, headers: Headers) -> bool:
        """A web page can point its own name at 127.0.0.1, and a proxy on this machine serves the world."""
        is_direct = not any(name in headers for name in _PROXY_HEADERS)
        return self._on_loopback and is_direct and is_loopback(_PORT.sub("", headers.get("host", "")))


def _offered(headers: Headers, only_reads: bool) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    # A browser adds a Basic password by itself, also to a form on a stranger's page, so it must not spend.
    if scheme.lower() == b"basic" and only_reads:
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            pass
    return b""
