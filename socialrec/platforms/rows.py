"""Builds rows from what a provider said. Values may be of any type; one that is unusable is left out.

None means that the provider did not give a field, which then keeps its earlier value. An empty text means that the
provider says it is empty. `said` tells the two apart.
"""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from socialrec.model import Document, ObjectType, Row, object_id
from socialrec.platforms.links import to_canonical, to_canonical_all

MAX_NAME = 500
MAX_TEXT = 25_000
MAX_URLS = 100
_MAX_INT = 2**63 - 1
_MAX_NESTING = 4
_X_DATE = "%a %b %d %H:%M:%S %z %Y"


class _Empty(str):
    pass


EMPTY = _Empty()
"""In a row's `data`, where an ordinary empty text is only left out."""


def said(item: Mapping[str, object], key: str) -> str | None:
    """The text, or EMPTY if the provider gives it as null or empty, or None if it gives none."""
    value = (item[key] or EMPTY) if key in item else None
    return value if isinstance(value, str) else None


def text(value: object, limit: int = MAX_NAME) -> str | None:
    """Non-empty text that MongoDB can store, cut to `limit` characters."""
    if not isinstance(value, str):
        return None
    value = value.strip()[:limit].replace("\0", "")
    if not value.isascii():
        value = value.encode(errors="replace").decode()  # Lone surrogates have no UTF-8 form.
    return value or None


def count(value: object) -> int | None:
    """A counter, given as a number or as digits. Providers write -1 for a hidden one."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 20:
        value = int(value)
    return value if type(value) is int and 0 <= value <= _MAX_INT else None


def when(value: object) -> datetime | None:
    """A UTC time from a datetime, ISO 8601, X's own format or Unix seconds. No zone means UTC."""
    try:
        if isinstance(value, str):
            value = (
                datetime.fromisoformat(value) if value[:1].isdigit() else datetime.strptime(value, _X_DATE)  # noqa: DTZ007
            )
        elif type(value) is int or type(value) is float:
            value = datetime.fromtimestamp(value, UTC)
        if not isinstance(value, datetime):
            return None
        value = value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    except ValueError, OverflowError, OSError:
        return None
    return value.replace(microsecond=value.microsecond // 1000 * 1000)


def plain(values: Mapping[str, object], nesting: int = _MAX_NESTING) -> Document:
    """A storable copy without its missing values. The keys are ours, never a stranger's."""
    return {
        key: kept for key, value in values.items() if (kept := _plain(value, nesting)) is not None or value is EMPTY
    }


def _plain(value: object, nesting: int) -> object:
    if isinstance(value, str):
        return text(value, MAX_TEXT)
    if isinstance(value, int):
        return value if abs(value) <= _MAX_INT else None
    if value is None or isinstance(value, float | datetime):
        return value
    if nesting and isinstance(value, list | tuple):
        return [kept for item in value[:MAX_URLS] if (kept := _plain(item, nesting - 1)) is not None]
    return plain(value, nesting - 1) if nesting and isinstance(value, dict) else None


def _urls(raw: Iterable[object]) -> list[str] | None:
    return to_canonical_all([url for url in raw if isinstance(url, str)][:MAX_URLS]) or None


def _url(raw: object) -> str | None:
    return to_canonical(raw) if isinstance(raw, str) else None


def _metrics(values: Mapping[str, object] | None) -> Document | None:
    """A hidden count stays, as null, so that it is told apart from 0."""
    return {name: count(value) for name, value in values.items()} if values else None


def _written(texts: Mapping[str, object], prose: str, urls: Iterable[object] | None) -> Document:
    """The texts that were given, and the links. No links means none only if the `prose` that has them was given."""
    fields: Document = {
        name: text(value, MAX_TEXT if name == prose else MAX_NAME)
        for name, value in texts.items()
        if isinstance(value, str)
    }
    if urls is not None and ((found := _urls(urls)) or prose in fields):
        fields["outbound_urls"] = found or []
    return fields


def _row(type: ObjectType, platform: str, key: str, written: Document, fields: Document) -> Row:
    known = written | {name: value for name, value in fields.items() if value is not None}
    return Row(type, object_id(type, platform, key), {"platform": platform, "platform_key": key, **known})


def content(
    platform: str,
    key: str,
    subtype: str,
    *,
    url: object,
    title: object = None,
    body: object = None,
    published_at: object = None,
    creator: Row | None = None,
    quoted_key: str | None = None,
    venue_key: str | None = None,
    outbound_urls: Iterable[object] | None = None,
    media_urls: Iterable[object] = (),
    metrics: Mapping[str, object] | None = None,
    data: Mapping[str, object] | None = None,
) -> Row:
    """`quoted_key` and `venue_key` may name rows that do not exist: the writer sets the ids only if they do."""
    fields = {
        "subtype": subtype,
        "url": _url(url),
        "published_at": when(published_at),
        "creator_id": creator and creator.id,
        "quoted_id": quoted_key and object_id("content", platform, quoted_key),
        "posted_in": venue_key and object_id("venue", platform, venue_key),
        "media_urls": _urls(media_urls),
        "metrics_latest": _metrics(metrics),
        "data": plain(data) if data else None,
    }
    return _row("content", platform, key, _written({"title": title, "text": body}, "text", outbound_urls), fields)


def account(
    platform: str,
    key: str,
    *,
    handle: object,
    name: object = None,
    bio: object = None,
    avatar_url: object = None,
    created_at: object = None,
    outbound_urls: Iterable[object] | None = None,
    metrics: Mapping[str, object] | None = None,
    data: Mapping[str, object] | None = None,
) -> Row:
    fields = {
        "handle": text(handle),
        "avatar_url": _url(avatar_url),
        "created_at": when(created_at),
        "metrics_latest": _metrics(metrics),
        "data": plain(data) if data else None,
    }
    return _row("account", platform, key, _written({"name": name, "bio": bio}, "bio", outbound_urls), fields)


def venue(
    platform: str,
    key: str,
    subtype: str,
    *,
    url: object,
    title: object = None,
    description: object = None,
    created_at: object = None,
    creator: Row | None = None,
    outbound_urls: Iterable[object] | None = None,
    metrics: Mapping[str, object] | None = None,
    data: Mapping[str, object] | None = None,
) -> Row:
    fields = {
        "subtype": subtype,
        "url": _url(url),
        "created_at": when(created_at),
        "creator_id": creator and creator.id,
        "metrics_latest": _metrics(metrics),
        "data": plain(data) if data else None,
    }
    written = _written({"title": title, "description": description}, "description", outbound_urls)
    return _row("venue", platform, key, written, fields)
