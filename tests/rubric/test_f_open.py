"""F. The rarer paths."""

from datetime import UTC, datetime, timedelta

from socialrec.sandbox.facts import Domain, Page, ShortLink, Token, Tweet, XUser
from tests.rubric.cases import PAST_BACKOFF, case, objects, requests, standing, times_asked
from tests.support.urls import channel, instagram, profile, site, tiktok, tweet
from tests.support.world import new_address, token

LAUNCH = datetime(2025, 6, 1, tzinfo=UTC)


@case("F-01")
async def test_broken_reply_is_invalid_and_kept_for_diagnosis(world, case):
    for number, effect in enumerate(("broken_json", "no_identity")):
        await world.sandbox.fail("twitterapi", effect, target=f"user_{number}")
        entry = await world.entry_for(profile(number))
        assert standing(entry) == ("invalid", 1) and world.links(entry) == []
        assert world.observations(f"x_profile:user_{number}")[0]["excerpt"].startswith("{")


@case("F-02")
async def test_series_keeps_the_first_point_and_the_latest_199(world, case):
    row, times = token("https://x.com/ann/status/101"), []
    async with world.recorder(x_api_key=None) as recorder:
        for _ in range(203):
            await recorder.refresh([row])
            times.append(world.db.contents.find_one()["observed_at"])
    assert len(set(times)) == await world.calls() == 203
    [series] = world.db.metric_series.find({"_id": "content:x:101"})
    assert [point["observed_at"] for point in series["points"]] == [times[0], *times[-199:]]


@case("F-03")
async def test_account_later_found_suspended_is_unavailable_and_keeps_what_we_saw(world, case):
    await world.sandbox.script(XUser("ann", bio="Otters"))
    first = await world.entry_for("https://x.com/ann")
    assert objects(world, first, "account")[0]["unavailable"] is False
    await world.sandbox.script(XUser("ann", state="suspended"))
    world.move_clock(days=15)
    assert standing(await world.entry_for("https://x.com/ann")) == ("suspended", 1)
    [account] = objects(world, first, "account")
    assert account["unavailable"] is True and account["bio"] == "Otters"
    assert world.entry(first)["status"] == "ok"


@case("F-04")
async def test_backfill_and_retry_give_what_record_gives(world, case):
    links = [
        (tweet(1), channel(1), site(1)),
        (tweet(1) + "?s=20", "https://t.me/+AbCdEfGh12345678", tiktok(1)),
        ("https://x.com/ann/status/101", instagram(1), "https://youtu.be/AbCdEfGhIjk"),
        ("https://x.com/ann/status/404", "https://github.com/ann/otter", "https://bit.ly/otter"),
        (profile(1), "https://reddit.com/r/otters/comments/1abc23/", "https://x.com/search?q=otter"),
    ]
    tokens = [
        Token(new_address(), created_at=LAUNCH + timedelta(minutes=1), twitter=x, telegram=tg, website=web)
        for x, tg, web in links
    ]
    addresses = [each.id for each in tokens]
    await world.sandbox.configure(launch_seconds=None)
    await world.sandbox.script(*tokens, Tweet("101", quotes="102"), Tweet("404", state="gone"))
    assert (await world.record(*addresses)).statuses["ok"] == 13
    recorded = world.graph()

    await world.start_over()
    async with world.recorder() as recorder:
        await recorder.backfill(LAUNCH, LAUNCH + timedelta(hours=1))
    assert world.graph() == recorded
    await world.assert_clean()

    await world.start_over()
    for provider in ("youtube", "github", "telegram", "web"):
        await world.sandbox.fail(provider, "drop")
    assert (await world.record(*addresses, daily_budget=0, pause_seconds=0)).statuses["ok"] == 1
    await world.sandbox.heal()
    await world.retry()
    assert world.graph() == recorded


@case("F-05")
async def test_retry_makes_no_call_for_what_another_token_has_resolved(world, case):
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    failed = await world.entry_for(profile(1))
    assert standing(failed) == ("error", 1)
    await world.sandbox.heal()
    world.move_clock(**PAST_BACKOFF)
    assert standing(await world.entry_for(profile(1))) == ("ok", 1)
    await world.sandbox.clear_bill()
    await world.retry()
    assert await requests(world) == 0
    assert standing(world.entry(failed)) == ("ok", 1) and len(world.links(failed)) == 1


@case("F-06")
async def test_retry_never_takes_the_tokens_own_failure_for_an_answer(world, case):
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    failed = await world.entry_for(profile(1))
    await world.sandbox.heal()
    await world.sandbox.clear_bill()
    world.move_clock(**PAST_BACKOFF)
    await world.retry()
    assert await world.calls() == 1
    assert standing(world.entry(failed)) == ("ok", 2)


@case("F-07")
async def test_short_link_that_never_expands_is_exhausted(world, case):
    await world.sandbox.script(ShortLink("https://bit.ly/otter", state="private"))
    entry = await world.entry_for("https://bit.ly/otter")
    for attempt in (1, 2, 3, 4):
        assert standing(world.entry(entry)) == ("error", attempt)
        world.move_clock(**PAST_BACKOFF)
        await world.retry()
    assert standing(world.entry(entry)) == ("exhausted", 5)
    assert world.entry(entry)["url"] == "https://bit.ly/otter"
    assert world.stored(entry)["social_recorded_at"]


@case("F-08")
async def test_site_with_a_fingerprint_and_a_dead_page_is_ok(world, case):
    await world.sandbox.script(
        Page(site(1), state="gone"),
        Domain("invented-coin-1.com", registrar="NameSilo, LLC", created_at=LAUNCH),
    )
    entry = await world.entry_for(site(1))
    assert standing(entry) == ("ok", 1)
    [row] = objects(world, entry, "content")
    assert (row["data"]["registrar"], row["data"]["domainCreatedDate"]) == ("NameSilo, LLC", LAUNCH)
    assert (row["subtype"], row["title"]) == ("site", None)


@case("F-09")
async def test_failing_target_on_1000_tokens_costs_five_look_ups(world, case):
    await world.sandbox.fail("twitterapi", 500, target="user_1")
    assert (await world.record(*(token(profile(1)) for _ in range(1000)))).statuses["error"] == 1000
    for _ in range(6):
        world.move_clock(**PAST_BACKOFF)
        await world.retry()
    assert world.db.tokens.count_documents({"social_urls.status": "exhausted"}) == 1000
    assert await times_asked(world, "twitterapi", "user_1") == 5
    assert sum(stored["social_urls"][0]["attempts"] for stored in world.db.tokens.find()) == 5


@case("F-10")
async def test_handle_that_changed_owner_links_each_token_to_its_own(world, case):
    rows = []
    for user_id in ("111", "222"):
        await world.sandbox.script(XUser("otter", user_id=user_id))
        rows.append(token("https://x.com/otter", created_at=world.clock()))
        await world.record(*rows)
        world.move_clock(hours=2)
    owners = [[account["platform_key"] for account in objects(world, row, "account")] for row in rows]
    assert owners == [["111"], ["222"]]
