"""Runs `socialrec record` in real processes and kills them, for the tests and the benchmarks."""

import random
import signal
import subprocess
from decimal import Decimal

import attrs
import trio

from tests.support.world import command_line

QUICK_LEASE = {"lease_seconds": 1}


async def start(world, *arguments, **changes):
    process = await trio.lowlevel.open_process(
        command_line(*arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=world.environment(**QUICK_LEASE, **changes),
    )
    world.processes.append(process)
    return process


async def wait_for_requests(world, process, count):
    """Until the sandbox has had so many requests in all, or the process has ended."""
    while process.poll() is None and (await world.sandbox.bill()).requests < count:  # noqa: ASYNC110
        await trio.sleep(0.005)


@attrs.frozen
class Undisturbed:
    graph: dict
    requests: int
    usd: Decimal


async def undisturbed(world, path):
    """Record the file, note the result, and start over."""
    assert (await world.command("record", path)).returncode == 0
    bill = await world.sandbox.bill()
    result = Undisturbed(world.graph(), bill.requests, bill.usd)
    await world.start_over()
    return result


async def kill_and_finish(world, path, reference, seed, *, kills=1, options=()):
    """SIGKILL the run at random moments, run it to its end, and check all that must hold. Gives the bill."""
    chance = random.Random(seed)
    hits = 0
    for moment in sorted(chance.randrange(1, reference.requests) for _ in range(kills)):
        process = await start(world, "record", path, *options)
        await wait_for_requests(world, process, moment)
        await trio.sleep(chance.uniform(0, 0.03))
        process.send_signal(signal.SIGKILL)
        hits += await process.wait() == -signal.SIGKILL
    finished = await world.command("record", path, *options, **QUICK_LEASE)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return hits, await assert_as_if_undisturbed(world, reference)


async def assert_as_if_undisturbed(world, reference):
    for name, found in world.graph().items():
        found, wanted = (
            set(map(str, each.items())) if name == "statuses" else each for each in (found, reference.graph[name])
        )
        assert found == wanted, f"{name} differ: {sorted(found ^ wanted)[:6]}"
    await world.assert_clean()
    bill = await world.sandbox.bill()
    assert bill["apify"].repeats == 0, "an Apify run was started twice"
    counted = sum(line["spent"] for line in world.db.ledger.find())
    assert counted >= bill.usd * 1_000_000, "the ledger shows less than was billed"
    return bill
