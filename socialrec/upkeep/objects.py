"""Derives objects and their series again: from every look of every entry that links them, in order of time."""

import itertools
import pickle
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from socialrec.model import Document, Entry, Placed, Row, Status, Target
from socialrec.pipeline.spool import Shelf
from socialrec.platforms.walking import replay_look
from socialrec.store import Database, graph
from socialrec.store.merge import merge_row, merge_series
from socialrec.store.observations import WHOLE_OBJECT, delete_observations_of
from socialrec.store.tokens import read_tokens
from socialrec.upkeep.entries import looks_of
from socialrec.upkeep.revised import Revised

ADDED, CHANGED, REMOVED = "added", "changed", "removed"

_AT_ONCE = 500
_REFERENCES = ("creator_id", "quoted_id")

_Linker = tuple[str, str]
"""A token's address and an entry's URL."""


async def rebuild_objects(database: Database, revised: Revised, ids: Collection[str]) -> Counter[tuple[str, str]]:
    """Counts the changes by collection and kind. An object goes if no entry links it, and so do the links of none."""
    changes: Counter[tuple[str, str]] | None = None
    while True:
        # The rows are read first, so that one which a recorder changes after this fails its write and is done again.
        rows, series = await graph.read_objects(database, ids), await graph.read_series(database, ids)
        linkers = await graph.read_linkers(database, ids)
        entries = await _read_entries(database, {linker for own in linkers.values() for linker in own})
        dead = {linker for own in linkers.values() for linker in own if linker not in entries}
        linkers = {id: own - dead for id, own in linkers.items() if own - dead}
        new_rows, new_series = await _derive(revised, linkers, entries, rows, series)
        await _set_references(database, ids, linkers, new_rows)

        tables: dict[str, list[tuple[Document | None, Document | None]]] = defaultdict(list)
        for id in ids:
            for name, old, new in ((graph.collection_of(id), rows, new_rows), ("metric_series", series, new_series)):
                if _without_rev(old.get(id)) != _without_rev(new.get(id)):
                    tables[name].append((old.get(id), new.get(id)))
        changes = changes or Counter(
            (name, CHANGED if old and new else ADDED if new else REMOVED)
            for name, pairs in tables.items()
            for old, new in pairs
        )
        if revised.dry_run:
            return changes
        if all([await graph.replace_rows(database, name, pairs) for name, pairs in tables.items()]):
            await delete_observations_of(database, [Target(WHOLE_OBJECT, id).id for id in ids if id not in linkers])
            await graph.delete_links_of(database, dead, ids)
            return changes


async def _read_entries(database: Database, linkers: set[_Linker]) -> dict[_Linker, Entry]:
    entries: dict[_Linker, Entry] = {}
    for addresses in itertools.batched({address for address, _ in linkers}, _AT_ONCE, strict=False):
        for address, token in (await read_tokens(database, addresses)).items():
            entries |= {(address, entry.url): entry for entry in token.entries if (address, entry.url) in linkers}
    return entries


async def _derive(
    revised: Revised,
    linkers: Mapping[str, set[_Linker]],
    entries: Mapping[_Linker, Entry],
    rows: Mapping[str, Document],
    series: Mapping[str, Document],
) -> tuple[dict[str, Document], dict[str, Document]]:
    sightings = await _sightings(revised, entries.values(), linkers)
    wholes = await revised.of_targets([Target(WHOLE_OBJECT, id).id for id in linkers])
    new_rows, new_series = {}, {}
    for id, own in linkers.items():
        facts = next((each.result.facts for each in wholes.get(Target(WHOLE_OBJECT, id).id, ())), None) or {}
        row, points = facts.get("row"), facts.get("points")
        seen = map(_placed, sightings.get("label", [id]))
        first = list(itertools.islice(seen, 1))
        # A pass that is under way, or was cut short, has given the row a look that its entry does not name yet.
        if id in rows and (not (first or row) or any(entries[linker].status is not Status.OK for linker in own)):
            row, points = rows[id], series.get(id, {}).get("points")
        line = {"_id": id, "object_id": id, "points": points} if points else None
        for placed in itertools.chain(first, seen):
            row = merge_row(row, placed)
            if "metrics_latest" in placed.row.fields:
                line = merge_series(line, placed)
        if row:
            new_rows[id] = _with_suspension(row, rows.get(id))
        if line:
            new_series[id] = line
    return new_rows, new_series


async def _sightings(revised: Revised, entries: Iterable[Entry], ids: Collection[str]) -> Shelf:
    """By object, in order of time. One can have thousands of looks, and as many entries can share one look."""
    looks = {
        (look, entry.url, entry.resolved_url, entry.subject, entry.subtype, None if look else entry.stored_at): entry
        for entry in entries
        if entry.status is Status.OK
        for look in looks_of(entry)
    }
    sightings, numbers = Shelf(), itertools.count()
    for some in itertools.batched(looks.items(), _AT_ONCE, strict=False):
        stored = await revised.by_id(id for (look, *_), _ in some for id in look)
        for (look, *_), entry in some:
            bundle = replay_look(entry, [stored[id] for id in look if id in stored])
            for placed in graph.without_dangling_quotes(bundle.rows):
                if placed.row.id in ids:
                    key = f"{placed.observed_at.isoformat(timespec='microseconds')} {next(numbers):09}"
                    plain = placed.row.type, placed.row.id, placed.row.fields, placed.depth, placed.observed_at
                    sightings.put(key, placed.row.id, pickle.dumps(plain))
    return sightings


def _placed(pickled: bytes) -> Placed:
    type, id, fields, depth, observed_at = pickle.loads(pickled)
    return Placed(Row(type, id, fields), depth, observed_at)


def _with_suspension(row: Document, stored: Document | None) -> Document:
    """That is observed of a handle and not of an object, so it is kept until the account is seen again."""
    at = stored and stored.get("unavailable_at")
    return row | {"unavailable": True, "unavailable_at": at} if at and at > row["observed_at"] else row


async def _set_references(
    database: Database, ids: Collection[str], linkers: Mapping[str, set[_Linker]], rows: dict[str, Document]
) -> None:
    """None may name an object that has gone, and a post has its venue only while one token links both."""
    named = {row[name] for row in rows.values() for name in _REFERENCES if row.get(name)}
    alive = linkers.keys() | await graph.linked_among(database, named.difference(ids))
    venues = {row["posted_in"] for row in rows.values() if "posted_in" in row}
    venues_linkers = {**await graph.read_linkers(database, venues.difference(ids)), **linkers}
    for id, row in rows.items():
        changes: Document = {name: None for name in _REFERENCES if row.get(name) and row[name] not in alive}
        if venue := row.get("posted_in"):
            both = {address for address, _ in linkers[id]} & {address for address, _ in venues_linkers.get(venue, ())}
            changes["venue_id"] = venue if both else None
        rows[id] = row | changes


def _without_rev(row: Document | None) -> Document | None:
    return row and row | {"rev": None}
