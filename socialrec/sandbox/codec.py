"""JSON between the handle and the server, with tags for the types that JSON lacks."""

import json
from datetime import datetime
from decimal import Decimal
from typing import Any

import attrs

from socialrec.sandbox import bad_days, facts, reports

CONTROL_HOST = "control.sandbox.invalid"
_TAG = "$sandbox"
_CLASSES = {
    name: value
    for module in (bad_days, facts, reports)
    for name, value in vars(module).items()
    if isinstance(value, type) and attrs.has(value)
}
_SCALARS: dict[str, Any] = {"bytes": bytes.fromhex, "datetime": datetime.fromisoformat, "Decimal": Decimal}


def encode(value: object) -> bytes:
    return json.dumps(value, default=_tagged).encode()


def decode(data: bytes) -> Any:
    return json.loads(data, object_hook=_untagged)


def _tagged(value: Any) -> object:
    name = type(value).__name__
    if name in _CLASSES:
        return {_TAG: name, "value": attrs.asdict(value, recurse=False)}
    if name in _SCALARS:
        return {_TAG: name, "value": value.hex() if isinstance(value, bytes) else str(value)}
    raise TypeError(f"a {name} cannot be sent to the sandbox")


def _untagged(fields: dict[str, Any]) -> object:
    name = fields.get(_TAG)
    if name in _CLASSES:
        return _CLASSES[name](**fields["value"])
    return _SCALARS[name](fields["value"]) if name in _SCALARS else fields
