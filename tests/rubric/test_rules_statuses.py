"""Statuses, attempts, and which entries each way in takes."""

import pytest
import trio

from socialrec.errors import UsageError
from socialrec.sandbox.facts import InstagramPost, InstagramUser, Page, Token, Tweet, XUser
from tests.rubric.cases import PAST_BACKOFF, object_ids, objects, requests, standing, times_asked
from tests.support.urls import channel, profile, site, tiktok, tweet
from tests.support.world import new_address, token

TWEET = "https://x.com/ann/status/101"
POST = "https://www.instagram.com/p/DAbCdEfGhIj/"


async def test_targets_own_state_is_its_status_and_counts_an_attempt(world):
    await world.sandbox.script(XUser("user_1", state="suspended"), Page("linktr.ee/otter", state="private"))
    row = token(profile(1), "https://linktr.ee/otter")
    assert (await world.record(row)).converged == 1
    assert [standing(entry) for entry in world.stored(row)["social_urls"]] == [
        ("suspended", 1),
        ("blocked", 1),
    ]


async def test_attempts_count_look_ups_and_not_requests(world):
    assert standing(await world.entry_for(site(1))) == ("ok", 1)
    assert await requests(world) == 3


async def test_error_keeps_a_token_from_converging_and_invalid_does_not(world):
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    await world.sandbox.fail("twitterapi", "no_identity", target="user_2")
    failed, invalid = token(profile(1), channel(1)), token(profile(2))
    assert (await world.record(failed, invalid)).converged == 1
    assert world.stored(failed)["social_recorded_at"] is None and world.stored(invalid)["social_recorded_at"]

    await world.sandbox.heal()
    await world.sandbox.clear_bill()
    world.move_clock(**PAST_BACKOFF)
    await world.record(failed, invalid)
    assert [standing(world.entry(row)) for row in (failed, invalid)] == [("ok", 2), ("invalid", 1)]
    assert world.stored(failed)["social_recorded_at"] and await requests(world) == 1


@pytest.mark.parametrize(
    ("url", "limit", "status", "reason"),
    [
        (tweet(1), {"paid": False}, "skipped_paid", "paid_calls_off"),
        (tiktok(1), {"apify_token": None}, "skipped_paid", "no_key"),
        (tweet(1), {"platforms": ["tg"]}, "skipped_paid", "platform_off"),
        (channel(1), {"platforms": ["x"]}, "unsupported", "platform_off"),
    ],
)
@pytest.mark.parametrize("way", ["record", "retry"])
async def test_entry_that_was_not_tried_is_taken_once_it_is_possible(world, url, limit, status, reason, way):
    row = token(url)

    async def again(**changes):
        await (world.record(row, **changes) if way == "record" else world.retry(**changes))

    assert (await world.record(row, **limit)).converged == 1
    await again(**limit)
    assert (*standing(world.entry(row)), world.entry(row)["reason"]) == (status, 0, reason)
    assert await requests(world) == 0
    await again()
    assert (*standing(world.entry(row)), world.entry(row)["reason"]) == ("ok", 1, None)


async def test_reopening_takes_only_that_status_at_once_and_the_count_goes_on(world):
    await world.sandbox.script(Tweet("101", state="gone"), XUser("user_1", state="suspended"))
    rows = [token(TWEET, profile(1)), token(TWEET)]
    for row in rows:
        await world.record(row)
    await world.sandbox.script(Tweet("101"), XUser("user_1"))
    await world.sandbox.clear_bill()
    await world.retry("not_found")
    assert await requests(world) == 1
    assert {world.entry(row)["status"] for row in rows} == {"ok"}
    assert sum(world.entry(row)["attempts"] for row in rows) == 2
    assert standing(world.entry(rows[0], 1)) == ("suspended", 1)


async def test_reopening_exhausted_restarts_the_count(world):
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    entry = await world.entry_for(profile(1), max_attempts=2)
    await world.retry("error", max_attempts=2)
    assert standing(world.entry(entry)) == ("exhausted", 2)
    await world.retry("exhausted", max_attempts=2)
    assert standing(world.entry(entry)) == ("error", 1)
    await world.retry("error", max_attempts=2)
    assert standing(world.entry(entry)) == ("exhausted", 2)


async def test_ok_cannot_be_reopened(world):
    with pytest.raises(UsageError, match="cannot be reopened"):
        await world.retry("ok")


async def test_reopened_entry_keeps_its_status_until_its_new_result_is_written(world):
    await world.sandbox.script(Tweet("101", state="gone"))
    entry = await world.entry_for(TWEET)
    assert not (await world.retry("not_found", daily_budget=0)).complete
    await world.retry("not_found", paid=False)
    assert world.entry(entry) == entry

    await world.sandbox.script(Tweet("101"))
    await world.sandbox.fail("twitterapi", "hang")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(world.retry, "not_found")
        await world.sandbox.wait_for_requests("twitterapi", 2)
        assert world.entry(entry) == entry
        await world.sandbox.heal()
    assert standing(world.entry(entry)) == ("ok", 2)


async def test_missing_name_that_many_launches_ask_about_is_never_exhausted(world):
    await world.sandbox.script(XUser("user_1", state="gone"))
    async with world.recorder() as recorder:
        for _ in range(6):
            row = token(profile(1), created_at=world.clock())
            await recorder.record(row)
            assert standing(world.entry(row)) == ("not_found", 1)
            world.move_clock(hours=2)


async def test_two_passes_on_one_token_do_not_undo_each_other(world):
    row = token(tweet(1), channel(1))
    await world.sandbox.fail("telegram", "hang")
    async with world.recorder(daily_budget=0) as slow, trio.open_nursery() as nursery:
        nursery.start_soon(slow.record, row)
        await world.sandbox.wait_for_requests("telegram")
        async with world.recorder() as quick:
            await quick.submit(row)
            await world.sandbox.wait_for_requests("twitterapi")
            await world.sandbox.heal()
    assert [entry["status"] for entry in world.stored(row)["social_urls"]] == ["ok", "ok"]
    assert len(world.links(row)) == 3 and await world.calls("twitterapi") == 1


async def test_refresh_reads_the_profile_again_adds_links_and_drops_none(world):
    row = {"address": new_address()}
    await world.sandbox.script(Token(row["address"], twitter=TWEET), Tweet("101", likes=1))
    await world.record(row["address"])
    await world.sandbox.script(Token(row["address"], telegram=channel(1)), Tweet("101", likes=2))
    await world.record(row["address"])
    assert len(world.stored(row)["social_urls"]) == 1

    await world.refresh(row["address"])
    entries = [(entry["url"], *standing(entry)) for entry in world.stored(row)["social_urls"]]
    assert entries == [(TWEET, "ok", 2), (channel(1), "ok", 1)]
    assert [point["likes"] for point in world.db.metric_series.find_one()["points"]] == [1, 2]


async def test_refresh_only_adds_to_an_entrys_links(world):
    await world.sandbox.script(Tweet("101", quotes="102"))
    row = token(TWEET)
    await world.record(row)
    before = object_ids(world, row)
    await world.sandbox.script(Tweet("101", quotes="103"), Tweet("102", state="gone"))
    await world.refresh(row)
    assert object_ids(world, row) > before
    assert {content["platform_key"] for content in objects(world, row, "content")} == {"101", "102", "103"}


@pytest.mark.parametrize("trouble", ["gone", "failing", "paid_calls_off", "no_budget"])
async def test_ok_is_never_left(world, trouble):
    row = token(TWEET)
    await world.record(row)
    links = world.links(row)
    if trouble == "gone":
        await world.sandbox.script(Tweet("101", state="gone"))
    elif trouble == "failing":
        await world.sandbox.fail("twitterapi", 500, target="101")
    await world.refresh(row, paid=trouble != "paid_calls_off", daily_budget=0 if trouble == "no_budget" else None)
    assert world.entry(row)["status"] == "ok" and world.links(row) == links


async def test_follow_up_that_is_gone_leaves_the_entry_ok_with_what_it_has(world):
    await world.sandbox.script(Tweet("102", state="gone"), Tweet("101", quotes="102"))
    entry = await world.entry_for(TWEET)
    [content] = objects(world, entry, "content")
    assert standing(entry) == ("ok", 1) and content["quoted_id"] is None


async def test_follow_up_that_keeps_failing_has_its_tries_and_then_the_entry_is_ok(world):
    await world.sandbox.script(InstagramUser("ann", state="no_item"), InstagramPost("DAbCdEfGhIj", author="ann"))
    entry = await world.entry_for(POST)
    for _ in range(4):
        assert world.entry(entry)["status"] == "error"
        world.move_clock(**PAST_BACKOFF)
        await world.retry()
    assert standing(world.entry(entry)) == ("ok", 1) and len(world.links(entry)) == 2
    assert await times_asked(world, "apify", "ann") == 5
    assert await times_asked(world, "apify", "DAbCdEfGhIj") == 1
