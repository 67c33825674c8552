"""When an answer serves another entry."""

from datetime import timedelta

import pytest

from socialrec.sandbox.facts import Page, Tweet, XUser
from tests.rubric.cases import PAST_BACKOFF, object_ids, objects, requests, standing, times_asked
from tests.support.urls import channel, profile, tweet
from tests.support.world import token


async def test_pages_target_ignores_only_scheme_www_and_a_trailing_slash(world):
    await world.entry_for("https://invented.com/a")
    same = ["http://invented.com/a", "https://www.invented.com/a", "https://invented.com/a/"]
    other = ["https://invented.com/A", "https://invented.com/a?t=1", "https://invented.com/a#/b"]
    row = token(*same, *other)
    await world.record(row)
    entries = [(entry["url"], entry["attempts"]) for entry in world.stored(row)["social_urls"]]
    assert entries == [(url, 0) for url in same] + [(url, 1) for url in other]
    assert world.db.contents.count_documents({}) == 4


@pytest.mark.parametrize("status", ["ok", "not_found", "suspended", "blocked", "exhausted"])
async def test_answer_is_reused_for_14_days_and_reuse_does_not_restart_the_clock(world, status):
    url = "https://linktr.ee/otter" if status == "blocked" else profile(1)
    state = {"not_found": "gone", "suspended": "suspended"}.get(status, "alive")
    await world.sandbox.script(XUser("user_1", state=state), Page("linktr.ee/otter", state="private"))
    if status == "exhausted":
        await world.sandbox.fail("twitterapi", 500, target="user_1")
    entry = await world.entry_for(url, max_attempts=1 if status == "exhausted" else 5)
    assert standing(entry) == (status, 1)

    await world.sandbox.clear_bill()
    world.move_clock(days=13, hours=23)
    assert standing(await world.entry_for(url)) == (status, 0) and await requests(world) == 0
    world.move_clock(hours=2)
    assert (await world.entry_for(url))["attempts"] == 1


@pytest.mark.parametrize(("url", "attempts"), [(profile(1), 1), (tweet(1), 0)])
async def test_launch_over_an_hour_after_an_answer_asks_again_about_paid_handles_only(world, url, attempts):
    observed_at = (await world.entry_for(url))["attempted_at"]
    world.move_clock(hours=2)
    launches = [None, *(observed_at + timedelta(minutes=minutes) for minutes in (-10_000, 59))]
    rows = [token(url, created_at=launch) for launch in launches]
    await world.sandbox.clear_bill()
    await world.record(*rows)
    assert await requests(world) == 0
    late = token(url, created_at=observed_at + timedelta(minutes=61))
    await world.record(late)
    assert standing(world.entry(late)) == ("ok", attempts)


@pytest.mark.parametrize(("effect", "status"), [(500, "error"), ("no_identity", "invalid")])
async def test_failure_is_shared_until_it_is_due_and_then_one_look_up_serves_all(world, effect, status):
    await world.sandbox.fail("twitterapi", effect, target="user_1")
    await world.entry_for(profile(1))
    await world.sandbox.heal()
    await world.sandbox.clear_bill()
    world.move_clock(minutes=59)
    assert standing(await world.entry_for(profile(1))) == (status, 0)
    await world.retry()
    assert await requests(world) == 0
    world.move_clock(minutes=2)
    assert (await world.record(*(token(profile(1)) for _ in range(5)))).statuses["ok"] == 5
    assert await requests(world) == 1


async def test_five_attempts_belong_to_the_target_whichever_tokens_made_them(world):
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    found = []
    for _ in range(6):
        found.append(standing(await world.entry_for(profile(1))))
        world.move_clock(**PAST_BACKOFF)
    assert found == [("error", 1)] * 4 + [("exhausted", 1), ("exhausted", 0)]
    assert await times_asked(world, "twitterapi", "user_1") == 5


async def test_failed_refresh_does_not_take_the_answer_from_later_tokens(world):
    row = token(profile(1))
    await world.record(row)
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    await world.refresh(row)
    assert standing(await world.entry_for(profile(1))) == ("ok", 0)


async def test_telegram_entries_that_wait_together_share_one_look_up(world):
    assert (await world.record(*(token(channel(1)) for _ in range(20)))).statuses["ok"] == 20
    assert await requests(world) == 1


async def test_observation_made_while_an_entry_waited_serves_it_however_old(world):
    waiting = await world.entry_for(tweet(1), daily_budget=0)
    await world.entry_for(tweet(1))
    world.move_clock(days=15)
    await world.retry()
    assert standing(world.entry(waiting)) == ("ok", 0) and await requests(world) == 1


@pytest.mark.parametrize("x_api_key", ["a-key", None])
async def test_quoted_tweet_and_embedded_authors_answer_later_targets(world, x_api_key):
    await world.sandbox.script(Tweet("102", author="bob"), Tweet("101", author="ann", quotes="102"))
    first = await world.entry_for("https://x.com/ann/status/101", x_api_key=x_api_key)
    later = token("https://x.com/bob/status/102", "https://x.com/ann", "https://x.com/BOB")
    await world.record(later, x_api_key=x_api_key)
    assert [standing(entry) for entry in world.stored(later)["social_urls"]] == [("ok", 0)] * 3
    assert object_ids(world, later) < object_ids(world, first) and await requests(world) == 1
    assert {link["link_depth"] for link in world.links(later)} == {0}
    assert {len(series["points"]) for series in world.db.metric_series.find()} == {1}


async def test_author_with_an_empty_bio_serves_its_tweet_but_never_its_profile(world):
    await world.sandbox.script(XUser("ann", bio="Otters", embedded_bio=False), Tweet("101", author="ann"))
    [author] = objects(world, await world.entry_for("https://x.com/ann/status/101"), "account")
    assert author["bio"] is None and await requests(world) == 1
    entry = await world.entry_for("https://x.com/ann")
    assert standing(entry) == ("ok", 1) and objects(world, entry, "account")[0]["bio"] == "Otters"

    await world.entry_for("https://x.com/ann/status/101", reuse_days=0)
    assert objects(world, entry, "account")[0]["bio"] == "Otters"
