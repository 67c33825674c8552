"""A cap that cannot pay for everything finishes the most tokens that it can."""

from decimal import Decimal

import pytest
import trio

from socialrec import plan
from socialrec.api import ahead
from socialrec.reports.spend import spend
from socialrec.sandbox.facts import Token
from socialrec.store import open_database
from tests.support.urls import channel, instagram, profile, tiktok, tweet
from tests.support.world import new_address, token, with_changes

PROFILE, TWEET = Decimal("0.00018"), Decimal("0.00015")


def finished(world, rows):
    return sum(all(entry["status"] == "ok" for entry in world.stored(row)["social_urls"]) for row in rows)


@pytest.mark.parametrize("cap", ["budget", "daily_budget"])
async def test_cheap_tokens_at_the_end_of_the_input_are_finished_in_full_batches_as_planned(world, cap):
    dear, cheap = [token(tiktok(n)) for n in range(500)], [token(tweet(n)) for n in range(100)]
    policy = {cap: 100 * TWEET + Decimal("0.1"), "provider_caps": {"apify": 1}}
    planned = await plan([*dear, *cheap], with_changes(world.settings, **policy))
    summary = await world.record(*dear, *cheap, **policy)
    # One run of 25 videos costs $0.0985.
    assert finished(world, cheap) == 100 and summary.converged == planned.tokens_completed == 125
    assert (await world.calls("twitterapi"), await world.calls("apify")) == (2, 1)
    assert [(each.reason, each.entries) for each in summary.waiting] == [("budget", 475)]
    await world.assert_clean()


async def test_a_dear_target_that_many_tokens_share_goes_before_cheap_ones(world):
    alone, sharing = [token(profile(n)) for n in range(60)], [token(tiktok(1)) for _ in range(200)]
    summary = await world.record(*alone, *sharing, budget=Decimal("0.0097") + 5 * PROFILE)
    assert (finished(world, sharing), summary.converged) == (200, 205)


async def test_no_money_goes_on_a_token_that_it_cannot_finish(world):
    mixed, whole = [token(profile(n), tiktok(n)) for n in range(10)], [token(profile(n)) for n in range(10, 20)]
    await world.record(*mixed, *whole, budget=10 * PROFILE)
    assert finished(world, whole) == 10


async def test_bare_addresses_are_chosen_among_once_their_links_are_read(world):
    links = [*map(tiktok, range(10)), *map(profile, range(60))]
    tokens = [Token(new_address(), website=link) for link in links]
    await world.sandbox.script(*tokens)
    assert (await world.record(*(each.id for each in tokens), budget=60 * PROFILE)).converged == 60


async def test_retry_spends_a_raised_cap_in_the_same_way(world):
    rows = [*(token(tiktok(n)) for n in range(10)), *(token(profile(n)) for n in range(60))]
    await world.record(*rows, daily_budget=0)
    assert (await world.retry(daily_budget=60 * PROFILE, provider_caps={"apify": 1})).converged == 60


async def test_rows_that_were_read_ahead_into_a_file_are_recorded_though_the_input_then_fails(world, monkeypatch):
    monkeypatch.setattr(ahead, "_CHUNKS_IN_MEMORY", 0)
    rows = [token(tweet(n)) for n in range(20)]

    def failing():
        yield from rows
        raise OSError

    with pytest.raises(OSError):
        async with world.recorder(budget="0.1") as recorder:
            await recorder.record_many(failing())
    assert finished(world, rows) == 20


async def test_a_cap_that_is_enough_makes_nothing_wait_for_the_end_of_the_input(world):
    await world.sandbox.fail("solana", "hang")
    async with world.recorder(budget=1) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record_many, [token(profile(1)), new_address()])
        await world.sandbox.wait_for_requests("twitterapi")
        assert world.db.tokens.count_documents({}) == 1
        await world.sandbox.heal()


async def test_free_links_do_not_wait_for_the_choice(world):
    await world.sandbox.fail("solana", "hang")
    async with world.recorder(budget=PROFILE) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record_many, [token(profile(1), channel(1)), new_address()])
        await world.sandbox.wait_for_requests("telegram")
        assert await world.calls("twitterapi") == 0
        await world.sandbox.heal()


async def test_live_tokens_are_paid_for_as_they_come(world):
    first, later = token(profile(1), profile(2)), [token(profile(n)) for n in (3, 4)]
    async with world.recorder(daily_budget=2 * PROFILE) as recorder:
        results = [await recorder.record(row) for row in (first, *later)]
    assert [result.converged for result in results] == [True, False, False]


async def test_reuse_saved_does_not_grow_on_a_rerun_that_asks_nothing(world):
    async def saved():
        async with open_database(world.settings) as database:
            return sum(line.saved_by_reuse_usd for line in (await spend(database)).lines)

    # The post is known and its owner is not, so the second token reads the post and is then held back.
    await world.record(token(instagram(1)), instagram_owners=False)
    row = token(instagram(1))
    for _ in range(2):
        assert (await world.record(row, budget=0)).converged == 0 and await saved() == 0
    for _ in range(2):
        assert (await world.record(row, budget=1)).converged == 1 and await saved() == Decimal("0.0027")
