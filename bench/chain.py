"""Tokens from the chain, through real `socialrec` processes. Run it with `python -m bench.chain [PART...]`.

whole      `watch` with no key, across dropped connections, 429s and a kill -9. Launches and limits keep their real
           proportion, with time run faster. Jupiter is down, so that its list hides no gap.
latency    from a launch's log line until its X and site entries are stored, at 10 launches a second, with providers
           answering after 100 ms and the limits lifted. The store is polled, so the delays are upper bounds.
addresses  `record` of bare addresses under the real limits, with time run faster and only GitHub's links looked up.
           Our own work is not scaled, so the times are upper bounds.
"""

import argparse
import contextlib
import json
import math
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import pymongo
import trio

from socialrec.local.server import using
from socialrec.platforms import all_keys
from socialrec.platforms.links import platform_of
from socialrec.sandbox.control import start_sandbox
from socialrec.sandbox.samples import launch, launch_at, sample_tokens
from socialrec.sandbox.settings import sandboxed
from socialrec.settings import Settings
from tests.support.disturbing import start
from tests.support.world import World, eventually

RESULTS = Path(__file__).parent / "results" / "chain.json"
NO_KEYS = dict.fromkeys([*all_keys(), "solana_tracker_api_key"])
FEW_LINKS = ("--platforms", "gh")
"""Where time is run faster, looking up every link would make the processor the limit."""

LAUNCHES, LAUNCH_MS, REAL_LAUNCH_MS = 5000, 25, 2000
MISHAPS = ("drop", "429", "drop", "kill", "429", "drop")
TIMED_LAUNCHES, TIMED_MS = 600, 100
ADDRESSES, ADDRESS_SCALE = 10_000, 15
UPSTREAMS = ("solana", "ipfs", "jupiter", "dexscreener")


def percentiles(seconds, unit, factor, percents):
    ordered = sorted(seconds)
    return {
        f"p{percent}_{unit}": round(ordered[(len(ordered) - 1) * percent // 100] * factor, 1)
        for percent in percents
        if ordered
    }


@contextlib.asynccontextmanager
async def running(world, *arguments, **changes):
    process = await start(world, *arguments, **changes)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGKILL)
        with trio.CancelScope(shield=True):
            await process.wait()


def coming_launches(gap_ms, count):
    """The Unix time of each of the sandbox's next launches, by address."""
    first = math.ceil((time.time() + 1) * 1000 / gap_ms)
    return {launch(0, gap_ms, index)["address"]: index * gap_ms / 1000 for index in range(first, first + count)}


async def whole(world):
    scale, tokens = REAL_LAUNCH_MS / LAUNCH_MS, world.db.tokens
    await world.sandbox.configure(launch_seconds=LAUNCH_MS / 1000, rate_scale=scale)
    await world.sandbox.fail("jupiter", 503)
    async with contextlib.AsyncExitStack() as stack:

        async def watch():
            return await stack.enter_async_context(running(world, "watch", *FEW_LINKS, rate_scale=scale, **NO_KEYS))

        process = await watch()
        await eventually(tokens.find_one)
        wanted = coming_launches(LAUNCH_MS, LAUNCHES)
        first, last = min(wanted.values()), max(wanted.values())
        await world.sandbox.configure(launches_until=last + LAUNCH_MS / 2000)
        for number, mishap in enumerate(MISHAPS, 1):
            await trio.sleep(max(0, first + (last - first) * number / (len(MISHAPS) + 1) - time.time()))
            if mishap == "kill":
                process.kill()
                await trio.sleep(3)
                process = await watch()
            else:
                await world.sandbox.fail("solana", "drop", seconds=1)
                if mishap == "429":
                    await world.sandbox.fail("solana", 429, seconds=3, retry_after=1)
        await trio.sleep(max(0, last - time.time()))
        read = {"_id": {"$in": list(wanted)}, "creator": {"$ne": None}, "profile_awaited": None}
        with trio.move_on_after(30) as stalled:
            most = 0
            while (count := tokens.count_documents(read)) < LAUNCHES:
                if count > most:
                    most, stalled.relative_deadline = count, 30
                await trio.sleep(1)
        behind = time.time() - last
    stored, bill = tokens.distinct("_id"), await world.sandbox.bill()
    return {
        "launches": LAUNCHES,
        "missed": len(wanted.keys() - stored),
        "without_creator_or_metadata": len(wanted.keys() & stored) - tokens.count_documents(read),
        "forged": sum(launch_at(address) is None for address in stored),
        "forgeries_seen": world.db.signatures.count_documents({"mints": []}),
        "mishaps": Counter(MISHAPS),
        "node_requests_spoiled": bill["solana"].faulted,
        "transactions_fetched": len(await world.sandbox.lookups("solana", "transaction")),
        "seconds_after_the_last_launch": round(behind, 1),
        "time_scale": scale,
    }


async def latency(world):
    await world.sandbox.configure(launch_seconds=TIMED_MS / 1000, latency=0.1)
    await world.sandbox.fail("jupiter", 503)
    delays = []
    async with running(world, "watch"):
        await eventually(lambda: world.db.tokens.estimated_document_count() > 50)
        waiting = coming_launches(TIMED_MS, TIMED_LAUNCHES)
        with trio.move_on_after(TIMED_LAUNCHES * TIMED_MS / 1000 + 15):
            while waiting:
                await trio.sleep(0.02)
                launched = [address for address, at in waiting.items() if at < time.time()]
                query = {"_id": {"$in": launched}, "profile_awaited": None}
                found = list(world.db.tokens.find(query, {"social_urls.url": 1, "social_urls.status": 1}))
                for token in found:
                    entries = [each for each in token["social_urls"] if platform_of(each["url"]) in ("x", "web")]
                    if all(each["status"] != "pending" for each in entries):
                        delay = time.time() - waiting.pop(token["_id"])
                        delays += [delay] if entries else []
    return {
        "launches": TIMED_LAUNCHES,
        "with_x_or_a_site": len(delays),
        "never_stored": len(waiting),
        "over_a_second": sum(delay > 1 for delay in delays),
        **percentiles(delays, "ms", 1000, (50, 90, 99, 100)),
    }


async def addresses(world):
    await world.sandbox.configure(rate_scale=ADDRESS_SCALE)
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
        file.write("".join(row["address"] + "\n" for row in sample_tokens(ADDRESSES)))
        file.flush()
        arguments = "record", file.name, *FEW_LINKS
        async with running(world, *arguments, rate_scale=ADDRESS_SCALE, **NO_KEYS) as process:
            began = time.time()
            while process.poll() is None and world.db.tokens.estimated_document_count() < ADDRESSES:  # noqa: ASYNC110
                await trio.sleep(0.2)
            stored_after = time.time() - began
            await process.wait()
            ended_after = time.time() - began
    bill = await world.sandbox.bill()
    upstreams = {
        name: {
            "requests": line.requests,
            "refused_by_a_limit": line.rate_limited,
            "last_request_after_s": round((line.last_at - began) * ADDRESS_SCALE),
        }
        for name in UPSTREAMS
        if (line := bill[name]).requests
    }
    hosts = Counter(uri.split("/")[2] for uri in world.db.tokens.distinct("uri"))
    return {
        "addresses": ADDRESSES,
        "stored": world.db.tokens.count_documents({}),
        "all_stored_after_s": round(stored_after * ADDRESS_SCALE),
        "all_metadata_read_after_s": round(ended_after * ADDRESS_SCALE),
        "metadata_still_owed": world.db.tokens.count_documents({"profile_owed": "metadata"}),
        "upstreams": upstreams,
        "uris_by_host": hosts,
        "time_scale": ADDRESS_SCALE,
    }


PARTS = {part.__name__: part for part in (whole, latency, addresses)}


async def measure(name, uri, client):
    async with start_sandbox() as sandbox:
        settings = sandboxed(Settings(mongo_uri=uri, rate_scale=math.inf), gateway=sandbox.url, database=name)
        return await PARTS[name](World(settings, sandbox, client[name]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    names, results = parser.parse_args().parts or PARTS, {}
    with (
        tempfile.TemporaryDirectory() as folder,
        using(Path(folder)) as uri,
        pymongo.MongoClient(uri, tz_aware=True) as client,
    ):
        for name in names:
            results[name] = trio.run(measure, name, uri, client)
            print(name, json.dumps(results[name], indent=2), flush=True)
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
