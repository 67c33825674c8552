"""Random tokens, timings and faults, from a seed. Whatever happens, the invariants and the money rules hold."""

import random
from decimal import Decimal

import pytest
import trio

from socialrec.sandbox.samples import sample_tokens
from tests.support.world import token

PAID = ("twitterapi", "apify")
FAULTS = [
    *((provider, effect) for provider in PAID for effect in (401, 402, 429, 500, "drop")),
    *((provider, effect) for provider in ("telegram", "web", "rdap", "shortlinks") for effect in (429, 503, "drop")),
]


def random_tokens(chance, seed):
    """Few targets on many tokens, so that askers meet."""
    urls = [
        row[field] for row in sample_tokens(90, seed=seed) for field in ("twitter", "telegram", "website") if row[field]
    ]
    return [token(*chance.sample(urls, chance.randrange(4))) for _ in range(120)]


async def use_recorder(world, chance, rows, cap):
    """One recorder, fed by every way in at random moments, and perhaps cancelled."""

    async def later(function, *arguments):
        await trio.sleep(chance.uniform(0, 0.15))
        await function(*arguments)

    async with world.recorder(
        budget=cap, pause_seconds=0, apify_linger_seconds=0.1, expand_seconds=chance.choice([0, 5])
    ) as recorder:
        with trio.move_on_after(chance.choice([chance.uniform(0, 0.3), 60])) as scope:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(later, recorder.record_many, chance.sample(rows, 60))
                nursery.start_soon(later, recorder.retry)
                for row in chance.sample(rows, 30):
                    nursery.start_soon(later, chance.choice([recorder.record, recorder.submit]), row)
        if scope.cancelled_caught:
            raise InterruptedError


async def survive(*arguments):
    try:
        await use_recorder(*arguments)
    except InterruptedError:
        return


@pytest.fixture(autouse=True)
def _quick_adoption(monkeypatch):
    monkeypatch.setattr("socialrec.platforms.apify.runs.SETTLE_SECONDS", 0.3)


@pytest.mark.parametrize("seed", range(8))
async def test_invariants_hold(world, seed):
    chance = random.Random(seed)
    rows = random_tokens(chance, seed)
    cap = Decimal(chance.choice(["0.004", "0.02", "5"]))
    await world.sandbox.configure(plain=False, seed=seed, latency=chance.uniform(0, 0.03), apify_run_seconds=0.05)
    for _ in range(2):
        for provider, effect in chance.sample(FAULTS, 2):
            await world.sandbox.fail(provider, effect, times=chance.randint(1, 6))
        async with trio.open_nursery() as nursery:
            for _ in range(chance.randint(1, 3)):
                nursery.start_soon(survive, world, chance, rows[:100], cap)
        await world.assert_clean()
        assert (await world.sandbox.bill()).usd <= cap

    await world.sandbox.heal()
    world.move_clock(hours=2)
    summary = await world.record(*rows)
    await world.assert_clean()
    assert await world.paid_twice() == []
    assert summary.converged == len(rows)
