"""The bill never exceeds the cap. Every figure here is from the sandbox's own bill."""

from datetime import timedelta
from decimal import Decimal

import trio

from actors import together
from socialrec.reports.spend import spend
from socialrec.sandbox.samples import sample_tokens
from socialrec.store import leases, open_database
from tests.support.urls import channel, profile, tiktok, tweet
from tests.support.world import eventually, token, write_tokens

PROFILE = Decimal("0.00018")


def profiles(count, start=0):
    return [token(profile(number)) for number in range(start, start + count)]


async def billed(world, provider=None):
    bill = await world.sandbox.bill()
    return (bill[provider] if provider else bill).usd


async def test_at_the_cap_free_platforms_go_on_and_paid_entries_wait_with_no_attempt(world):
    rows = [token(profile(number), channel(number)) for number in range(30)]
    summary = await world.record(*rows, budget=10 * PROFILE)
    assert await billed(world) == summary.spent_usd == 10 * PROFILE
    assert (summary.statuses["ok"], summary.statuses["pending"], summary.converged) == (40, 20, 10)
    assert [(w.platform, w.reason, w.entries) for w in summary.waiting] == [("x", "budget", 20)]
    assert summary.left_usd == 20 * PROFILE and not summary.complete
    held = [entry for entry in map(world.entry, rows) if entry["status"] == "pending"]
    assert {(entry["reason"], entry["attempts"]) for entry in held} == {("budget", 0)}
    await world.assert_clean()


async def test_last_batch_is_cut_to_what_still_fits(world):
    summary = await world.record(*[token(tweet(number)) for number in range(120)], budget="0.01")
    assert summary.statuses["ok"] == 66
    assert await billed(world) == Decimal("0.0099")


async def test_job_cap_holds_over_reruns_and_midnight_and_a_raised_cap_finishes_the_job(world):
    rows = profiles(30)
    await world.record(*rows, budget=10 * PROFILE)
    world.move_clock(days=1)
    await world.record(*rows, budget=10 * PROFILE)
    assert await billed(world) == 10 * PROFILE
    assert (await world.record(*rows, budget=30 * PROFILE)).complete
    assert await billed(world) == 30 * PROFILE


async def test_finished_job_starts_again_from_nothing(world):
    assert (await world.record(*profiles(10), budget=10 * PROFILE)).complete
    assert (await world.record(*profiles(10, start=10), budget=10 * PROFILE)).complete


async def test_job_that_was_stopped_before_its_input_ended_is_not_finished(world):
    with trio.CancelScope() as scope:
        async with world.recorder(budget=10 * PROFILE) as recorder:
            await recorder.record_many(profiles(10))
            scope.cancel()
            await trio.sleep_forever()
    await world.record(*profiles(10, start=10), budget=10 * PROFILE)
    assert await billed(world) == 10 * PROFILE


async def test_daily_budget_is_shared_by_runs_and_opens_again_at_midnight(world):
    await world.record(*profiles(4), daily_budget=5 * PROFILE)
    summary = await world.record(*profiles(4, start=4), daily_budget=5 * PROFILE)
    assert await billed(world) == 5 * PROFILE
    assert summary.waiting[0].until.time().isoformat() == "00:00:00"
    world.move_clock(days=1)
    assert (await world.retry(daily_budget=5 * PROFILE)).complete


async def test_backlog_takes_the_days_budget_only_as_the_day_goes_so_live_tokens_come_first(world):
    await world.record(*profiles(40), daily_budget=20 * PROFILE)
    now = world.clock()
    world.moved += now.replace(hour=0, minute=1) + timedelta(days=1) - now
    async with world.recorder(daily_budget=20 * PROFILE) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.run_retry_timer, 0.05)
        await eventually(lambda: recorder.statistics().platforms["x"].held == 18)
        assert (await recorder.record(token(profile(99)))).converged
        world.move_clock(hours=12)
        await eventually(lambda: recorder.statistics().platforms["x"].held == 18 + 11)
        nursery.cancel_scope.cancel()
    assert await billed(world) == 30 * PROFILE


async def test_job_finishes_though_a_worker_that_spent_on_it_lives_on(world):
    await world.sandbox.fail("twitterapi", 500, target="user_0")
    await world.record(*profiles(5), budget=8 * PROFILE)
    await world.sandbox.heal()
    world.move_clock(minutes=61)
    async with world.recorder() as worker:
        assert (await worker.retry()).complete
        await world.sandbox.clear_bill()
        await world.record(*profiles(10, start=10), budget=8 * PROFILE)
    await world.record(*profiles(10, start=10), budget=8 * PROFILE)
    assert await billed(world) == 8 * PROFILE


async def test_stop_while_an_intent_is_being_journalled_frees_no_money_twice(world, monkeypatch):
    monkeypatch.setattr("socialrec.platforms.apify.runs.SETTLE_SECONDS", 0)
    rows, write_intent = [token(tiktok(number)) for number in range(20)], leases.write_intent
    with trio.CancelScope() as scope, monkeypatch.context() as patch:

        async def stop_before_the_reply(*arguments):
            await write_intent(*arguments)
            scope.cancel()
            await trio.sleep_forever()

        patch.setattr(leases, "write_intent", stop_before_the_reply)
        await world.record(*rows, budget="0.02")
    for _ in range(2):
        await world.record(*rows, budget="0.02")
    assert 0 < await billed(world) <= Decimal("0.02")


async def test_apify_may_take_only_its_share_of_the_daily_budget(world):
    rows = [token(tiktok(number), profile(number)) for number in range(40)]
    summary = await world.record(*rows, daily_budget="0.10")
    assert Decimal("0.05") < await billed(world, "apify") <= Decimal("0.06")
    assert [waiting.platform for waiting in summary.waiting] == ["tt"]


async def test_provider_cap_applies_within_a_job(world):
    await world.record(*profiles(9), token(tiktok(1)), budget=1, provider_caps={"twitterapi": 2 * PROFILE})
    assert await billed(world, "twitterapi") == 2 * PROFILE
    assert await world.calls("apify") == 1


async def test_retry_charges_leftovers_to_their_own_job_and_never_to_the_day(world):
    await world.record(*profiles(10), budget=2 * PROFILE, budget_name="backfill")
    world.move_clock(hours=2)
    assert not (await world.retry(daily_budget=100)).complete
    assert await billed(world) == 2 * PROFILE


async def test_price_in_the_settings_is_what_is_reserved(world):
    await world.record(*profiles(9), budget=1, prices={"x_profile": {"item": "0.25"}})
    assert await world.calls("twitterapi") == 4


async def test_ledger_agrees_with_the_bill_by_provider(world):
    await world.sandbox.configure(plain=False)
    await world.record(*sample_tokens(600))
    bill = await world.sandbox.bill()
    async with open_database(world.settings) as database:
        report = await spend(database)
    lines = {line.provider: line for line in report.lines}
    assert report.total.spent_usd == bill.usd
    for name in ("twitterapi", "apify"):
        assert (lines[name].spent_usd, lines[name].requests) == (bill[name].usd, bill[name].calls)
    assert lines["twitterapi"].saved_by_reuse_usd > 0 and lines["apify"].saved_by_batching_usd > 0


async def test_four_processes_share_one_cap_and_pay_for_nothing_twice(world, tmp_path):
    await world.sandbox.configure(plain=False, latency=0.02)
    path = write_tokens(tmp_path / "tokens.jsonl", sample_tokens(400))

    async def four(budget):
        runs = await together(*[lambda: world.command("record", path, "--budget", budget)] * 4)
        return {run.returncode for run in runs}

    assert await four("0.05") == {3}
    assert Decimal("0.045") < await billed(world) <= Decimal("0.05")
    assert await four("5") == {0}
    assert (await world.sandbox.bill()).paid_repeats == 0
    await world.assert_clean()
    shared = world.graph()
    await world.start_over()
    await world.command("record", path)
    assert world.graph() == shared


async def test_a_job_of_the_same_name_does_not_raise_a_running_ones_cap(world):
    async with world.recorder(budget=2 * PROFILE) as recorder:
        await world.record(token(channel(1)), budget=100 * PROFILE)
        await recorder.record_many(profiles(10))
    assert await billed(world) == 2 * PROFILE
