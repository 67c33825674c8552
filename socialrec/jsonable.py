"""Our values as JSON, for the commands and the HTTP API."""

import json
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal

import attrs


def iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return iso(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)  # Six decimals below a billion print as exactly the same digits.
    if isinstance(value, Mapping):
        return dict(value)
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)  # type: ignore[arg-type]
    raise TypeError(f"{type(value).__name__} has no JSON form")


def to_json(value: object, *, indent: int | None = None) -> str:
    """ASCII only, so that a stranger's text cannot drive a terminal."""
    return json.dumps(value, default=_plain, indent=indent)
