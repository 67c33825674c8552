"""B. Statuses."""

import trio

from socialrec.sandbox.facts import Tweet
from tests.rubric.cases import case, requests, standing, times_asked, was_not_tried
from tests.support.urls import channel, instagram, site, tiktok, tweet
from tests.support.world import token

DELETED = "https://x.com/ann/status/404"


@case("B-01")
async def test_deleted_tweet_is_not_found_and_asked_for_once(world, case):
    await world.sandbox.script(Tweet("404", state="gone"))
    first = await world.entry_for(DELETED)
    assert standing(first) == ("not_found", 1) and first["attempted_at"]
    assert world.links(first) == []
    assert (await times_asked(world, "twitterapi", "404"), await world.calls()) == (1, 2), "the other is a probe"
    assert standing(await world.entry_for(DELETED)) == ("not_found", 0)
    assert await world.calls() == 2


@case("B-02")
async def test_telegram_invite_is_unsupported(world, case):
    assert standing(await world.entry_for("https://t.me/+AbCdEfGh12345678")) == ("unsupported", 0)
    assert await requests(world) == 0


@case("B-03")
async def test_gist_is_unsupported_and_never_tried(world, case):
    entry = await world.entry_for("https://gist.github.com/ann/0123456789abcdef")
    assert entry["status"] == "unsupported" and was_not_tried(entry)
    assert await requests(world) == 0


@case("B-04")
async def test_fifth_attempt_on_a_deleted_tweet_exhausts_it(world, case):
    await world.sandbox.script(Tweet("404", state="gone"))
    entry = await world.entry_for(DELETED)
    for attempt in (2, 3, 4, 5):
        await world.retry("not_found")
        assert standing(world.entry(entry)) == ("exhausted" if attempt == 5 else "not_found", attempt)
    assert await times_asked(world, "twitterapi", "404") == 5
    await world.sandbox.clear_bill()
    await world.retry()
    await world.retry("not_found")
    assert standing(world.entry(entry)) == ("exhausted", 5)
    assert await world.calls() == 0


@case("B-05")
async def test_with_paid_calls_off_every_paid_platform_is_skipped(world, case):
    row = token(tweet(1), tiktok(1), instagram(1), "https://www.reddit.com/r/otters/comments/1abc23/")
    await world.record(row, paid=False)
    assert [standing(entry) for entry in world.stored(row)["social_urls"]] == [("skipped_paid", 0)] * 4
    assert await requests(world) == 0


@case("B-06")
async def test_entries_are_stored_pending_before_any_look_up_returns(world, case):
    await world.sandbox.fail(None, "hang")
    row = token(tweet(1), channel(1), site(1))
    async with world.recorder() as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record, row)
        for provider in ("twitterapi", "telegram", "web"):
            await world.sandbox.wait_for_requests(provider)
        waiting = world.stored(row)
        await world.sandbox.heal()
    assert [standing(entry) for entry in waiting["social_urls"]] == [("pending", 0)] * 3
    assert waiting["social_recorded_at"] is None
    assert [standing(entry) for entry in world.stored(row)["social_urls"]] == [("ok", 1)] * 3
