"""Follows an entry through its redirects to a bundle. Recording, pricing and reading back all go this one way."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs

from socialrec.model import Bundle, Entry, Observation, Placed, Result, Status, Target, object_id
from socialrec.model.status import UNSETTLED
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Ask, Link
from socialrec.platforms.gather import follow
from socialrec.platforms.links import classify
from socialrec.settings import Settings

MAX_HOPS = 5
"""How many redirects from one target to another an entry follows."""
WHOLE_BUNDLE = "bundle"
"""The kind of an observation that holds an entry's rows with their depths, as format 1 had assembled them."""

_MOVED = Result(Status.NOT_FOUND, "moved")
_NOT_READ = Bundle(Status.UNSUPPORTED)
_NOT_ASKED = Result(Status.SKIPPED_PAID)


class Walk(NamedTuple):
    links: list[Link]
    """The entry's own, then each that a redirect led to."""
    bundle: Bundle | None
    """None while an observation is still to come."""
    own: Placed | None = None
    """What the entry's URL has itself, though it leads elsewhere. An `ok` bundle has this row too."""

    @property
    def resolved_url(self) -> str | None:
        return self.links[-1].url if len(self.links) > 1 else None


def walk(
    entry: Entry,
    ask: Ask,
    settings: Settings,
    declined: Callable[[Link], Bundle | None] = lambda _: None,
    *,
    stay: bool = False,
) -> Walk:
    """With `stay` it keeps to where the entry led before: the token linked what was there, not what is now."""
    links = [classify(entry.final_url if stay else entry.url)]
    if stay:
        ask = functools.partial(_without_redirects, ask)
    left_at = entry.stored_at
    while True:
        link = links[-1]
        bundle = declined(link)
        if entry.subject and link.url == classify(entry.final_url).url:
            link = attrs.evolve(link, subject=entry.subject, subtype=entry.subtype)
            bundle = bundle or (_NOT_READ if _met_own_part(entry) else None)
        bundle = bundle or _gather(entry, link, ask, settings)
        if bundle is None or not bundle.redirect:
            break
        if len(links) > MAX_HOPS:
            return Walk(links, Bundle(Status.BLOCKED, "too_many_redirects"))
        left_at = (len(links) == 1 and bundle.observed_at) or left_at
        links.append(classify(bundle.redirect))
    if len(links) == 1 and not (stay and entry.resolved_url):
        return Walk(links, bundle)
    first = classify(entry.url)
    own_part = None if declined(first) else all_platforms()[first.platform].own_part
    if own_part is None:
        return Walk(links, bundle)
    own = own_part(first, links[-1].url, left_at, ask, settings)
    if own is None or bundle is None:
        return Walk(links, None)
    return Walk(links, _joined(bundle, own, links[-1].platform == first.platform), next(iter(own.rows), None))


def _met_own_part(entry: Entry) -> bool:
    first = classify(entry.url)
    own = first.target and object_id("content", first.platform, first.target.key)
    return entry.resolved_url is not None and entry.subject == own


def _joined(there: Bundle, own: Bundle, is_same_platform: bool) -> Bundle:
    """The entry takes the status of where it leads, unless that is a page which nobody reads, such as a tool's."""
    if own.rows and there.status is Status.OK:
        due_at = min(filter(None, (there.due_at, own.due_at)), default=None)
        return attrs.evolve(there, rows=(*there.rows, *own.rows), owed=(*there.owed, *own.owed), due_at=due_at)
    if own.rows and is_same_platform and there.status is Status.UNSUPPORTED:
        if own.status is Status.OK:
            return own
        if own.status in UNSETTLED:
            return Bundle(own.status, own.reason, due_at=own.due_at)
        return attrs.evolve(there, owed=own.owed)
    return there


def _gather(entry: Entry, link: Link, ask: Ask, settings: Settings) -> Bundle | None:
    if link.row:
        return Bundle(Status.OK, rows=(Placed(link.row, 0, entry.stored_at),))
    own = all_platforms()[link.platform].gather
    return own(link, ask, settings) if own else follow(link, ask)


def _without_redirects(ask: Ask, target: Target) -> Observation | None:
    found = ask(target)
    return attrs.evolve(found, result=_MOVED) if found and found.result.redirect else found


def replay(entry: Entry, observations: Sequence[Observation], *, stay: bool = False) -> Walk:
    """What these observations come to for the entry, whatever the settings are by now. It always has a bundle."""
    if observations and observations[0].target.kind == WHOLE_BUNDLE:
        whole = observations[0]
        assert whole.result.facts
        rows = zip(whole.result.rows, whole.result.facts["depths"], strict=True)
        placed = tuple([Placed(row, depth, whole.observed_at) for row, depth in rows])
        return Walk([classify(entry.final_url)], Bundle(Status.OK, rows=placed))
    by_target: dict[Target, Observation] = {}
    for observation in observations:
        # A later one stands in only for a part that could not be read at first.
        if observation.target not in by_target or by_target[observation.target].result.status is not Status.OK:
            by_target[observation.target] = observation
    return replay_with(entry, lambda target: by_target.get(target) or _renamed(target, observations), stay=stay)


def replay_with(entry: Entry, find: Ask, *, stay: bool = False) -> Walk:
    """A target of which `find` has no observation counts as not asked about."""
    return walk(
        entry, lambda each: find(each) or Observation(each, _NOT_ASKED, entry.stored_at), _any_settings(), stay=stay
    )


def replay_look(entry: Entry, observations: Sequence[Observation]) -> Bundle:
    """The bundle of one of an entry's looks. One that filled in owed parts followed no redirect."""
    bundle = replay(entry, observations).bundle
    may_have_stayed = entry.status is Status.OK and not any(each.result.redirect for each in observations)
    if bundle and bundle.status is not Status.OK and may_have_stayed:
        bundle = replay(entry, observations, stay=True).bundle
    assert bundle
    return bundle


def _renamed(target: Target, observations: Sequence[Observation]) -> Observation | None:
    """New rules can give a stored URL another key. Its observation is then the one of a URL that cleans to this."""
    for observation in observations:
        if observation.spelling and classify(observation.spelling).target == target:
            return observation
    return None


@functools.cache
def _any_settings() -> Settings:
    return Settings()
