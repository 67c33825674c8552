"""E. Paths."""

import signal

import trio

from socialrec.sandbox.facts import Token
from tests.rubric.cases import case, requests, standing
from tests.support.disturbing import QUICK_LEASE, start
from tests.support.urls import channel, profile, site, tweet
from tests.support.world import eventually, new_address, token


@case("E-01")
async def test_same_token_again_changes_nothing(world, case):
    row = token(tweet(1), channel(1), site(1))
    await world.record(row)
    stored, links = world.stored(row), world.links(row)
    await world.sandbox.clear_bill()
    assert (await world.record(row)).statuses["ok"] == 3
    assert await requests(world) == 0
    assert (world.stored(row), world.links(row)) == (stored, links)


@case("E-02")
async def test_after_a_kill_only_what_was_pending_is_looked_up(world, case):
    row = {"address": new_address()}
    await world.sandbox.script(Token(row["address"], twitter=tweet(1), telegram=channel(1), website=profile(1)))
    await world.sandbox.fail("telegram", "hang")

    def statuses():
        return sorted(entry["status"] for entry in (world.stored(row) or {}).get("social_urls", ()))

    process = await start(world, "record", row["address"])
    try:
        await eventually(lambda: statuses() == ["ok", "ok", "pending"])
    finally:
        process.kill()
    assert await process.wait() == -signal.SIGKILL
    await world.sandbox.wait_for_requests("telegram")
    await world.sandbox.heal()
    await world.sandbox.clear_bill()

    await world.record(row["address"], **QUICK_LEASE)
    assert await requests(world) == await world.calls("telegram") == 1
    assert [standing(entry) for entry in world.stored(row)["social_urls"]] == [("ok", 1)] * 3


@case("E-03")
async def test_two_tokens_at_the_same_moment_share_one_call(world, case):
    await world.sandbox.configure(latency=0.1)
    rows = [token(profile(1)), token(profile(1))]
    async with world.recorder() as recorder, trio.open_nursery() as nursery:
        for row in rows:
            nursery.start_soon(recorder.record, row)
    assert await world.calls() == 1
    assert sorted(standing(world.entry(row)) for row in rows) == [("ok", 0), ("ok", 1)]


@case("E-04")
async def test_failure_is_not_tried_again_at_once(world, case):
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    row = token(profile(1))
    await world.record(row)
    failed = world.entry(row)
    assert standing(failed) == ("error", 1)
    await world.sandbox.clear_bill()
    await world.record(row)
    assert await requests(world) == 0
    assert world.entry(row) == failed


@case("E-05")
async def test_observation_of_15_days_is_made_afresh(world, case):
    await world.entry_for(tweet(1))
    world.move_clock(days=15)
    assert standing(await world.entry_for(tweet(1))) == ("ok", 1)
    assert await world.calls() == 2
