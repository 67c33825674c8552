"""How one more sighting changes an object's row. Each function gives back the same object if nothing changes."""

from typing import Any

from socialrec.model import Document, ObjectType, Placed

MAX_HISTORY = 10
MAX_POINTS = 200

_COMMON: Document = {"outbound_urls": [], "metrics_latest": None, "data": {}}
_BLANK: dict[ObjectType, Document] = {
    "content": dict.fromkeys(("url", "title", "text", "published_at", "creator_id", "venue_id", "quoted_id"))
    | {"media_urls": [], **_COMMON},
    "account": dict.fromkeys(("handle", "name", "bio", "avatar_url", "created_at"))
    | {"handle_history": [], "unavailable": False, **_COMMON},
    "venue": dict.fromkeys(("url", "title", "description", "created_at", "creator_id")) | _COMMON,
}
_NESTED = ("data", "metrics_latest", "owed")
_REMEMBERED = ("title", "text", "name", "bio", "description", "outbound_urls")
_REMEMBERED_DATA = ("registrar", "domainCreatedDate", "trackers", "pattern", "addresses", "guard_bot")
_MADE_FROM_URL = ("search", "intent", "trend")


def merge_row(stored: Document | None, placed: Placed) -> Document:
    """A later sighting replaces what it gives. An older one only fills in what no later one has given."""
    row, at = placed.row, placed.observed_at
    if stored is None:
        blank = {"_id": row.id, **_BLANK[row.type], "observed_at": at, "first_observed_at": at}
        merged = _overlay(blank, row.fields)
    elif at > stored["observed_at"]:
        merged = _overlay(stored, row.fields) | {"observed_at": at}
        _remember(stored, merged)
        if row.type == "account" and at > (stored.get("unavailable_at") or stored["observed_at"]):
            merged["unavailable"] = False
            merged.pop("unavailable_at", None)
    else:
        merged = _overlay(stored, _news_in(stored, row.fields, is_tie=at == stored["observed_at"]))
        merged["first_observed_at"] = min(at, stored["first_observed_at"])

    if "owed" in row.fields and at >= merged["observed_at"]:
        merged["owed"] = row.fields["owed"]
        if merged["owed"]:
            merged.setdefault("owed_since", at)
        else:
            merged.pop("owed_since", None)
    if handle := merged.get("handle"):
        names = [handle, *(earlier["handle"] for earlier in merged["handle_history"])]
        merged["handles"] = sorted({handle_key(merged["platform"], name) for name in names})
    return stored if merged == stored else merged


def handle_key(platform: str, handle: str) -> str:
    return f"{platform}:{handle.lower()}"


def _overlay(stored: Document, seen: Document) -> Document:
    """`empty` lists what was said to be so, which would otherwise look like a blank for an older sighting to fill."""
    merged = stored | seen
    if metrics := seen.get("metrics_latest"):
        known = {key: count for key, count in metrics.items() if count is not None}
        merged["metrics_latest"] = metrics | (stored["metrics_latest"] or {}) | known
    data = seen.get("data", {})
    merged["data"] = {key: value for key, value in (stored["data"] | data).items() if value is not None}
    empty = [name for name in _REMEMBERED if name in seen and not seen[name]]
    empty += [key for key, value in data.items() if value is None]
    empty += [name for name in stored.get("empty", ()) if name not in seen and name not in data]
    if empty:
        merged["empty"] = sorted(set(empty))
    else:
        merged.pop("empty", None)
    return merged


def _news_in(stored: Document, seen: Document, *, is_tie: bool) -> Document:
    """Of two sightings in one millisecond, the same one wins whichever is merged first."""
    empty = stored.get("empty", ())
    news = {
        name: value
        for name, value in seen.items()
        if name not in _NESTED
        and name not in empty
        and (not stored.get(name) or (is_tie and value and str(value) > str(stored[name])))
    }
    for name in ("data", "metrics_latest"):
        if name in seen:
            known = stored[name] or {}
            news[name] = {
                key: value for key, value in seen[name].items() if known.get(key) is None and key not in empty
            }
    if not news.get("metrics_latest"):
        news.pop("metrics_latest", None)
    return news


def _remember(stored: Document, merged: Document) -> None:
    """A short record of what was replaced. The observations have all of it."""
    seen = {"observed_at": stored["observed_at"], "replaced_at": merged["observed_at"]}
    replaced = _differing(stored, merged, _REMEMBERED)
    if data := _differing(stored["data"], merged["data"], _REMEMBERED_DATA):
        replaced["data"] = data
    if replaced and merged.get("subtype") not in _MADE_FROM_URL:
        merged["history"] = _bounded([*stored.get("history", ()), replaced | seen], MAX_HISTORY)
    if (handle := stored.get("handle")) and handle.lower() != merged["handle"].lower():
        earlier = stored["handle_history"]
        since = earlier[-1]["replaced_at"] if earlier else stored["first_observed_at"]
        merged["handle_history"] = [*earlier, {"handle": handle, "first_observed_at": since, **seen}]


def _differing(before: Document, after: Document, names: tuple[str, ...]) -> Document:
    return {name: before[name] for name in names if before.get(name) and before[name] != after.get(name)}


def _bounded(versions: list[Any], most: int) -> list[Any]:
    """The first and the latest."""
    return versions if len(versions) <= most else [versions[0], *versions[1 - most :]]


def merge_series(stored: Document | None, placed: Placed) -> Document:
    """Points are keyed by observation time, so a replay adds none."""
    point = {"observed_at": placed.observed_at, **placed.row.fields["metrics_latest"]}
    if stored is None:
        return {"_id": placed.row.id, "object_id": placed.row.id, "points": [point]}
    points = stored["points"]
    if placed.observed_at > points[-1]["observed_at"]:
        return stored | {"points": _bounded([*points, point], MAX_POINTS)}
    by_time = {known["observed_at"]: known for known in (point, *points)}
    points = _bounded([by_time[at] for at in sorted(by_time)], MAX_POINTS)
    return stored if points == stored["points"] else stored | {"points": points}
