"""After any interruption the next run ends where an undisturbed one would, and pays for next to nothing twice."""

import os
import signal
from decimal import Decimal

import attrs
import pymongo
import pytest
import trio

from socialrec.local import server
from socialrec.sandbox.samples import sample_tokens
from socialrec.store import graph
from tests.support import disturbing
from tests.support.urls import profile, tiktok, tweet
from tests.support.world import World, eventually, token, write_tokens


@pytest.fixture
async def job(world, tmp_path):
    await world.sandbox.configure(plain=False, latency=0.02, apify_run_seconds=0.2)
    path = write_tokens(tmp_path / "tokens.jsonl", sample_tokens(400))
    return path, await disturbing.undisturbed(world, path)


@pytest.mark.parametrize("seed", range(3))
async def test_killed_runs_end_as_if_undisturbed(world, job, seed):
    hits, bill = await disturbing.kill_and_finish(world, *job, seed, kills=2)
    assert hits
    assert max((lookup.answered for lookup in await world.sandbox.lookups("twitterapi")), default=0) <= 1 + hits
    assert bill.usd - bill["twitterapi"].repeat_usd < job[1].usd * Decimal("1.5")


async def test_cap_holds_across_kills(world, job):
    path, reference = job
    for moment in (20, 60, 120):
        process = await disturbing.start(world, "record", path, "--budget", "0.04")
        await disturbing.wait_for_requests(world, process, moment)
        process.kill()
        await process.wait()
    assert (await world.command("record", path, "--budget", "0.04")).returncode == 3
    assert (await world.sandbox.bill()).usd <= Decimal("0.04")
    assert (await world.command("record", path, "--budget", "9")).returncode == 0
    await disturbing.assert_as_if_undisturbed(world, reference)


async def test_ctrl_c_stops_cleanly_and_the_same_command_goes_on(world, job):
    path, reference = job
    process = await disturbing.start(world, "record", path)
    await disturbing.wait_for_requests(world, process, reference.requests // 4)
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 130
    again = await world.command("record", path)
    assert again.returncode == 0 and "Going on from the store" in again.stderr
    assert (await disturbing.assert_as_if_undisturbed(world, reference)).paid_repeats == 0


async def test_killed_mongod_is_waited_for_and_nothing_is_paid_twice(settings, sandbox, tmp_path):
    with server.using(tmp_path) as uri, pymongo.MongoClient(uri, tz_aware=True) as client:
        world = World(attrs.evolve(settings, mongo_uri=uri), sandbox, client[settings.database])
        await sandbox.configure(plain=False, latency=0.05)
        path = write_tokens(tmp_path / "tokens.jsonl", sample_tokens(1200))
        reference = await disturbing.undisturbed(world, path)
        process = await disturbing.start(world, "record", path)
        await disturbing.wait_for_requests(world, process, reference.requests // 3)
        os.kill(server.status(tmp_path).pid, signal.SIGKILL)
        assert await process.wait() == 0
        bill = await disturbing.assert_as_if_undisturbed(world, reference)
        # The work runs dry once more, while the store is away, and its last bad news then takes a probe of its own.
        assert await world.paid_twice() == [] and bill.paid_repeats <= 1


async def cancel_when(world, condition, *rows, **changes):
    with trio.CancelScope() as scope:
        async with world.recorder(**changes) as recorder, trio.open_nursery() as nursery:
            nursery.start_soon(recorder.record_many, rows)
            await eventually(condition)
            scope.cancel()


def has_had(world, provider, requests):
    async def condition():
        return (await world.sandbox.bill())[provider].requests >= requests

    return condition


async def test_cancelled_recorder_stores_what_was_paid_for(world):
    await world.sandbox.configure(latency=0.5)
    rows = [token(profile(number)) for number in range(20)]
    await cancel_when(world, has_had(world, "twitterapi", 20), *rows)
    assert {world.entry(row)["status"] for row in rows} == {"ok"}


async def test_stop_is_bounded_and_is_never_booked_as_the_providers_failure(world):
    await world.sandbox.fail("twitterapi", "hang")
    row = token(profile(1))
    await cancel_when(world, has_had(world, "twitterapi", 1), row, drain_seconds=1)
    assert (world.entry(row)["status"], world.entry(row)["attempts"]) == ("pending", 0)
    assert world.db.ledger.find_one()["spent"] == 180


@pytest.mark.parametrize("start_reply_lost", [False, True])
async def test_apify_run_is_adopted_and_never_started_twice(world, start_reply_lost):
    await world.sandbox.configure(apify_run_seconds=1)
    if start_reply_lost:
        await world.sandbox.fail("apify", "hang", path="maxTotalChargeUsd", times=1)
    rows = [token(tiktok(number)) for number in range(5)]
    await cancel_when(world, has_had(world, "apify", 2 if start_reply_lost else 3), *rows)
    assert world.entry(rows[0])["status"] == "pending"
    assert (await world.record(*rows, token(tiktok(99)))).complete
    assert sorted(run.items for run in await world.sandbox.apify_runs()) == [1, 5]
    assert {world.entry(row)["attempts"] for row in rows} == {1}


async def test_half_written_token_is_finished_from_the_stored_result(world, monkeypatch):
    async def crash(*_):
        raise RuntimeError("after the links, before the entry")

    row = token(tweet(1))
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(graph, "join_venues", crash)
        await world.record(row)
    assert (world.entry(row)["status"], len(world.links(row))) == ("pending", 2)
    world.move_clock(days=30)
    await world.record(row)
    assert (world.entry(row)["status"], world.entry(row)["attempts"], len(world.links(row))) == ("ok", 1, 2)
    assert len(world.db.metric_series.find_one()["points"]) == await world.calls() == 1
    await world.assert_clean()


async def test_process_that_was_frozen_past_its_lease_does_not_pay_for_what_was_taken_over(world, tmp_path):
    path = write_tokens(tmp_path / "tokens.jsonl", [token(profile(number)) for number in range(40)])
    frozen = await disturbing.start(world, "record", path, rate_scale=0.2)
    await disturbing.wait_for_requests(world, frozen, 3)
    frozen.send_signal(signal.SIGSTOP)
    assert (await world.command("record", path)).returncode == 0
    frozen.send_signal(signal.SIGCONT)
    assert await frozen.wait() == 0
    assert (await world.sandbox.bill()).paid_repeats <= 1
    await world.assert_clean()
