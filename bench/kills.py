"""Kills `socialrec record` with SIGKILL at random moments, reruns it, and reports what was paid twice.

Each round must end with the statuses, object keys and links of an undisturbed run, a clean `verify`, and no
Apify run started twice. Run it with `python -m bench.kills`.
"""

import argparse
import json
import math
import statistics
import tempfile
from pathlib import Path

import pymongo
import trio

from socialrec.local.server import using
from socialrec.sandbox.control import start_sandbox
from socialrec.sandbox.samples import sample_tokens
from socialrec.sandbox.settings import sandboxed
from socialrec.settings import Settings
from tests.support.disturbing import kill_and_finish, undisturbed
from tests.support.world import World, write_tokens

RESULTS = Path(__file__).parent / "results" / "kills.json"


async def measure(folder, uri, client, rounds, tokens, latency):
    async with start_sandbox(latency=latency, apify_run_seconds=0.2) as sandbox:
        settings = sandboxed(Settings(mongo_uri=uri, rate_scale=math.inf), gateway=sandbox.url, database="kills")
        world = World(settings, sandbox, client["kills"])
        path = write_tokens(folder / "tokens.jsonl", sample_tokens(tokens))
        reference = await undisturbed(world, path)
        losses, seed = [], 0
        while len(losses) < rounds:
            hits, bill = await kill_and_finish(world, path, reference, seed)
            if hits:  # A run that ended before its moment came was not killed, and does not count.
                losses.append((bill.paid_repeats, bill["twitterapi"].repeat_usd))
            await world.start_over()
            seed += 1
    targets, dollars = zip(*losses, strict=True)
    return {
        "killed_runs": rounds,
        "tokens": tokens,
        "latency_seconds": latency,
        "undisturbed_usd": str(reference.usd),
        "kills_that_lost_nothing": targets.count(0),
        "targets_paid_twice": {"mean": statistics.mean(targets), "most": max(targets)},
        "usd_paid_twice": {"mean": f"{statistics.mean(dollars):.5f}", "most": f"{max(dollars):.5f}"},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--tokens", type=int, default=500)
    parser.add_argument("--latency", type=float, default=0.02, help="seconds before each reply")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        using(Path(folder)) as uri,
        pymongo.MongoClient(uri, tz_aware=True) as client,
    ):
        result = trio.run(measure, Path(folder), uri, client, options.rounds, options.tokens, options.latency)
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(result, indent=2))
    print(RESULTS.read_text())


if __name__ == "__main__":
    main()
