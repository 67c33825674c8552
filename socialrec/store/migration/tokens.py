"""Gives each entry of format 1 the observations that it met, as far as those can still be told."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import attrs
from pymongo import ReplaceOne

from socialrec.model import Bundle, Consent, Document, Entry, Observation, Result, Row, Status, Target, Token, TokenRow
from socialrec.model.observations import cause_of, observation_id
from socialrec.model.profiles import FIRST, observation_of
from socialrec.model.replies import first_reply_id
from socialrec.platforms import all_platforms
from socialrec.platforms.links import classify, platform_of
from socialrec.platforms.traits import AUTHOR, LINKED, QUOTED, RELATED, traits_of
from socialrec.platforms.walking import WHOLE_BUNDLE, replay, replay_with
from socialrec.store import graph
from socialrec.store.database import Database
from socialrec.store.merge import MAX_HISTORY
from socialrec.store.observations import encode, write_observations
from socialrec.store.tokens import to_document, to_token
from socialrec.store.walks import Get, in_force, in_rounds

_ORDER = (LINKED, AUTHOR, RELATED, QUOTED)
_CARRIED = ("event", "pass_started_at")
_TEXTS = ("title", "text", "name", "bio", "description", "outbound_urls")
_NOT_SEEN = (
    *("_id", "rev", "history", "handle_history", "handles", "observed_at", "first_observed_at", "owed_since"),
    *("unavailable", "unavailable_at", "venue_id"),
)


class _Old(NamedTuple):
    token: Token
    entry: Entry
    links: list[Document]

    @property
    def settled_by(self) -> datetime | None:
        """What was observed later is not what it met. A refresh stores late links before it looks at anything."""
        times = [each.stored_at for each in self.token.entries if each.stored_at > self.entry.stored_at]
        times += [at] if (at := self.token.recorded_at) and at >= self.entry.stored_at else []
        return min(times, default=None)


async def convert_tokens(database: Database, _: str, documents: list[Document]) -> None:
    tokens = [to_token(document) for document in documents]
    links = defaultdict(list)
    for link in await graph.read_links(database, [token.address for token in tokens]):
        links[link["token_address"], link["entry_url"]].append(link)
    old = [_Old(token, entry, links[token.address, entry.url]) for token in tokens for entry in token.entries]
    met = await in_rounds([partial(_still_stored, each) for each in old], in_force(database))

    # The others' answers have been overwritten since, so what they met is taken from their objects' rows.
    lost = [position for position, each in enumerate(old) if each.entry.status is Status.OK and not met[position]]
    ids = {link["object_id"] for position in lost for link in old[position].links}
    rows, series = await graph.read_objects(database, ids), await graph.read_series(database, ids)
    for position in lost:
        met[position] = _from_rows(old[position], rows, series)
    profiles = [
        attrs.evolve(observation_of(_row_of(token), at, first_reply_id(at)), cause=FIRST)
        for token in tokens
        if (at := token.stored_at)
    ]
    await write_observations(database, [encode(each) for each in (*profiles, *(o for at in lost for o in met[at]))])

    entries = iter(map(_converted, old, met, strict=True))
    changes = []
    for token, document in zip(tokens, documents, strict=True):
        jobs = (token.budget,) if token.budget and not token.converged else ()
        after = attrs.evolve(
            token, entries=tuple([next(entries) for _ in token.entries]), jobs=jobs, consent=_consent(token)
        )
        carried = {name: document[name] for name in _CARRIED if name in document}
        changes.append(ReplaceOne({"_id": token.address}, to_document(after) | carried))
    await database.change("tokens", changes)


def _still_stored(old: _Old, get: Get) -> list[Observation]:
    """The stored answers, if they come to what the entry has and are not from after it settled."""
    entry, used = old.entry, list[Observation]()

    def choose(target: Target) -> Observation | None:
        stored = get(target)
        if stored and stored[chosen := -1 if entry.status is Status.OK else 0] not in used:
            used.append(stored[chosen])
        return stored[chosen] if stored else None

    walk = replay_with(attrs.evolve(entry, subject=None), choose)
    assert walk.bundle
    is_same = walk.bundle.status is entry.status and walk.resolved_url == entry.resolved_url
    if entry.status is Status.OK:
        is_same &= {placed.row.id for placed in walk.bundle.rows} == {link["object_id"] for link in old.links}
    until = old.settled_by
    return used if is_same and not (until and any(each.observed_at > until for each in used)) else []


def _from_rows(old: _Old, rows: Mapping[str, Document], series: Mapping[str, Document]) -> list[Observation]:
    links = [link for link in old.links if link["object_id"] in rows]
    # After a refresh, a handle that has changed owner has both owners. The first is the one that was linked.
    links.sort(
        key=lambda each: (each["link_depth"], _ORDER.index(each["role"]), rows[each["object_id"]]["first_observed_at"])
    )
    seen = [_as_of(rows[each["object_id"]], series.get(each["object_id"]), old.settled_by) for each in links]
    if not seen:
        return []
    made = [Row(link["object_type"], link["object_id"], fields) for link, (fields, _) in zip(links, seen, strict=True)]
    result = Result(Status.OK, rows=tuple(made), facts={"depths": [link["link_depth"] for link in links]})
    target, at = Target(WHOLE_BUNDLE, cause_of(old.token.address, old.entry.url)), seen[0][1]
    return [Observation(target, result, at, observation_id(first_reply_id(at), target.id))]


def _as_of(row: Document, series: Document | None, until: datetime | None) -> tuple[Document, datetime]:
    """The row's fields before what came after `until`, and when they were seen. What cannot be told is left out."""
    at, history = row["observed_at"], row.get("history", ())
    if until and at > until:
        for version in reversed([*history, *row.get("handle_history", ())]):
            if version["replaced_at"] > until:
                kept = {name: value for name, value in version.items() if not name.endswith("_at")}
                row = row | kept | {"data": row["data"] | version.get("data", {})}
        points = [point for point in (series["points"] if series else ()) if point["observed_at"] <= until]
        metrics = {name: count for name, count in points[-1].items() if name != "observed_at"} if points else None
        row = row | {"metrics_latest": metrics, "data": {k: v for k, v in row["data"].items() if k != "posts"}}
        if len(history) == MAX_HISTORY and history[0]["replaced_at"] <= until < history[1]["observed_at"]:
            row = row | dict.fromkeys(_TEXTS)  # Its version is among those that the cap on `history` dropped.
            row["data"] = {
                name: value for name, value in row["data"].items() if name not in ("addresses", "pattern", "trackers")
            }
        times = [each["observed_at"] for each in (*points, *history)] + [each["replaced_at"] for each in history]
        at = max((time for time in times if time <= until), default=row["first_observed_at"])
    return {name: value for name, value in row.items() if name not in _NOT_SEEN and (value or name == "data")}, at


def _converted(old: _Old, met: Sequence[Observation]) -> Entry:
    entry, token = old.entry, old.token
    links = [classify(url) for url in dict.fromkeys((entry.url, entry.final_url))]
    bundle = replay(entry, met).bundle if met else Bundle(entry.status, entry.reason)
    assert bundle
    subject = bundle.rows[0].row if bundle.rows else None
    added_at = entry.stored_at if token.stored_at and entry.stored_at > token.stored_at else None
    owed = bundle.owed or tuple(subject.fields.get("owed", ()) if subject else ())
    return attrs.evolve(
        entry,
        added_at=added_at,
        observations=tuple([each.id for each in met if each.id]),
        looks=(),  # Its objects have all that was seen so far.
        subject=subject.id if subject else None,
        subtype=subject.fields.get("subtype") if subject else None,
        owed=owed,
        owed_since=bundle.rows[0].observed_at if owed and subject else None,
        traits=tuple([(key, added_at) for key in traits_of(links, bundle)]),
    )


def _consent(token: Token) -> Consent:
    """What its run declined shows only in the reasons of its entries."""
    off = {platform_of(entry.final_url) for entry in token.entries if entry.reason == "platform_off"}
    paid = not any(entry.reason == "paid_calls_off" for entry in token.entries)
    return Consent(paid, frozenset(all_platforms()) - off if off else None)


def _row_of(token: Token) -> TokenRow:
    links = tuple([("link", entry.url) for entry in token.entries if entry.stored_at == token.stored_at])
    return TokenRow(token.address, token.symbol, token.image, token.launched_at, links, token.source)
