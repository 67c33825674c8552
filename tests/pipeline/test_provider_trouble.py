"""Our trouble is not the link's trouble."""

import socket

import pytest
import trio

from actors import together
from socialrec.pipeline.providers import gate
from socialrec.sandbox.facts import InstagramPost, InstagramUser, Page, Tweet, XUser
from socialrec.sandbox.samples import sample_tokens
from tests.support.urls import channel, instagram, profile, site, tiktok, tweet
from tests.support.world import eventually, new_address, token


@pytest.mark.parametrize("status", [429, 500, 503, 401, 402])
async def test_trouble_for_a_while_changes_nothing_in_the_end(world, status):
    await world.sandbox.configure(plain=False)
    rows = list(sample_tokens(200))
    await world.record(*rows)
    reference = world.graph()
    await world.start_over()

    for provider in ("twitterapi", "apify"):
        await world.sandbox.fail(provider, status)
    troubled = await world.record(*rows, pause_seconds=1)
    assert {waiting.reason for waiting in troubled.waiting} <= {"credentials", "quota", "outage"}
    assert troubled.statuses["pending"] and not troubled.statuses["error"]
    await world.sandbox.heal()
    assert (await world.record(*rows)).complete
    assert world.graph() == reference
    assert await world.paid_twice() == []
    await world.assert_clean()


@pytest.mark.parametrize("effect", [429, 500, "drop"])
async def test_short_trouble_is_ridden_out_within_the_run(world, effect):
    await world.sandbox.fail("twitterapi", effect, seconds=1.5)
    rows = [token(profile(number), tweet(number)) for number in range(20)]
    assert (await world.record(*rows)).statuses["ok"] == 40
    assert {world.entry(row)["attempts"] for row in rows} == {1}


async def test_after_an_hour_of_a_bad_key_no_entry_has_lost_an_attempt(world):
    await world.sandbox.fail("twitterapi", 401)
    await world.sandbox.fail("apify", 401)
    rows = [token(url) for url in (tweet(1), profile(1), tiktok(1))]
    await world.record(*rows)
    for _ in range(6):
        world.move_clock(minutes=10)
        await world.retry()
    entries = [world.entry(row) for row in rows]
    assert {(entry["status"], entry["reason"], entry["attempts"]) for entry in entries} == {
        ("pending", "credentials", 0)
    }
    await world.sandbox.heal()
    assert (await world.retry()).statuses["ok"] == 3


async def test_retry_after_is_obeyed(world):
    await world.sandbox.configure(log=True)
    await world.sandbox.fail("twitterapi", 429, times=1, retry_after=2)
    assert (await world.entry_for(profile(1)))["status"] == "ok"
    refused, answered = await world.sandbox.log()
    assert answered.at - refused.at >= 2


async def test_quota_that_reopens_in_an_hour_ends_the_run_and_says_until_when(world):
    await world.sandbox.fail("telegram", 429, retry_after=3600)
    summary = await world.record(token(channel(1), profile(1)))
    (waiting,) = summary.waiting
    assert (waiting.platform, waiting.reason, summary.statuses["ok"]) == ("tg", "quota", 1)
    assert 3500 < (waiting.until - world.clock()).total_seconds() <= 3601


async def test_held_entries_are_taken_up_again_when_the_run_outlasts_the_pause(world, nursery, monkeypatch):
    monkeypatch.setattr(gate, "_KEY_PAUSE", 0.1)
    await world.sandbox.fail("twitterapi", 401)
    await world.sandbox.fail("telegram", "hang")
    rows = [token(profile(number)) for number in range(10)]

    async def mend():
        await eventually(lambda: world.db.tokens.count_documents({"social_urls.reason": "credentials"}) == 10)
        await world.sandbox.heal("twitterapi")
        await eventually(lambda: world.db.tokens.count_documents({"social_urls.status": "ok"}) == 10)
        await world.sandbox.heal()

    nursery.start_soon(mend)
    assert (await world.record(*rows, token(channel(1)))).complete


async def test_one_target_that_breaks_its_batch_fails_alone(world):
    await world.sandbox.fail("twitterapi", 500, target="1000003")
    rows = [token(tweet(number)) for number in range(10)]
    summary = await world.record(*rows)
    assert (summary.statuses["ok"], summary.statuses["error"]) == (9, 1)
    assert (world.entry(rows[3])["status"], world.entry(rows[3])["attempts"]) == ("error", 1)


async def test_losing_our_own_network_turns_no_site_into_not_found(world):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        gateway = f"http://127.0.0.1:{unused.getsockname()[1]}"
        rows = [
            token(site(number), channel(number), tweet(number), f"https://bit.ly/abc{number}") for number in range(5)
        ]
        summary = await world.record(*rows, gateway=gateway, pause_seconds=0, expand_seconds=1)
    assert summary.statuses["pending"] == 20 and summary.spent_usd == 0
    assert {waiting.reason for waiting in summary.waiting} == {"outage"}
    assert (await world.retry()).statuses["ok"] == 20


async def test_part_of_a_site_that_failed_is_owed_and_retry_fills_it(world):
    await world.sandbox.fail("urlscan", 429, retry_after=7200)
    await world.sandbox.script(Page(site(1), status=503))
    summary = await world.record(token(site(1)))
    assert summary.complete and summary.statuses["ok"] == 1
    assert sorted(world.db.contents.find_one()["owed"]) == ["page", "urlscan"]

    await world.sandbox.heal()
    await world.sandbox.script(Page(site(1), title="Back again"))
    world.move_clock(hours=3)
    assert (await world.retry()).complete
    row = world.db.contents.find_one()
    assert (row["owed"], row["title"], "urlscan" in row["data"]) == ([], "Back again", True)
    assert await world.calls("rdap") == 1
    await world.assert_clean()


async def test_filling_an_owed_part_never_follows_a_site_to_where_it_has_moved_since(world):
    await world.sandbox.fail("urlscan", 500, target="invented-coin-1.com")
    row = token(site(1))
    await world.record(row)
    links = world.links(row)
    assert world.db.contents.find_one()["owed"] == ["urlscan"]
    await world.sandbox.heal()
    await world.sandbox.script(Page(site(1), redirect=profile(1)))
    world.move_clock(minutes=61)
    await world.retry()
    assert (world.links(row), world.entry(row)["resolved_url"], world.db.contents.find_one()["owed"]) == (
        links,
        None,
        [],
    )
    assert await world.calls("twitterapi") == 0


async def test_broken_actor_is_an_outage_and_one_bad_input_is_not(world):
    await world.sandbox.fail("apify", "failed_run")
    row = token(tiktok(1))
    await world.record(row)
    assert (world.entry(row)["reason"], world.entry(row)["attempts"]) == ("outage", 0)
    assert len(await world.sandbox.apify_runs()) == 2
    await world.sandbox.heal()
    await world.sandbox.fail("apify", "failed_run", target=tiktok(1).rpartition("/")[2])
    await world.retry()
    assert (world.entry(row)["status"], world.entry(row)["attempts"]) == ("error", 1)
    assert sum(line["spent"] for line in world.db.ledger.find()) == (await world.sandbox.bill()).usd * 10**6


async def test_post_that_waits_for_its_owner_is_not_looked_up_again_and_lost(world):
    code = instagram(1).split("/")[-2]
    await world.sandbox.script(InstagramPost(code, author="owner"), InstagramUser("owner", state="no_item"))
    row = token(instagram(1))
    await world.record(row)
    await world.sandbox.script(InstagramPost(code, state="gone"), InstagramUser("owner"))
    await world.retry("error")
    assert (world.entry(row)["status"], world.db.contents.count_documents({})) == ("ok", 1)


async def test_author_from_a_tweet_outlasts_the_failure_of_its_own_look_up(world):
    await world.sandbox.script(Tweet("7", author="user_1"), XUser("user_1", bio="hello"))
    await world.sandbox.fail("twitterapi", "hang", path="user/info", target="user_1")
    row = token(profile(1))
    async with world.recorder(request_seconds=2) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record, row)
        await world.sandbox.wait_for_requests("twitterapi")
        await recorder.record(token("https://x.com/user_1/status/7"))
    assert world.entry(row)["status"] == "ok"


async def test_author_that_calls_off_a_free_look_up_is_stored(world):
    await world.sandbox.script(Tweet("7", author="user_1"), XUser("user_1", bio="hello"))
    await world.record(token("https://x.com/user_1/status/7"), token(profile(1)), x_api_key=None, rate_scale=0.05)
    assert world.observations("x_profile:user_1")


async def test_flood_of_slow_short_links_stays_within_the_windows(world, monkeypatch):
    monkeypatch.setattr("socialrec.pipeline.passes.actor.WINDOW", 10)
    monkeypatch.setattr("socialrec.pipeline.intake.short_links._MOST_UNANSWERED", 10)
    await world.sandbox.fail("shortlinks", "hang")
    async with world.recorder(expand_seconds=0.1) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record_many, [token(f"https://bit.ly/a{number}") for number in range(100)])
        await eventually(lambda: recorder.statistics().platforms["web"].waiting == 100)
        assert recorder.statistics().targets_held <= 20
        await world.sandbox.heal()


async def test_owed_part_is_given_up_after_seven_days(world):
    await world.sandbox.fail("urlscan", 429, retry_after=7200)
    await world.record(token(site(1)))
    await world.sandbox.heal()
    await world.sandbox.clear_bill()
    world.move_clock(days=8)
    await world.retry()
    assert await world.calls() == 0


async def test_stalled_platform_holds_up_no_other_and_overflows_into_the_store(world, monkeypatch):
    monkeypatch.setattr("socialrec.pipeline.passes.actor.WINDOW", 6)
    await world.sandbox.fail("telegram", "hang")
    rows = [token(channel(number), profile(number), tweet(number)) for number in range(60)]
    async with world.recorder() as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record_many, rows)
        await eventually(lambda: recorder.statistics().platforms["x"].done == 120)
        assert recorder.statistics().platforms["tg"].waiting == 60
        assert (await world.sandbox.bill())["telegram"].requests == 6
        await world.sandbox.heal()
    assert world.db.tokens.count_documents({"social_recorded_at": None}) == 0


async def test_recorders_share_an_upstreams_rate_limit(world):
    await world.sandbox.configure(log=True)

    async def record():
        async with world.recorder(rate_scale=2) as recorder:
            await recorder.record(new_address())

    await together(*[record] * 4)
    times = [request.at for request in await world.sandbox.log() if request.provider == "jupiter"]
    assert len(times) == 4 and times[-1] - times[0] > 1.5  # A second apart, but the first may arrive late.


async def test_rate_limits_are_kept_as_the_sandbox_sees_them(world):
    await world.sandbox.configure(rate_scale=5, x_credits=6000)
    summary = await world.record(*[token(profile(n), channel(n % 6)) for n in range(25)], rate_scale=5)
    assert summary.complete
    assert (await world.sandbox.bill()).rate_limited == 0
