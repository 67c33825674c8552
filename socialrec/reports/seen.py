"""An object as some observations show it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, cast

import attrs

from socialrec.model import Document, ObjectType, Placed
from socialrec.platforms import label_of
from socialrec.platforms.traits import AUTHOR, LINKED, QUOTED, RELATED, relation
from socialrec.reports.words import moment, shortened, status_words
from socialrec.store.merge import merge_row

_ORDER = {role: place for place, role in enumerate((LINKED, AUTHOR, RELATED, QUOTED))}
_COMPARED = ("handle", "title", "text", "outbound_urls")
_COMPARED_DATA = ("registrar", "domainCreatedDate", "pattern", "trackers", "guard_bot")
_NAMES = {
    ("account", "title"): "name",
    ("account", "text"): "bio",
    ("venue", "text"): "description",
    (None, "outbound_urls"): "links",
    (None, "domainCreatedDate"): "domain made",
    (None, "pattern"): "kind of page",
}


@attrs.frozen(kw_only=True)
class Seen:
    """A content, an account or a venue, under one set of names."""

    id: str
    type: ObjectType
    role: str
    """`linked` (what the URL names), `author`, `quoted` or `related`."""
    depth: int
    platform: str
    platform_key: str
    subtype: str | None
    url: str | None
    handle: str | None
    title: str | None
    """Or an account's name."""
    text: str | None
    """Or a bio or a description."""
    created_at: datetime | None
    observed_at: datetime
    creator_id: str | None
    outbound_urls: Sequence[str]
    metrics: Mapping[str, int | None]
    data: Document
    """As stored. A site's has `registrar`, `domainCreatedDate`, `pattern` and `trackers`."""
    history: Sequence[Document] = ()
    """The short record of replaced versions that its row keeps, whichever token they were seen for."""

    @property
    def label(self) -> str:
        return f"{label_of(self.platform)} {self.subtype or self.type}"

    def as_in(self, row: Document) -> Seen:
        return _seen(row, self.type, self.role, self.depth)


@attrs.frozen
class Difference:
    """Something that is no longer as the token met it."""

    object_id: str
    field: str
    """A field of the object, a metric, a key of its `data`, or `owner` or `status`."""
    before: object
    after: object
    observed_at: datetime

    def in_words(self, width: int) -> str:
        """They can hold a stranger's text."""
        if self.field == "owner":
            return "the name now belongs to another account"
        type, worded = self.object_id.partition(":")[0], status_words if self.field == "status" else _worded
        before, after = (shortened(worded(value), width) for value in cast(Any, (self.before, self.after)))
        name = _NAMES.get((type, self.field)) or _NAMES.get((None, self.field)) or self.field.replace("_", " ")
        return f"{name}: {before} → {after}"


def _worded(value: object) -> str:
    if isinstance(value, datetime):
        return moment(value)
    if isinstance(value, int):
        return f"{value:,}"
    return (", ".join(value) if isinstance(value, list) else str(value or "")) or "(empty)"


def objects_in(rows: Sequence[Placed], earlier: Iterable[Placed] = ()) -> list[Seen]:
    """The objects of a bundle, nearest first. What a provider did not give this time is taken from `earlier`."""
    nearest: dict[str, Placed] = {}
    for placed in rows:
        if placed.row.id not in nearest or placed.depth < nearest[placed.row.id].depth:
            nearest[placed.row.id] = placed
    merged: dict[str, Document] = {}
    for placed in sorted((*earlier, *rows), key=lambda placed: placed.observed_at):
        if placed.row.id in nearest:
            merged[placed.row.id] = merge_row(merged.get(placed.row.id), placed)
    found = [_seen(merged[id], each.row.type, relation(each, rows[0].row), each.depth) for id, each in nearest.items()]
    return sorted(found, key=lambda seen: (seen.depth, _ORDER[seen.role], seen.type != "content"))


def as_stored(row: Document) -> Seen:
    """An object as it was last seen, by whichever token."""
    return _seen(row, row["_id"].partition(":")[0], LINKED, 0)


def _seen(row: Document, type: ObjectType, role: str, depth: int) -> Seen:
    get = row.get
    return Seen(
        id=row["_id"],
        type=type,
        role=role,
        depth=depth,
        platform=row["platform"],
        platform_key=row["platform_key"],
        subtype=get("subtype"),
        url=get("url"),
        handle=get("handle"),
        title=get("title") or get("name"),
        text=get("text") or get("bio") or get("description"),
        created_at=get("published_at") or get("created_at"),
        observed_at=row["observed_at"],
        creator_id=get("creator_id"),
        outbound_urls=row["outbound_urls"],
        metrics=row["metrics_latest"] or {},
        data=row["data"],
    )


def differences(met: Sequence[Seen], latest: Sequence[Seen]) -> list[Difference]:
    """What was unknown at first, and has only been filled in, is none."""
    found = []
    now = {seen.id: seen for seen in latest}
    for before in met:
        if after := now.get(before.id):
            pairs = [(name, getattr(before, name), getattr(after, name)) for name in _COMPARED]
            pairs += [(name, before.data[name], after.data.get(name)) for name in _COMPARED_DATA if name in before.data]
            pairs += [
                (name, count, after.metrics.get(name)) for name, count in before.metrics.items() if count is not None
            ]
            found += [
                Difference(before.id, name, old, new, after.observed_at) for name, old, new in pairs if old != new
            ]
    return found
