"""Which observation a token gets, and that none is lost to a later one."""

import json
from compression import zstd
from datetime import timedelta
from decimal import Decimal

import pytest
import trio

from socialrec.platforms.links import classify
from socialrec.sandbox.facts import Domain, Page, ShortLink, TelegramChat, Token, Tweet, XUser
from socialrec.urls import tracking
from tests.support.reading import LAUNCH, cells_of, exported, launch, launching, report_of, values_of
from tests.support.urls import channel, profile, site, tweet
from tests.support.world import new_address, token


async def test_each_of_13_launches_keeps_the_page_that_was_written_for_it(world):
    rows = []
    async with world.recorder() as recorder:
        for number in range(13):
            rows.append(row := launching(world, site(1), address=pump_address(number)))
            await world.sandbox.script(Page(site(1), title=f"Coin {number}", text=f"Buy {row['address']} " * 3))
            await recorder.record(row)
    assert [each["title"] for each in await exported(world, "entries")] == [f"Coin {number}" for number in range(13)]
    assert [(each["mentions_token"], each["mentions_only_others"]) for each in await exported(world)] == [
        (True, False)
    ] * 13
    assert world.db.contents.find_one()["title"] == "Coin 12"
    assert await world.calls("rdap") == 1


def pump_address(number):
    return f"{'ABCDEFGHJKLMN'[number]}{'a' * 38}pump".rjust(44, "9")


async def test_a_backfill_reads_a_shared_site_once(world):
    await world.record(*(launch(minute, site(1)) for minute in range(13)))
    assert await world.calls("web") == 1


async def test_a_page_that_is_unchanged_is_stored_once(world):
    for _ in range(3):
        await world.record(launching(world, site(1)))
    first, *later = world.observations("page:invented-coin-1.com")
    assert [each["same_as"] for each in later] == [first["_id"]] * 2 and not any("rows" in each for each in later)
    assert len({str(reply["exchanges"][0]["body"]) for reply in world.db.replies.find({"kind": "page"})}) == 1


async def test_a_paid_profile_from_before_the_launch_cannot_say_what_its_bio_lacks(world):
    await world.record(launching(world, profile(1)))
    await world.record(late := launching(world, profile(1)))
    assert await world.calls() == 1
    values = await values_of(world, late)
    assert (values["mentions_token"], values["gone"], values["account_reused"]) == (None, None, 1)


async def test_a_later_token_leaves_an_earlier_ones_members(world):
    rows = []
    for members in (7, 9000):
        await world.sandbox.script(TelegramChat("channel_1", followers=members))
        rows.append(launching(world, channel(1)))
        await world.record(rows[-1])
    assert [each["members"] for each in await exported(world, "entries")] == [7, 9000]
    assert [each["members"] for each in await exported(world, "entries", as_of="now")] == [9000, 9000]
    assert [point["members"] for point in world.db.metric_series.find_one()["points"]] == [7, 9000]


async def test_refresh_leaves_the_followers_that_a_token_met_and_shows_the_change_beside_them(world):
    await world.sandbox.script(XUser("user_1", followers=12))
    await world.record(row := launching(world, profile(1)))
    await world.sandbox.script(XUser("user_1", followers=90_000))
    world.move_clock(hours=1)
    await world.refresh(row)
    seen = [(await cells_of(world, row, as_of=as_of))["followers"] for as_of in (None, "0s", "5m", "2h", "now")]
    assert seen == [12, None, 12, 90_000, 90_000]
    [entry] = (await report_of(world, row)).entries
    assert [(each.field, each.before, each.after) for each in entry.changes] == [("followers", 12, 90_000)]
    shown = (await world.command("show", row["address"])).stdout
    assert "followers 12," in shown and "12 → 90,000" in shown


async def test_a_link_that_came_late_does_not_make_the_first_to_have_it_a_copy(world):
    bare, first = launching(world), launching(world, profile(1))
    await world.record(bare, first)
    world.move_clock(minutes=10)
    summary = await world.refresh(bare | {"links": [profile(1)]})
    assert summary.late_links == 1 and world.entry(bare)["added_at"] and not world.entry(first)["added_at"]
    assert (await values_of(world, first))["account_reused"] == 0
    assert (await values_of(world, bare))["account_reused"] == 1
    assert (await cells_of(world, bare, "signals"))["url_count"] == 0
    await world.record(last := launching(world, profile(1)))
    assert (await values_of(world, last))["account_reused"] == 2


@pytest.mark.parametrize("state", ["suspended", "skipped", "pending"])
async def test_an_earlier_link_counts_whatever_became_of_its_entry(world, state):
    await world.sandbox.script(XUser("user_1", state="suspended" if state == "suspended" else "alive"))
    await world.record(
        launch(1, profile(1)), **{"skipped": {"platforms": ["tg"]}, "pending": {"budget": 0}}.get(state, {})
    )
    await world.sandbox.script(XUser("user_1"))
    world.move_clock(days=15)
    await world.record(later := launch(2, profile(1)))
    assert (await values_of(world, later))["account_reused"] == 1


async def test_a_refresh_gets_further_with_each_higher_cap_and_pays_for_nothing_twice(world):
    await world.sandbox.script(ShortLink("https://bit.ly/frog", destination=profile(0)))
    rows = [token("https://bit.ly/frog"), *(token(profile(number)) for number in range(1, 30))]
    await world.record(*rows)
    await world.sandbox.clear_bill()
    left = []
    for cap in ("0.0018", "0.0036", "0.0054"):
        summary = await world.refresh(*rows, budget=Decimal(cap), budget_name="again")
        left.append(summary.not_reopened)
        assert (await world.sandbox.bill()).usd == Decimal(cap)
    assert left == [20, 10, 0] and await world.paid_twice() == []
    assert [entry["url"] for entry in world.stored(rows[0])["social_urls"]] == [profile(0)]

    await world.refresh(*rows)
    assert len(await world.paid_twice()) == 30, "once it has finished, a refresh is a new job"


async def test_a_reopening_that_a_cap_stopped_goes_on_from_there(world):
    await world.sandbox.script(*(XUser(f"user_{number}", state="gone") for number in range(10)))
    await world.record(*(token(profile(number)) for number in range(10)))
    await world.sandbox.script(*(XUser(f"user_{number}") for number in range(10)))
    await world.sandbox.script(*(XUser(f"user_{number}", state="gone") for number in (0, 5, 9)))
    await world.sandbox.clear_bill()
    assert (await world.retry("not_found", budget=Decimal("0.001"), budget_name="again")).not_reopened
    assert (await world.retry("not_found", budget=Decimal(1), budget_name="again")).complete
    assert await world.paid_twice() == [] and world.db.accounts.count_documents({}) == 7


async def test_a_corrected_row_mends_its_token_and_says_so(world):
    await world.record(launch(1, profile(1)), row := token(profile(1), name="Frog"))
    corrected = row | {"created_at": (LAUNCH + timedelta(hours=1)).isoformat(), "name": "", "symbol": "FROG"}
    summary = await world.record(corrected | {"links": [tweet(1)]})
    assert (summary.mended, summary.late_links) == ({"launched_at": 1, "symbol": 1}, 1)
    stored = world.stored(row)
    assert (stored["name"], stored["symbol"]) == ("Frog", "FROG")
    assert [(each["status"], bool(each["added_at"])) for each in stored["social_urls"]] == [("ok", False), ("ok", True)]
    assert (await values_of(world, row, profile(1)))["account_reused"] == 1
    assert not (await world.record(corrected)).mended
    await world.assert_clean()


async def test_a_feeds_row_mends_nothing(world):
    await world.sandbox.configure(launch_seconds=None)
    await world.record(row := token(profile(1)))
    await world.sandbox.script(Token(row["address"], symbol="OTHER", created_at=LAUNCH, twitter=profile(2)))
    before = world.stored(row)
    async with world.recorder() as recorder:
        assert (await recorder.backfill(LAUNCH, LAUNCH + timedelta(minutes=1))).tokens == 1
    assert world.stored(row) == before


async def test_a_stored_url_outlives_a_new_tracking_parameter(world, monkeypatch):
    await world.sandbox.script(Page(f"{site(1)}?frog_click=7", title="Frog"))
    await world.record(row := launch(1, f"{site(1)}?frog_click=7"))
    monkeypatch.setattr(tracking, "_TRACKING", tracking._TRACKING | {"frog_click"})
    classify.cache_clear()
    try:
        assert classify(world.entry(row)["url"]).url == site(1)
        assert (await report_of(world, row)).entries[0].objects[0].title == "Frog"
        assert (await cells_of(world, row))["title"] == "Frog"
        assert (await world.refresh(row)).complete and len(world.stored(row)["social_urls"]) == 1
        await world.assert_clean()
    finally:
        classify.cache_clear()


async def test_a_failure_under_one_spelling_does_not_answer_another(world):
    await world.sandbox.script(Domain("frog.example", state="gone"))
    await world.sandbox.fail("web", 404, target="frog.example", times=1)
    assert (await world.entry_for("https://www.frog.example/"))["status"] == "not_found"
    assert (await world.entry_for("https://frog.example/"))["status"] == "ok"


async def test_a_cancelled_record_still_stores_and_finishes_its_token(world):
    await world.sandbox.script(Token(address := new_address(), twitter=tweet(1)), Tweet("1000001"))
    await world.sandbox.configure(latency={"jupiter": 0.2})
    async with world.recorder() as recorder:
        with trio.move_on_after(0.01) as scope:
            await recorder.record(address)
    assert scope.cancelled_caught and world.entry({"address": address})["status"] == "ok"


async def test_live_tokens_are_served_in_the_order_in_which_they_came(world):
    await world.sandbox.configure(log=True)
    # At a higher rate several permits may be used in one step, and their requests then race.
    async with world.recorder(rate_scale=1, x_api_key=None, rates={"fxtwitter": 10}) as recorder:
        for number in range(20):
            await recorder.submit(token(profile(number)))
    assert [request.ids[0] for request in await world.sandbox.log()] == [f"user_{number}" for number in range(20)]


async def test_a_stream_is_refreshed_afresh_after_another_was_held_back(world):
    rows = [token(profile(number)) for number in range(2)]
    await world.record(*rows)
    for budget, asked in (("0.00018", 1), ("1", 2)):
        await world.sandbox.clear_bill()
        async with world.recorder(budget=budget) as recorder:
            await recorder.refresh(iter(rows))
        assert await world.calls("twitterapi") == asked


@pytest.mark.parametrize(("path", "private"), [("ann/frog", {"private": True}), ("ann", {"total_private_repos": 3})])
async def test_what_only_our_github_token_can_see_is_stored_nowhere(world, path, private):
    body = json.dumps({"id": 7, "login": "ann", "temp_clone_token": "hunter2"} | private)
    await world.sandbox.fail("github", 200, body=body, path=path)
    await world.record(token(f"https://github.com/{path}"))
    stored = [zstd.decompress(each["zstd"]) for each in world.db.bodies.find()]
    assert world.db.observations.find_one({"provider": "github"}) and not any(b"hunter2" in each for each in stored)
