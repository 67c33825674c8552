"""Draws bad days for every provider at random, lets the world recover, and compares with an undisturbed run.

Run it with `python -m bench.bad_days`. A seed that fails is printed with its faults.
"""

import argparse
import logging
import math
import sys
import tempfile
from pathlib import Path

import pymongo
import trio

from socialrec.local.server import using
from socialrec.platforms.apify import runs
from socialrec.sandbox.control import start_sandbox
from socialrec.sandbox.settings import sandboxed
from socialrec.settings import Settings
from tests.support.bad_days import live_through, prepare
from tests.support.world import World


async def count_failures(uri, client, seeds):
    async with start_sandbox() as sandbox:
        settings = sandboxed(Settings(mongo_uri=uri, rate_scale=math.inf), gateway=sandbox.url, database="bad_days")
        world, failed = World(settings, sandbox, client["bad_days"]), 0
        rows, reference = await prepare(world)
        for seed in seeds:
            try:
                await live_through(world, rows, reference, seed)
            except AssertionError as error:
                failed += 1
                print(f"seed {seed}: {error}", flush=True)
        return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    runs.SETTLE_SECONDS = 0.2
    with (
        tempfile.TemporaryDirectory() as folder,
        using(Path(folder)) as uri,
        pymongo.MongoClient(uri, tz_aware=True) as client,
    ):
        failed = trio.run(count_failures, uri, client, range(options.first, options.first + options.seeds))
    print(f"{options.seeds - failed} of {options.seeds} seeds ended as if undisturbed.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
