"""How a good reply is made unreadable."""

import json
from collections.abc import Sequence

from socialrec.sandbox.provider import Errand
from socialrec.sandbox.wire import Reply, text_reply, to_json

_RENAMED = "_v2"
_BLANK_PAGE = b"<!DOCTYPE html><html><head></head><body></body></html>"
_MAINTENANCE_PAGE = """<!DOCTYPE html><html><head><title>Down for maintenance</title></head>
<body><h1>We will be back soon</h1><p>This service is down for maintenance.</p></body></html>"""


def maintenance_page(status: int) -> Reply:
    """It comes from in front of the API, so nobody bills it."""
    return text_reply(_MAINTENANCE_PAGE, status)


def spoil_identity(reply: Reply, errand: Errand, target: str | None, *, rename: bool) -> None:
    if "json" in reply.content_type:
        reply.body = to_json(without(json.loads(reply.body), errand.identity, target, rename=rename)).encode()
    elif rename:
        for mark in errand.identity:
            reply.body = reply.body.replace(mark.encode(), (mark + _RENAMED).encode())
    else:
        reply.body = _BLANK_PAGE


def without(value: object, identity: Sequence[str], target: str | None, *, rename: bool) -> object:
    """Drops or renames these fields in every object, or only in those that hold the target."""
    if isinstance(value, list):
        return [without(item, identity, target, rename=rename) for item in value]
    if not isinstance(value, dict):
        return value
    meant = target in (None, *(item.lower() for item in value.values() if isinstance(item, str)))
    spoiled = identity if meant else ()
    return {
        name + _RENAMED if name in spoiled else name: without(item, identity, target, rename=rename)
        for name, item in value.items()
        if rename or name not in spoiled
    }
