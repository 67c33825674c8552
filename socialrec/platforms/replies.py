"""What every client needs to read a reply: its HTTP status, and JSON that may have any shape."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from socialrec.model import Document, Hold, Result, Status, Target
from socialrec.platforms.contract import Doubt, Paused

if TYPE_CHECKING:
    from socialrec.net import Response

KEPT_BYTES = 1000
NOT_FOUND = Result(Status.NOT_FOUND)
_MAX_ID_DIGITS = 30


def url_of(target: Target) -> str:
    """Where to ask, for a kind of target that always says."""
    assert target.url is not None
    return target.url


def dig(value: object, *path: str) -> object:
    """What lies at a path of keys, or None."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def object_at(value: object, *path: str) -> Document:
    """The object at a path, or an empty one."""
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def list_at(value: object, *path: str) -> list[object]:
    """The list at a path, or an empty one."""
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def string_at(value: object, *path: str) -> str:
    """The string at a path, or an empty one."""
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def flag(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def numeric_id(value: object) -> str | None:
    """An id given as digits or as a whole number. A float has lost digits, so it is no id."""
    if type(value) is int and 0 <= value < 10**_MAX_ID_DIGITS:
        return str(value)
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) <= _MAX_ID_DIGITS:
        return value
    return None


def start_of(body: bytes) -> str:
    """As much of a reply as is kept for diagnosis."""
    return body[:KEPT_BYTES].decode(errors="replace").replace("\0", "")


def invalid(reason: str, body: bytes) -> Result:
    """The result of a target whose part of the reply broke the provider's contract."""
    return Result(Status.INVALID, reason, reply=start_of(body))


def unreadable(reason: str, body: bytes) -> Doubt:
    """To raise when a whole reply broke the contract, which may be the fault of one target or of none."""
    return Doubt(reason, Status.INVALID, start_of(body))


def raise_for_status(response: Response, *, keyed: bool = True) -> None:
    """Raise Paused or Doubt unless the status is 2xx. Deal first with those that describe the target.

    Without `keyed` no key was sent, so a 401 or 403 says nothing about credentials.
    """
    status = response.status
    if 200 <= status < 300:
        return
    if status == 429:
        raise Paused(Hold.QUOTA, "the rate limit was reached (HTTP 429)", response.retry_after)
    if keyed and status == 402:
        raise Paused(Hold.QUOTA, "the account has no credit left (HTTP 402)")
    if keyed and status in (401, 403):
        raise Paused(Hold.CREDENTIALS, f"the key was refused (HTTP {status})")
    if status >= 500 and response.retry_after is not None:
        raise Paused(Hold.OUTAGE, f"the service asked us to wait (HTTP {status})", response.retry_after)
    raise Doubt(f"http_{status}")


def match_batch(
    targets: Sequence[Target],
    items: Iterable[object],
    body: bytes,
    *,
    key_of: Callable[[Document], str | None],
    read: Callable[[Document], Result],
) -> dict[Target, Result]:
    """Match items to targets by key, for a provider that leaves out what does not exist.

    An item that names no target of ours may have been any of them, so then the unanswered ones are
    `invalid` rather than `not_found`.
    """
    asked = {target.key: target for target in targets}
    results: dict[Target, Result] = {}
    missing = NOT_FOUND
    for item in items:
        if isinstance(item, dict) and (target := asked.get(key_of(item) or "")):
            results[target] = read(item)
        else:
            missing = invalid("unmatched_item", body)
    return {target: results.get(target, missing) for target in targets}
