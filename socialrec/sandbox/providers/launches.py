"""The tokens that the upstreams know."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime
from heapq import merge
from typing import NamedTuple

from socialrec.sandbox.facts import Token
from socialrec.sandbox.invent import DAY, PRESENT
from socialrec.sandbox.samples import GAP_MS, SampleToken, launch, launch_at
from socialrec.sandbox.world import World, given


class Listing(NamedTuple):
    """One token as one upstream has it."""

    created_ms: int
    address: str
    symbol: str
    image: str
    links: dict[str, str]


def find_token(world: World, upstream: str, address: str) -> Listing | None:
    if world.hides(address):
        return None
    scripted = world.scripted(Token)
    if fact := scripted.get(f"{upstream}:{address}") or scripted.get(address):
        return _scripted(world, fact) if fact.state == "alive" else None
    if sample := launch_at(address):
        listing = _listing(sample)
    elif 32 <= len(address) <= 44 and world.find(Token, address).state == "alive":
        listing = _borrowed(world, address)
    else:
        return None
    # DexScreener has links for a minority. Of those, Jupiter lacks some that are not among the launches.
    roll = 0 if world.options["plain"] else world.dice("coverage", address).below(100)
    lacks_links = {"dexscreener": roll >= 30, "jupiter": 20 <= roll < 30 and not sample}.get(upstream)
    return listing._replace(links={}) if lacks_links else listing


def launches(world: World, upstream: str, first_ms: int, last_ms: int, newest_first: bool) -> Iterator[Listing]:
    """The launches in a stretch of time, both ends included."""
    if world.hidden is not None:
        return iter(())
    scripted = world.scripted(Token)
    dated = world.launch_times[
        bisect_left(world.launch_times, (first_ms,)) : bisect_left(world.launch_times, (last_ms + 1,))
    ]
    listed = (
        one
        for at, address in (dated[::-1] if newest_first else dated)
        if (one := find_token(world, upstream, address)) and one.created_ms == at
    )
    if (seconds := world.options["launch_seconds"]) is None:
        return listed
    last_ms = int(min(last_ms, (world.options["launches_until"] or math.inf) * 1000))
    gap = round(seconds * 1000)
    indexes = range(-(-first_ms // gap), last_ms // gap + 1)
    samples = (launch(world.options["seed"], gap, n) for n in (indexes[::-1] if newest_first else indexes))
    invented = (_listing(sample) for sample in samples if sample["address"] not in scripted)
    return merge(listed, invented, reverse=newest_first)


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def _links(twitter: str | None, telegram: str | None, website: str | None) -> dict[str, str]:
    return {name: url for name, url in (("twitter", twitter), ("telegram", telegram), ("website", website)) if url}


def _listing(sample: SampleToken) -> Listing:
    created = _milliseconds(datetime.fromisoformat(sample["created_at"]))
    links = _links(sample["twitter"], sample["telegram"], sample["website"])
    return Listing(created, sample["address"], sample["symbol"], sample["image"], links)


def _borrowed(world: World, address: str) -> Listing:
    """Any other address gets the profile of a launch from the month before the samples."""
    before = world.dice("token", address).below(30 * DAY * 1000)
    sample = launch(world.options["seed"], GAP_MS, (PRESENT * 1000 - before) // GAP_MS)
    return _listing(sample)._replace(address=address)


def _scripted(world: World, fact: Token) -> Listing:
    invented = _borrowed(world, fact.id)
    return Listing(
        _milliseconds(fact.created_at) if fact.created_at else invented.created_ms,
        fact.id,
        given(fact.symbol, invented.symbol),
        given(fact.image, invented.image),
        _links(fact.twitter, fact.telegram, fact.website),
    )
