"""What each of a token's links showed and when, with the replies that say so."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import attrs

from socialrec.model import Observation, Status
from socialrec.model.observations import reply_id_of
from socialrec.model.profiles import profile_target
from socialrec.platforms.walking import WHOLE_BUNDLE, replay
from socialrec.reports.changes import Change, ChangeKind, changes
from socialrec.reports.facts import EntryFacts, TokenFacts
from socialrec.reports.seen import Difference, Seen, differences, objects_in
from socialrec.store import Database
from socialrec.store.looks import body_places, latest_looks
from socialrec.store.observations import read_observations

LOOKS = 20
"""Of each link: the latest so many, and those that were made for this token."""


@attrs.frozen(kw_only=True)
class Look:
    at: datetime
    provider: str | None
    status: Status
    reason: str | None
    redirect: str | None
    seen: Seen | None
    """What the link named."""
    is_met: bool
    """Whether the token's signals rest on it."""
    bodies: Sequence[tuple[str, int]]
    """Each is a stored reply's id, and the place of a response in it."""


@attrs.frozen
class Moment:
    at: datetime
    what: str
    """`launched`, `graduated`, `profile`, `added`, `look` or `change`."""
    url: str | None = None
    looks: list[Look] = attrs.field(factory=list)
    """The first, and then those that found the same but for counters."""
    differences: Sequence[Difference] = ()
    """From the last look that read it."""
    change: Change | None = None
    """One that these looks do not show, such as a rename that was seen on another post."""


@attrs.frozen
class Timeline:
    moments: list[Moment]
    """Oldest first."""
    cut: list[str]
    """The links that may have further looks."""


async def timeline(database: Database, token: TokenFacts) -> Timeline:
    profile = profile_target(token.address).id
    targets = {entry.url: entry.link.target.id for entry in token.entries if entry.link.target}
    latest = await latest_looks(database, {profile, *targets.values()}, LOOKS)
    ids = {look.id for own in latest.values() for look in own}
    ids.update(id for entry in token.entries for look in entry.entry.looks[-LOOKS:] for id in look)
    stored = await read_observations(database, ids) | {
        each.id: each for entry in token.entries for each in entry.observations if each.id
    }
    bodies = await body_places(database, set(map(reply_id_of, stored)))
    observations = sorted(stored.values(), key=lambda each: (each.observed_at, each.id))
    moments = [Moment(token.launched_at, "launched")] if token.launched_at else []
    if (curve := token.token.graduation) and curve.graduated:
        moments.append(Moment(curve.observed_at, "graduated"))
    if told := [_look(each, None, bodies) for each in observations if each.target.id == profile and each.provider]:
        moments.append(Moment(told[0].at, "profile", looks=told))
    for entry in token.entries:
        moments += _of_entry(entry, observations, bodies)
    shown = {moment.at for moment in moments}
    moments += [
        Moment(each.at, "change", change=each)
        async for each in changes(database, address=token.address)
        if each.at not in shown and each.kind not in (ChangeKind.LINK_ADDED, ChangeKind.GRADUATED)
    ][-LOOKS:]
    cut = [url for url, id in targets.items() if len(latest[id]) == LOOKS]
    return Timeline(sorted(moments, key=lambda moment: moment.at), cut)


def _of_entry(entry: EntryFacts, every: Sequence[Observation], bodies: Mapping[str, list[int]]) -> Iterator[Moment]:
    if entry.entry.added_at:
        yield Moment(entry.entry.added_at, "added", entry.url)
    own, last, last_read = entry.entry.all_observations, None, list[Seen]()
    for each in every:
        is_own = each.id in own
        if not (
            each.target == entry.link.target or (is_own and (each.result.redirect or each.target.kind == WHOLE_BUNDLE))
        ):
            continue
        if not is_own and each.result.status is not Status.OK and each.spelling not in (None, entry.link.url):
            continue  # A failure under another spelling says nothing of this one.
        is_read = each.result.status is Status.OK and not each.result.redirect
        bundle = replay(entry.entry, [each], stay=True).bundle if is_read else None
        objects = objects_in(bundle.rows)[:1] if bundle else []
        look = _look(each, objects[0] if objects else None, bodies, is_met=each.id in entry.entry.observations)
        changed = list(_changes(last_read, objects))
        if last and _state(last.looks[0]) == _state(look) and not changed and not look.is_met:
            last.looks.append(look)
        else:
            yield (last := Moment(look.at, "look", entry.url, [look], changed))
        last_read = objects or last_read


def _state(look: Look) -> tuple[Status, str | None]:
    return look.status, look.redirect


def _changes(before: Sequence[Seen], after: Sequence[Seen]) -> Iterator[Difference]:
    if before and after:
        if before[0].id != after[0].id:
            yield Difference(before[0].id, "owner", before[0].id, after[0].id, after[0].observed_at)
        # None is what this provider did not give.
        yield from (
            each
            for each in differences(before, after)
            if each.field not in before[0].metrics and each.after is not None and each.before is not None
        )


def _look(each: Observation, seen: Seen | None, bodies: Mapping[str, list[int]], *, is_met: bool = False) -> Look:
    reply = reply_id_of(each.id or "")
    return Look(
        at=each.observed_at,
        provider=each.provider,
        status=each.result.status,
        reason=each.result.reason,
        redirect=each.result.redirect,
        seen=seen,
        is_met=is_met,
        bodies=[(reply, place) for place in bodies.get(reply, ())],
    )
