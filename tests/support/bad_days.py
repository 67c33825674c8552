"""Bad days drawn at random for every provider."""

import random
from decimal import Decimal

import trio

from socialrec.sandbox.bad_days import BAD_DAYS, Fault
from socialrec.sandbox.facts import Token
from socialrec.sandbox.samples import sample_tokens
from tests.support.urls import instagram, profile, tiktok, tweet
from tests.support.world import new_address, token

QUICK = {"request_seconds": 0.5, "pause_seconds": 0, "expand_seconds": 0}
# A false answer cannot be told from a true one if the very next request finds the provider well again.
_LIES = ("missing", "false_private", "false_restricted", "renamed_field", "no_identity", "unmatched_items")
_LIES += ("maintenance", "broken_json")
_WAITED_OUT = ("endless_run",)


async def prepare(world):
    """Gives tokens on every platform, some as bare addresses, and the graph of an undisturbed run."""
    await world.sandbox.configure(plain=False, latency=0.002)
    bare = [Token(new_address(), twitter=tweet(n), upstream=each) for n, each in enumerate(("jupiter", "dexscreener"))]
    await world.sandbox.script(*bare)
    others = ("https://youtu.be/AbCdEfGhIj{}", "https://github.com/ann/frog{}", "https://redd.it/1abc2{}")
    rows = [token(tiktok(n), instagram(n), profile(n), *(url.format(n) for url in others)) for n in range(3)]
    rows += [*sample_tokens(40), *(each.id for each in bare)]
    await settle(world, rows)
    return rows, world.graph()


async def settle(world, rows):
    for _ in range(4):
        world.move_clock(hours=2)
        async with world.recorder(expand_seconds=0, budget=Decimal(9)) as recorder:
            if (await recorder.record_many(rows)).complete & (await recorder.retry()).complete:
                return
    raise AssertionError("it does not finish, though every provider is well")


def draw(chance):
    for provider, effects in BAD_DAYS.items():
        if provider != "slack" and chance.random() < 0.6:
            effect = chance.choice([*(each for each in effects if each not in _WAITED_OUT), 429, 500, 503])
            times = None if effect in _LIES else chance.choice([None, 1, 3, 10])
            # A website's status is its own, and a run's long poll is given its time.
            seconds = 1 if provider == "apify" and effect in ("hang", "silence") else None
            yield Fault(provider, effect, times=times, seconds=seconds)


async def live_through(world, rows, reference, seed):
    chance = random.Random(seed)
    await world.start_over()
    cap, drawn = Decimal(chance.choice(["0.02", "0.1", "9"])), list(draw(chance))
    faults = " ".join(f"{fault.provider}={fault.effect}*{fault.times}" for fault in drawn)
    keys = chance.choice([{}, {}, {"x_api_key": None}])

    async def play(fault):
        await trio.sleep(chance.choice([0, chance.uniform(0, 0.2)]))
        await world.sandbox.play(fault)

    async with trio.open_nursery() as nursery:
        for fault in drawn:
            nursery.start_soon(play, fault)
        await world.record(*chance.sample(rows, len(rows)), budget=cap, **QUICK, **keys)
    await world.sandbox.heal()
    assert (await world.sandbox.bill()).usd <= cap, faults
    await settle(world, rows)
    graph = world.graph()
    statuses = [{entry for own in each["statuses"].values() for entry in own} for each in (graph, reference)]
    assert statuses[0] == statuses[1], (statuses[0] - statuses[1], faults)
    assert graph == reference, (graph["links"] ^ reference["links"], faults)
    await world.assert_clean()
