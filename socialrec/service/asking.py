"""Reads what a request asks for. Anything wrong with it is an InputError that names the field."""

import base64
from collections.abc import Collection, Mapping
from datetime import datetime

from starlette.exceptions import HTTPException
from starlette.requests import Request

from socialrec.broker.messages import read_object
from socialrec.errors import InputError
from socialrec.inputs import to_time
from socialrec.inputs.addresses import to_address
from socialrec.inputs.limits import shown
from socialrec.jsonable import iso
from socialrec.model import Document
from socialrec.store.events import Position

MAX_BODY = 64 * 1024
MAX_PAGE = 1000
DEFAULT_PAGE = 100


async def body_of(request: Request) -> Document:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise HTTPException(413, f"the body is longer than the limit of {MAX_BODY:,} bytes")
    return read_object(body) if body else {}


def only(given: Mapping[str, object], *known: str) -> None:
    """A misspelt `limit` must not pass for none."""
    if unknown := given.keys() - known:
        raise InputError(f"there is no field {shown(min(unknown))}; the fields are {', '.join(known)}")


def time_in(given: Mapping[str, object], name: str, default: datetime | None = None) -> datetime:
    try:
        time = to_time(given.get(name)) or default
    except InputError:
        time = None
    if time is None:
        raise InputError(f"`{name}` must be a time such as 2026-08-26T04:00:00Z")
    return time


def count_in(given: Mapping[str, object], name: str, most: int) -> int | None:
    if (value := given.get(name)) is None:
        return None
    digits = str(value)
    if digits.isdecimal() and len(digits) <= len(str(most)) and 1 <= int(digits) <= most:
        return int(digits)
    raise InputError(f"`{name}` must be a whole number from 1 to {most:,}")


def names_in(given: Mapping[str, object], name: str) -> Collection[str]:
    value = given.get(name) or []
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(one, str) for one in values):
        raise InputError(f"`{name}` must be a list of names")
    return list(map(str, values))


def to_cursor(position: Position) -> str:
    return base64.urlsafe_b64encode(f"{iso(position[0])} {position[1]}".encode()).decode().rstrip("=")


def position_in(given: Mapping[str, str], name: str) -> Position | None:
    if not given.get(name):
        return None
    try:
        time, address = base64.urlsafe_b64decode(given[name] + "==").decode().split(" ")
        return time_in({name: time}, name), to_address(address)
    except ValueError, InputError:
        raise InputError(f"`{name}` must be the `next` of an earlier page") from None
