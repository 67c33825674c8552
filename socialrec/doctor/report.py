"""The file for a bug report: the findings and the replies behind them, with no secret."""

import platform
import re
from importlib import metadata
from urllib.parse import unquote, urlsplit

import attrs

from socialrec.doctor import Diagnosis
from socialrec.jsonable import to_json
from socialrec.model import Document, Exchange
from socialrec.platforms.tape import headers_of
from socialrec.settings import Settings

_HIDDEN = "[secret]"
_HEADERS = re.compile(rb"content-type|location|retry-after|date|server|.*rate-?limit.*", re.I)
_NAME = r"[\w-]*(?:secret|password|signature|api[_-]?key|(?:access|auth|api)[_-]?token|userId)[\w-]*"
_OF_THE_ACCOUNT = re.compile(rf'("{_NAME}"\s*:\s*")(?:[^"\\]|\\.)*|([?&](?:{_NAME}|token|key)=)[^&"\s]*', re.I)
_KEY_IN_URL = re.compile(r"[^/?&=@:]{8,}")


def bug_report(diagnosis: Diagnosis, settings: Settings) -> str:
    """Servers are left out, since their lines name the user's own hosts."""
    # A node may echo its key alone, and not the whole address that holds it.
    urls = [urlsplit(url) for url in (settings.solana_rpc_url, settings.solana_ws_url) if url]
    private = "/".join(part for url in urls for part in (url.path, url.query))
    keys = [form for key in _KEY_IN_URL.findall(private) for form in (key, unquote(key))]

    def clean(value: object) -> object:
        if isinstance(value, str):
            for key in keys:
                value = value.replace(key, _HIDDEN)
            return _OF_THE_ACCOUNT.sub(rf"\1\2{_HIDDEN}", settings.without_secrets(value))
        if isinstance(value, dict):
            return {name: clean(member) for name, member in value.items()}
        return [clean(member) for member in value] if isinstance(value, list | tuple) else value

    report = {
        "socialrec": metadata.version("socialrec"),
        "python": platform.python_version(),
        "providers": [attrs.asdict(each) for each in diagnosis.providers],
        "upstreams": [attrs.asdict(each) for each in diagnosis.upstreams],
        "replies": {name: [_shown(each) for each in own] for name, own in sorted(diagnosis.replies.items())},
    }
    return to_json(clean(report), indent=2) + "\n"


def _shown(exchange: Exchange) -> Document:
    headers = [pair for pair in headers_of(exchange) if _HEADERS.fullmatch(pair[0])]
    return {
        "method": exchange.method,
        "url": exchange.url,
        "at": exchange.at,
        "status": exchange.status,
        "headers": {name.decode("latin-1"): value.decode("latin-1") for name, value in headers},
        "body": exchange.body.decode(errors="replace"),
    }
