"""A provider's bad hour is never stored as a fact, and costs next to nothing."""

import json
import logging
import signal
import time
from decimal import Decimal

import pytest
import trio

from socialrec.platforms.apify import runs
from socialrec.platforms.x import twitterapi_replies
from socialrec.sandbox.facts import ShortLink, TelegramChat, TikTokVideo, Token, Tweet, XUser
from socialrec.store.database import Database
from tests.support import bad_days, disturbing
from tests.support.reading import launching, report_of, values_of
from tests.support.urls import channel, instagram, profile, site, tiktok, tweet
from tests.support.world import command_line, eventually, new_address, token, write_tokens


@pytest.fixture(autouse=True)
def _quick_datasets(monkeypatch):
    monkeypatch.setattr(runs, "SETTLE_SECONDS", 0.2)


def reddit(number):
    return f"https://www.reddit.com/r/frogs/comments/1abc{number:02}/title/"


def standings(world):
    return {(e["status"], e["reason"], e["attempts"]) for each in world.db.tokens.find() for e in each["social_urls"]}


async def usd(world):
    return (await world.sandbox.bill()).usd


@pytest.mark.parametrize(
    ("provider", "effect", "link", "changes"),
    [
        ("twitterapi", "missing", tweet, {}),
        ("twitterapi", "missing", profile, {}),
        ("twitterapi", "renamed_field", profile, {}),
        ("twitterapi", "maintenance", tweet, {}),
        ("fxtwitter", "missing", tweet, {"x_api_key": None}),
        ("telegram", "missing", channel, {}),
        ("youtube", "missing", "https://youtu.be/AbCdEfGhI{:02}".format, {}),
        ("github", "missing", "https://github.com/ann/frog{}".format, {}),
        ("apify", "missing", tiktok, {}),
        ("apify", "missing", reddit, {}),
        ("apify", "unmatched_items", tiktok, {}),
        ("apify", "false_private", instagram, {}),
        ("apify", "false_restricted", instagram, {}),
        ("web", "silence", site, {"request_seconds": 1}),
    ],
)
async def test_entries_wait_with_no_attempt_and_are_read_when_it_is_over(
    world, caplog, provider, effect, link, changes
):
    await world.sandbox.fail(provider, effect)
    rows = [token(link(number)) for number in range(20)]
    summary = await world.record(*rows, pause_seconds=0, **changes)
    assert standings(world) == {("pending", "outage", 0)} and not summary.complete
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) == 1
    assert summary.spent_usd == await usd(world)
    await world.sandbox.heal()
    assert (await world.retry(**changes)).statuses["ok"] == 20


async def test_a_refresh_in_a_bad_hour_calls_nothing_gone(world):
    rows = [launching(world, tweet(number), channel(number)) for number in range(5)]
    await world.record(*rows)
    for provider in ("twitterapi", "telegram"):
        await world.sandbox.fail(provider, "missing")
    assert (await world.refresh(*rows, pause_seconds=0)).not_reopened == 10
    assert {each.value for each in (await report_of(world, rows[0])).signals if each.name == "gone"} == {False}


async def test_a_new_shape_costs_the_requests_under_way_and_reparse_recovers_them(world, monkeypatch):
    await world.sandbox.fail("twitterapi", "renamed_field")
    rows = [token(tweet(number)) for number in range(1500)]
    await world.record(*rows, pause_seconds=0, rate_scale=1, rates={"twitterapi": 0.5})
    asked = {each.id: each.answered + each.failed for each in await world.sandbox.lookups("twitterapi")}
    # The probe is repeated at growing intervals while the run lasts, so a slow machine sends more.
    probes, bought = asked.pop("20"), sum(asked.values())
    assert 0 < bought <= 3 * 50 and probes <= 8

    def with_old_names(read):
        return lambda targets, items, body: read(targets, json.loads(json.dumps(items).replace('_v2"', '"')), body)

    monkeypatch.setattr("socialrec.platforms.x.twitterapi.read_tweets", with_old_names(twitterapi_replies.read_tweets))
    assert (await world.reparse()).entries == {"pending to ok": bought}


async def test_only_the_broken_actor_is_paused_and_only_its_own_probe_is_bought(world):
    await world.sandbox.fail("apify", "missing", actor="apify~instagram-scraper")
    summary = await world.record(*(token(instagram(n)) for n in range(25)), token("https://instagram.com/frog"))
    assert (summary.statuses["pending"], summary.statuses["ok"]) == (25, 1)
    assert [run.actor for run in await world.sandbox.apify_runs()].count("apify~instagram-scraper") == 2


async def test_a_route_whose_probe_has_died_recovers_by_real_work(world):
    await world.sandbox.script(Tweet("20", state="gone"), Tweet("1000001", state="gone"))
    await world.record(token(tweet(1)), pause_seconds=0)
    assert standings(world) == {("pending", "outage", 0)}
    assert (await world.entry_for(tweet(2)))["status"] == "ok"
    assert (await world.retry()).statuses["not_found"] == 1


async def test_bad_news_on_a_route_with_no_probe_is_an_error(world):
    await world.sandbox.fail("twitterapi", "missing", path="community")
    await world.record(token("https://x.com/i/communities/1800000000000000001"))
    assert standings(world) == {("error", "unconfirmed", 1)}


async def test_one_404_from_fxtwitter_is_asked_again(world):
    await world.sandbox.fail("fxtwitter", "missing", times=1)
    assert (await world.entry_for(tweet(1), x_api_key=None))["status"] == "ok"


async def test_tiktoks_first_gone_is_owed_one_more_look(world):
    ids = [tiktok(number).rpartition("/")[2] for number in (1, 2)]
    await world.sandbox.script(*(TikTokVideo(id, state="gone") for id in ids))
    summary = await world.record(back := token(tiktok(1)), gone := token(tiktok(2)), token(tiktok(3)))
    assert (summary.statuses["not_found"], summary.owed, summary.complete) == (2, {"tiktok_video": 2}, True)
    await world.sandbox.script(TikTokVideo(ids[0]))
    for _ in range(3):
        world.move_clock(hours=2)
        await world.retry()
    assert [world.entry(row)["status"] for row in (back, gone)] == ["ok", "not_found"]
    assert len(await world.sandbox.apify_runs()) == 2


async def test_a_renamed_account_is_not_gone(world):
    await world.sandbox.script(XUser("user_1", user_id="501"))
    await world.record(row := launching(world, profile(1)))
    await world.sandbox.script(XUser("toad", user_id="501"))
    await world.refresh(row)
    values = await values_of(world, row)
    assert (values["gone"], values["other_handles"]) == (False, 1)
    await world.sandbox.script(XUser("toad", user_id="501", state="gone"))
    await world.refresh(row)
    assert (await values_of(world, row))["gone"] is True


async def test_a_token_is_not_stored_without_links_because_one_upstream_said_nothing(world):
    address = new_address()
    await world.sandbox.script(
        Token(address, upstream="jupiter", twitter=tweet(1)), Token(address, upstream="dexscreener")
    )
    await world.sandbox.fail("jupiter", "missing")
    assert not (await world.record(address)).complete
    await world.sandbox.heal()
    await world.record(address)
    assert [entry["status"] for entry in world.stored({"address": address})["social_urls"]] == ["ok"]


async def test_an_upstreams_silence_holds_up_no_token_that_another_gives_links(world):
    await world.sandbox.script(Token(address := new_address(), twitter=tweet(1)))
    await world.sandbox.fail("jupiter", "missing")
    assert (await world.record(address)).complete and await world.calls("jupiter") == 1


@pytest.mark.parametrize(("request_seconds", "requests"), [(1, 51), (20, 50)], ids=["timed out", "cut off"])
async def test_sites_are_not_blamed_for_a_moment_of_silence(world, request_seconds, requests):
    """It ends under the probe that follows 50 time-outs, or else under the 50 requests themselves."""

    async def heal():
        await world.sandbox.wait_for_requests("web", requests)
        await world.sandbox.heal()

    await world.sandbox.fail(None, "silence")
    rows = [token(f"https://frog{number}.vercel.app/") for number in range(50)]
    async with trio.open_nursery() as nursery:
        nursery.start_soon(heal)
        await world.record(*rows, request_seconds=request_seconds)
    assert standings(world) == {("ok", None, 1)}


async def test_a_cap_does_not_start_again_because_another_command_touched_its_tokens(world):
    rows = [token(profile(number)) for number in range(100)]
    for _ in range(3):
        await world.record(*rows, budget=Decimal("0.002"), budget_name="record")
        await world.retry(budget=Decimal("0.002"), budget_name="retry")
    assert await usd(world) <= Decimal("0.004")


async def test_a_dataset_that_shows_late_is_read_again_and_booked_in_full(world):
    await world.sandbox.fail("apify", "empty_dataset", seconds=1)
    summary = await world.record(*(token(tiktok(number)) for number in range(20)), budget=Decimal("0.1"))
    assert summary.complete and summary.spent_usd == await usd(world) and len(await world.sandbox.apify_runs()) == 1


async def test_the_ledger_takes_a_runs_own_charge(world):
    await world.sandbox.fail("apify", "ignored_memory")
    summary = await world.record(*(token(reddit(number)) for number in range(3)))
    assert summary.spent_usd == await usd(world) > Decimal("0.04")


async def test_a_lost_start_is_found_by_an_input_that_redirects(world):
    await world.sandbox.fail("apify", "lost_reply", times=1, path="maxTotalChargeUsd")
    await world.sandbox.fail("apify", "input_redirect")
    assert (await world.entry_for(tiktok(1)))["status"] == "ok" and len(await world.sandbox.apify_runs()) == 1


async def test_a_run_that_never_ends_is_aborted_with_a_warning(world, monkeypatch, caplog):
    monkeypatch.setattr(runs, "OVERDUE_SECONDS", -10_000)
    await world.sandbox.fail("apify", "endless_run", times=1)
    summary = await world.record(token(tiktok(1)))
    assert "outlasted its time limit" in caplog.text and summary.spent_usd == await usd(world)
    assert (await world.sandbox.apify_runs())[0].status == "ABORTED"


async def test_the_timer_buys_nothing_that_a_tokens_run_declined(world):
    await world.record(declined := token(tweet(1)), paid=False)
    await world.record(keyless := token(tiktok(1)), apify_token=None)
    async with world.recorder(apify_linger_seconds=0) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.run_retry_timer, 0.05)
        await eventually(lambda: world.entry(keyless)["status"] == "ok")
        nursery.cancel_scope.cancel()
    assert world.entry(declined)["status"] == "skipped_paid" and await world.calls("twitterapi") == 0


@pytest.mark.parametrize("signals", [[signal.SIGHUP], [signal.SIGSTOP, signal.SIGCONT]], ids=["hang-up", "suspended"])
async def test_replies_that_were_sent_outlast(world, tmp_path, signals):
    await world.sandbox.configure(latency=0.5)
    path = write_tokens(tmp_path / "tokens.jsonl", [token(tweet(number)) for number in range(400)])
    process = await disturbing.start(world, "record", path, request_seconds=1.5)
    await world.sandbox.wait_for_requests("twitterapi", 8)
    process.send_signal(signals[0])
    if signals[1:]:
        await trio.sleep(2)
        process.send_signal(signals[1])
    await process.wait()
    assert (await world.command("record", path)).returncode == 0 and await world.paid_twice() == []


async def test_a_reply_that_came_while_mongodb_was_away_outlasts_a_stop(world, monkeypatch, tmp_path):
    await world.sandbox.configure(latency=0.3)
    rows = [token(tweet(number)) for number in range(50)]
    with monkeypatch.context() as patch:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: world.record(*rows, home=tmp_path, drain_seconds=1, lease_seconds=1))
            await world.sandbox.wait_for_requests("twitterapi")
            patch.setattr(Database, "run", lambda *_, **__: trio.sleep_until(time.time() * 2))
            nursery.cancel_scope.cancel()
    assert world.db.replies.count_documents({}) == 0
    assert (await world.record(*rows, home=tmp_path)).complete and await world.calls() == 1
    assert list((tmp_path / "unstored").iterdir()) == []


async def test_few_file_descriptors_only_slow_it_down(world, tmp_path):
    await world.sandbox.configure(latency=0.05)
    path = write_tokens(tmp_path / "tokens.jsonl", [token(site(n), channel(n), profile(n)) for n in range(300)])
    limited = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", *command_line("record", path)]
    done = await trio.run_process(limited, env=world.environment(), capture_stdout=True, capture_stderr=True)
    assert b"900 ok" in done.stdout and b"Pausing" not in done.stderr


@pytest.mark.parametrize(("kind", "status"), [("hidden_channel", "blocked"), ("reserved", "not_found")])
async def test_telegrams_other_cards_are_final_after_one_try(world, kind, status):
    await world.sandbox.script(TelegramChat("channel_1", kind=kind))
    entry = await world.entry_for(channel(1))
    assert (entry["status"], entry["attempts"]) == (status, 1)


async def test_a_feed_of_over_a_megabyte_gives_its_newest_post(world):
    await world.sandbox.script(TelegramChat("channel_1", posts=[f"Buy {n}" for n in range(20)], custom_emoji=400))
    await world.record(token(channel(1)))
    assert any(post["text"].startswith("Buy 19") for post in world.db.venues.find_one()["data"]["posts"])


async def test_what_x_gives_in_other_shapes_is_read(world):
    await world.sandbox.script(
        Tweet("7", article="Why frogs", text="It began in a pond."),
        Tweet("8", age_gated=True),
        Tweet("9", author="user_1"),
        XUser("user_1", bio="Frogs", link="https://frog.example/", embedded_link=False),
    )
    await world.record(token("https://x.com/a/status/7"), gated := token("https://x.com/a/status/8"), x_api_key=None)
    assert world.db.contents.find_one({"_id": "content:x:7"})["title"] == "Why frogs"
    assert (world.entry(gated)["status"], world.entry(gated)["reason"]) == ("blocked", "unavailable")
    await world.record(token("https://x.com/a/status/9"))
    await world.record(row := token(profile(1)))
    assert world.db.accounts.find_one({"handle": "user_1"})["outbound_urls"] == ["https://frog.example/"]
    await world.sandbox.script(XUser("user_1", bio="", link=""))
    await world.refresh(row)
    cleared = world.db.accounts.find_one({"handle": "user_1"})
    assert (cleared["bio"], cleared["outbound_urls"], cleared["history"][-1]["bio"]) == (None, [], "Frogs")


async def test_a_bad_day_can_be_rehearsed_from_the_command_line(world, mongo):
    row = json.dumps(token(tweet(1))).encode()
    done = await world.command(
        "record", "-", "--sandbox", "--bad-day", "twitterapi=missing", stdin=row, pause_seconds=0
    )
    mongo.drop_database(f"{world.settings.database}_sandbox")
    assert done.returncode == 3 and "Pausing twitterapi" in done.stderr
    assert (await world.command("record", "-", "--bad-day", "twitterapi=missing", stdin=row)).returncode == 2


@pytest.mark.parametrize("seeds", [range(3), range(3, 6)])
async def test_random_bad_days_end_in_the_graph_of_an_undisturbed_run(world, seeds):
    rows, reference = await bad_days.prepare(world)
    for seed in seeds:
        await bad_days.live_through(world, rows, reference, seed)


async def test_a_dead_short_link_is_believed_after_a_probe_of_the_web(world):
    await world.sandbox.script(ShortLink("https://bit.ly/dead", state="gone"))
    entry = await world.entry_for("https://bit.ly/dead")
    assert entry["status"] == "not_found" and await world.calls("web") == 1
