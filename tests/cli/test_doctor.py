"""`socialrec doctor`, through the gateway."""

import json
import signal
import socket
import subprocess
from decimal import Decimal

import pytest
import trio

from socialrec.doctor import diagnose, live_prices
from socialrec.pipeline.catalog import Catalog
from socialrec.sandbox.facts import Tweet
from socialrec.store import opening
from tests.support.rabbit import PASSWORD, Rabbit
from tests.support.world import command_line, token, with_changes

KEYS = (
    "x_api_key",
    "apify_token",
    "youtube_api_key",
    "github_token",
    "urlscan_api_key",
    "solana_tracker_api_key",
)
NO_KEYS = dict.fromkeys(KEYS)
PUBLIC = ("tokens", "contents", "accounts", "venues", "token_links", "metric_series")
TRIED = ("twitterapi", "apify", "youtube", "github", "telegram", "web", "rdap", "urlscan")
TRACKERS = ("jupiter", "dexscreener", "solanatracker")
UPSTREAMS = ("solana", "solana_history", "solana_logs", "ipfs", *TRACKERS)


@pytest.fixture
def closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


async def examined(world, *, live=True, **changes):
    return await diagnose(with_changes(world.settings, **changes), live=live)


def named(diagnosis, state):
    return {finding.name for finding in diagnosis.findings if finding.state == state}


async def test_with_no_key_it_says_what_each_would_bring_and_calls_nobody(world):
    done = await world.command("doctor", **NO_KEYS)
    assert done.returncode == 0
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["fxtwitter", "x", "ready"] in rows
    assert ["youtube", "yt", "no", "key", "set", "SOCIALREC_YOUTUBE_API_KEY"] in rows
    for loss in ("X communities", "TikTok, Instagram and Reddit", "60 requests an hour", "`backfill`"):
        assert done.stdout.count(loss) == 1
    assert (await world.sandbox.bill()).requests == 0 and world.db.runs.count_documents({}) == 0


async def test_with_every_key_all_is_ready_and_nothing_is_advised(world):
    diagnosis = await examined(world, live=False, solana_rpc_url="https://own-node.example/?key=k")
    assert named(diagnosis, "ready") == {*TRIED, *UPSTREAMS, "shortlinks", "fxtwitter"}
    assert not any(finding.advice for finding in diagnosis.findings)


async def test_live_states_its_price_pays_it_through_the_books_and_stores_no_result(world):
    done = await world.command("doctor", "--live", "--json")
    report, bill = json.loads(done.stdout), await world.sandbox.bill()
    assert done.returncode == 0 and report["healthy"]
    margins = 3 * Decimal("0.02")  # Each run on Reddit may be charged a second start fee.
    assert f"at most ${bill.usd + margins}" in done.stderr and report["spent_usd"] == float(bill.usd) > 0
    routes = {(each["name"], route["name"]): route["state"] for each in report["providers"] for route in each["routes"]}
    assert routes == {
        (service.provider.name, service.route.kind): "ready" if service.route.expands else "ok"
        for service in Catalog(world.settings).all_services
    }
    assert (bill["twitterapi"].calls, bill["apify"].calls) == (4, 7)
    assert all(bill[name].calls for name in ("solana", "ipfs", *TRACKERS))
    assert [each["platforms"] for each in report["providers"] if each["name"] == "apify"] == [
        ["tt"],
        ["ig"],
        ["rd"],
    ]
    assert sum(line["spent"] for line in world.db.ledger.find()) == bill.usd * 10**6
    assert sum(world.db.budgets.find_one()["closed"].values()) == bill.usd * 10**6
    assert not any(world.db[name].find_one() for name in (*PUBLIC, "targets"))
    assert world.settings.x_api_key not in done.stdout + done.stderr


async def test_price_is_shown_with_no_reply_yet_and_ctrl_c_keeps_the_books(world):
    await world.sandbox.fail(None, "hang")
    process = await trio.lowlevel.open_process(
        command_line("doctor", "--live", "--platforms", "x"),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=world.environment(),
    )
    try:
        assert b"at most $0.00071" in await process.stderr.receive_some()
        await world.sandbox.wait_for_requests("twitterapi")
        process.send_signal(signal.SIGINT)
        assert await process.wait() == 130
    finally:
        process.kill()
    assert sum(line["spent"] for line in world.db.ledger.find()) == 150


async def test_live_is_never_answered_from_the_store_and_leaves_it_as_it_was(world):
    await world.record(token("https://x.com/jack/status/20", "https://www.tiktok.com/@tiktok"))
    before = {name: list(world.db[name].find()) for name in (*PUBLIC, "targets")}
    await world.sandbox.script(Tweet("20", state="gone"))
    diagnosis = await examined(world)
    assert named(diagnosis, "failed") == {"twitterapi", "fxtwitter"}
    assert before == {name: list(world.db[name].find()) for name in before}


async def test_without_keys_live_is_free_and_tries_fxtwitter(world):
    diagnosis = await examined(world, **NO_KEYS)
    assert "fxtwitter" in named(diagnosis, "ok") and not named(diagnosis, "failed")
    assert named(diagnosis, "no_key") == {"twitterapi", "apify", "youtube", "solanatracker"}
    assert diagnosis.spent_usd == (await world.sandbox.bill()).usd == 0


@pytest.mark.parametrize("policy", [{"paid": False}, {"platforms": ["yt", "gh", "tg", "web"]}])
async def test_policy_that_rules_out_paid_calls_is_obeyed(world, policy):
    assert live_prices(with_changes(world.settings, **policy)) == {}
    assert named(await examined(world, **policy), "off") - {"fxtwitter"} == {"twitterapi", "apify", "rabbitmq"}
    assert (await world.sandbox.bill()).usd == 0


async def test_check_that_does_not_fit_the_budget_is_held_back(world):
    done = await world.command("doctor", "--live", "--json", "--budget", "0.001")
    assert done.returncode == 3
    assert {each["name"] for each in json.loads(done.stdout)["providers"] if each["state"] == "held"} == {"apify"}
    assert (await world.sandbox.bill()).usd == Decimal("0.00071")


@pytest.mark.parametrize("effect", ["no_identity", "broken_json", "drop"])
async def test_changed_or_silent_api_fails_its_check(world, effect):
    broken = {*TRIED, *TRACKERS} - {"web", "apify"} - ({"telegram"} if effect == "broken_json" else set())
    for name in broken:
        await world.sandbox.fail(name, effect)
    assert named(await examined(world), "failed") == broken


async def test_changed_actor_fails_only_its_own_platform(world):
    await world.sandbox.fail("apify", "no_identity", actor="apify~instagram-scraper")
    [failed] = [finding for finding in (await examined(world)).findings if finding.state == "failed"]
    assert (failed.name, failed.platforms) == ("apify", ("ig",)) and "API may have changed" in failed.detail


async def test_bad_key_fails_its_check_costs_nothing_and_is_not_shown(world):
    await world.sandbox.fail(None, 401, key="wrong-key")
    done = await world.command("doctor", "--live", "--json", **dict.fromkeys(KEYS, "wrong-key"))
    report = json.loads(done.stdout)
    failed = [each for each in report["providers"] if each["state"] == "failed"]
    assert done.returncode == 1 and not report["healthy"] and report["spent_usd"] == 0
    assert {each["name"] for each in failed} == {"twitterapi", "apify", "youtube", "github", "urlscan"}
    assert all(each["detail"].startswith("credentials") for each in failed)
    assert {each["name"]: each["state"] for each in report["upstreams"]} == dict.fromkeys(UPSTREAMS, "ok") | {
        "solanatracker": "failed"
    }
    assert "wrong-key" not in done.stdout + done.stderr


@pytest.mark.parametrize("password", ["s3cret", "s3cret/@:"])
async def test_servers_that_fail_are_named_without_their_passwords_and_nothing_is_paid(
    world, closed_port, monkeypatch, password
):
    monkeypatch.setattr(opening, "_CONNECT_SECONDS", 0.2)
    place = f"ann:{password}@127.0.0.1:{closed_port}"
    diagnosis = await examined(world, mongo_uri=f"mongodb://{place}", amqp_url=f"amqp://{place}")
    assert named(diagnosis, "failed") == {"mongodb", "rabbitmq"} and "s3cret" not in repr(diagnosis)
    assert (await world.sandbox.bill()).requests == 0


async def test_rabbitmq_is_tried_with_its_password_and_no_event_becomes_owed(world, tmp_path):
    with Rabbit(tmp_path, virtual_hosts=1).running() as rabbit:
        url = rabbit.new_url()
        good = await examined(world, amqp_url=url)
        bad = await examined(world, amqp_url=url.replace(PASSWORD, "s3cret"), live=False)
    assert "rabbitmq" in named(good, "ok") and PASSWORD not in repr(good)
    assert named(bad, "failed") == {"rabbitmq"} and "s3cret" not in repr(bad)
    assert world.db.meta.find_one({"_id": "events"}) is None


async def test_sandbox_needs_no_key_and_uses_its_own_database(world):
    done = await world.command("doctor", "--sandbox", "--live", gateway=None, **NO_KEYS)
    world.db.client.drop_database(f"{world.db.name}_sandbox")
    assert done.returncode == 0 and "Spent $0.09741 in the sandbox." in done.stdout
    assert world.db.ledger.find_one() is None
