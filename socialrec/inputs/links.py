"""The links in a value of any shape: text, a list, `{"twitter": url}` or `{"type": ..., "url": ...}`."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from socialrec.errors import InputError
from socialrec.inputs.limits import MAX_ROW, TOO_LONG
from socialrec.inputs.names import folded, link_field
from socialrec.platforms import all_platforms
from socialrec.platforms.rows import text

FieldText = tuple[str, str]

DESCRIPTION = "description"
"""The field of a link that stands in the token's description."""

_MAX_NESTING = 4
_HANDLE = re.compile(r"\w+")
_HANDLE_AND_MORE = re.compile(r"[@/]?(\w+[/?#]\S*|\+[\w-]+)")
_NO_HANDLE = frozenset({"null", "none", "nan", "n/a", "undefined"})
_NOT_SOCIAL = re.compile("image|icon|logo|banner|header|animation|video|description|metadata|uri$")


def links_in(field: str, value: object, handles: bool = False, nesting: int = _MAX_NESTING) -> list[FieldText]:
    """The non-empty values, as they were written, but for HTML's `&amp;` and what a handle needs to be a link."""
    if isinstance(value, str):
        if len(value) > MAX_ROW:
            raise InputError(TOO_LONG)
        if not (raw := text(value, MAX_ROW)):
            return []
        if raw[0] in "[{" and nesting:  # A list or an object in a table's cell.
            with suppress(ValueError, RecursionError):
                return links_in(field, json.loads(raw), handles, nesting - 1)
        if handles or raw[0] == "@":
            raw = _from_handle(field, raw)
        return [(field, raw.replace("&amp;", "&"))]
    if value is None or not nesting:
        return []
    if isinstance(value, Mapping):
        return _links_in_object(field, value, nesting - 1)
    if isinstance(value, list | tuple):
        return [link for item in value for link in links_in(field, item, handles, nesting - 1)]
    return []


def _from_handle(field: str, raw: str) -> str:
    """Tools make their column of handles by cutting the site off a link, so the rest of it may follow."""
    if raw.lower() in _NO_HANDLE:
        return raw
    if _HANDLE.fullmatch(raw):
        return f"@{raw}"
    if more := _HANDLE_AND_MORE.fullmatch(raw):
        for platform in all_platforms().values():
            if site := platform.handle_fields.get(field):
                return site + more[1]
    return raw


def _links_in_object(field: str, values: Mapping[object, object], nesting: int) -> list[FieldText]:
    label = values.get("type") or values.get("platform") or values.get("label")
    if named := isinstance(label, str) and link_field(folded(label)):
        field = named[0]
    if label == DESCRIPTION:
        field = DESCRIPTION
    if values.get("url"):
        return links_in(field, values["url"], False, nesting)
    if "handle" in values:
        return links_in(field, values["handle"], True, nesting)
    links = []
    for key, value in values.items():
        name = folded(key)
        if named := link_field(name):
            links += links_in(named[0], value, named[1], nesting)
        elif isinstance(value, str) and value.startswith("http") and not _NOT_SOCIAL.search(name):
            links += links_in("other", value, False, nesting)
    return links
