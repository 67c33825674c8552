"""What a kill costs."""

import statistics
from collections.abc import Iterator

import trio

from bench.rig import Rig, Row
from socialrec.sandbox.samples import sample_tokens
from socialrec.sandbox.settings import sandboxed
from socialrec.settings import Settings
from tests.support.disturbing import kill_and_finish, undisturbed
from tests.support.world import World


def world_of(rig: Rig) -> World:
    """The rig as the tests' helpers take it."""
    settings = Settings(mongo_uri=rig.uri, rate_scale=float("inf"))
    return World(sandboxed(settings, gateway=rig.sandbox.url, database=rig.database.name), rig.sandbox, rig.database)


def kills(rig: Rig) -> Iterator[Row]:
    """Runs of 500 tokens, each killed at a random moment and run again. Each must end as if undisturbed."""
    rig.reset(latency=0.02, apify_run_seconds=0.2)
    world, tokens, bills = world_of(rig), rig.write(sample_tokens(500)), []
    reference = trio.run(undisturbed, world, tokens)
    for seed in range(rig.sized(12)):
        was_hit, bill = trio.run(kill_and_finish, world, tokens, reference, seed)
        bills += [bill] * was_hit  # A run may end before its moment comes.
        trio.run(world.start_over)
    lost = [float(bill["twitterapi"].repeat_usd) for bill in bills] or [0.0]
    yield {
        "runs killed": len(bills),
        "dollars a run": float(reference.usd),
        "runs that paid nothing twice": sum(not bill.paid_repeats for bill in bills),
        "dollars paid twice, mean": statistics.mean(lost),
        "most": max(lost),
    }
