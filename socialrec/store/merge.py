"""How an observation changes a stored row. Each function gives back the same object if nothing changes."""

from datetime import datetime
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
_MERGED_BY_KEY = ("data", "metrics_latest")
_REMEMBERED = ("title", "text", "name", "bio", "description", "outbound_urls")
_REMEMBERED_DATA = ("registrar", "domainCreatedDate", "trackers", "pattern", "addresses", "guard_bot")


def merge_row(stored: Document | None, placed: Placed) -> Document:
    """A later observation replaces what it saw. An older one only fills in what is unknown."""
    row, at = placed.row, placed.observed_at
    if stored is None:
        merged = {"_id": row.id, **_BLANK[row.type], **row.fields, "observed_at": at, "first_observed_at": at}
    elif at > stored["observed_at"]:
        merged = _overlay(stored, row.fields) | {"observed_at": at}
        _remember(stored, merged)
        if row.type == "account" and at > (stored.get("unavailable_at") or stored["observed_at"]):
            merged["unavailable"] = False
            merged.pop("unavailable_at", None)
    else:
        merged = _fill(stored, row.fields)

    if "owed" in row.fields and at >= merged["observed_at"]:
        merged["owed"] = row.fields["owed"]
        if not merged["owed"]:
            merged.pop("owed_since", None)
        elif stored is None or at > stored["observed_at"] or not stored["owed"]:
            merged.setdefault("owed_since", at)
    if handle := merged.get("handle"):
        names = [handle, *(earlier["handle"] for earlier in merged["handle_history"])]
        merged["handles"] = sorted({handle_key(merged["platform"], name) for name in names})
    return stored if merged == stored else merged


def handle_key(platform: str, handle: str) -> str:
    return f"{platform}:{handle.lower()}"


def _overlay(stored: Document, seen: Document) -> Document:
    merged = stored | seen
    for name in _MERGED_BY_KEY:
        if stored[name] and name in seen:
            known = {key: value for key, value in seen[name].items() if value is not None}
            merged[name] = seen[name] | stored[name] | known
    return merged


def _fill(stored: Document, seen: Document) -> Document:
    merged = stored | {name: value for name, value in seen.items() if name != "owed" and not stored.get(name)}
    for name in _MERGED_BY_KEY:
        if stored[name] and name in seen:
            unknown = {key: value for key, value in seen[name].items() if stored[name].get(key) is None}
            merged[name] = stored[name] | unknown
    return merged


def _remember(stored: Document, merged: Document) -> None:
    """Keep what was replaced, since earlier tokens linked that version."""
    seen = {"observed_at": stored["observed_at"], "replaced_at": merged["observed_at"]}
    replaced = _differing(stored, merged, _REMEMBERED)
    if data := _differing(stored["data"], merged["data"], _REMEMBERED_DATA):
        replaced["data"] = data
    if replaced:
        merged["history"] = _bounded([*stored.get("history", ()), replaced | seen], MAX_HISTORY)
    if (handle := stored.get("handle")) and handle.lower() != merged["handle"].lower():
        earlier = stored["handle_history"]
        since: datetime = earlier[-1]["replaced_at"] if earlier else stored["first_observed_at"]
        former = {"handle": handle, "first_observed_at": since, **seen}
        merged["handle_history"] = _bounded([*earlier, former], MAX_POINTS)


def _differing(before: Document, after: Document, names: tuple[str, ...]) -> Document:
    return {name: before[name] for name in names if before.get(name) and before[name] != after[name]}


def _bounded(versions: list[Any], most: int) -> list[Any]:
    """The first and the latest."""
    return versions if len(versions) <= most else [versions[0], *versions[1 - most :]]


def merge_series(stored: Document | None, placed: Placed) -> Document:
    """Points are keyed by observation time, so a replay adds none."""
    point = {"observed_at": placed.observed_at, **placed.row.fields["metrics_latest"]}
    if stored is None:
        return {"_id": placed.row.id, "object_id": placed.row.id, "points": [point]}
    by_time = {known["observed_at"]: known for known in (point, *stored["points"])}
    points = _bounded([by_time[at] for at in sorted(by_time)], MAX_POINTS)
    return stored if points == stored["points"] else stored | {"points": points}
