"""Tokens from the chain: by address, as they launch, and over a range of time."""

import json
import signal
import time
from datetime import UTC, datetime, timedelta

import attrs
import pytest
import trio

from socialrec import open_reader
from socialrec.api.operation import Operation
from socialrec.platforms.marks import folded
from socialrec.sandbox.facts import Page, Token
from socialrec.sandbox.providers.chain_bytes import curve_address, wallet
from socialrec.sandbox.samples import launch as invented_launch
from socialrec.store.schema import GRAPH
from tests.support import disturbing
from tests.support.reading import LAUNCH, cells_of, launch, report_of, values_of
from tests.support.urls import profile, site, tweet
from tests.support.world import eventually, new_address, token

ANN, BOB = wallet("ann"), wallet("bob")
KEYLESS = {"solana_tracker_api_key": None}


async def minted(world, **facts):
    await world.sandbox.script(Token(address := new_address(), **facts))
    return {"address": address}


def urls(world, row):
    return [(entry["url"], entry["status"], entry["added_at"]) for entry in world.stored(row)["social_urls"]]


async def test_a_token_that_no_tracker_knows_is_read_from_the_chain_and_its_history_later(world):
    facts = {"name": "Frog", "description": "See frog.com/about", "twitter": tweet(1), "created_at": LAUNCH}
    row = await minted(world, upstream="solana", creator=ANN, fee_recipient=BOB, graduated=True, **facts)
    summary = await world.record(row["address"])
    assert summary.complete and summary.owed == {"history": 1} and await world.calls("solanatracker") == 0
    assert urls(world, row) == [(tweet(1), "ok", None), ("https://frog.com/about", "ok", None)]
    report = await report_of(world, row)
    assert (report.name, report.launchpad, report.graduated, report.creator, report.launched_at) == (
        "Frog",
        "pump.fun",
        True,
        BOB,
        None,
    )

    assert not (await world.retry()).owed
    report = await report_of(world, row)
    assert (report.creator, report.launched_at, report.owed) == (ANN, LAUNCH, ())
    await world.record(row | {"creator": BOB, "name": "Toad", "created_at": "2020-01-01", "links": []})
    assert await report_of(world, row) == report, "no row overrules the chain"
    before = world.documents(*GRAPH)
    assert not (await world.reparse()).observations and world.documents(*GRAPH) == before
    await world.assert_clean()


async def test_reading_the_history_later_asks_no_tracker_and_backdates_no_link(world):
    row = await minted(world)
    await world.record(row["address"])
    await world.sandbox.script(Token(row["address"], twitter=tweet(1)))
    await world.sandbox.clear_bill()
    assert not (await world.retry()).owed and urls(world, row) == []
    assert await world.calls() == await world.calls("solana")


async def test_a_fee_recipient_that_is_no_wallet_is_no_creator(world):
    row = await minted(world, fee_recipient=curve_address(ANN))
    await world.record(row["address"])
    assert world.stored(row)["creator"] is None


async def test_a_row_with_a_link_column_asks_no_upstream(world):
    await world.record(token())
    await world.retry()
    assert await world.calls() == 0


async def test_a_token_converges_once_though_its_profile_comes_in_parts(world):
    await world.sandbox.configure(latency={"ipfs": 0.3})
    row = await minted(world, upstream="solana", website=site(1))
    await world.sandbox.script(Token(row["address"], upstream="jupiter", twitter=tweet(1)))
    async with world.recorder() as recorder, recorder.stream([row["address"]]) as results:
        assert [len(result.entries) async for result in results] == [2]
        assert recorder.statistics().tokens_converged == 1


async def test_a_trackers_links_do_not_wait_for_the_json(world):
    await world.sandbox.fail("ipfs", "hang")
    row = await minted(world, twitter=profile(1))
    async with world.recorder() as recorder:
        await recorder.submit(row["address"])
        await eventually(lambda: urls(world, row) == [(profile(1), "ok", None)])
        await world.sandbox.heal()


@pytest.mark.parametrize("down", ["solana", "ipfs"])
async def test_what_an_outage_hid_stays_owed_and_is_not_late_when_record_reads_it(world, down):
    linked, bare = await minted(world, twitter=tweet(1)), await minted(world, upstream="solana", twitter=tweet(2))
    await world.sandbox.script(Token(bare["address"], upstream="jupiter"))
    await world.sandbox.fail(down, 503)
    assert (await world.record(linked["address"])).complete
    summary = await world.record(bare["address"])
    assert not summary.complete and (summary.converged, summary.without_links) == (0, 0)
    await world.sandbox.heal()
    summary = await world.record(linked["address"], bare["address"])
    assert summary.complete and summary.owed == {"history": 2} and not summary.late_links
    assert urls(world, bare) == [(tweet(2), "ok", None)]


@pytest.mark.parametrize("effect", [429, "broken_json", "renamed_field", "hang"])
async def test_the_next_gateway_is_asked_when_one_fails_or_gives_other_bytes(world, effect):
    await world.sandbox.configure(log=True)
    await world.sandbox.fail("ipfs", effect, target="pump.mypinata.cloud")
    row = await minted(world, upstream="solana", twitter=tweet(1))
    assert (await world.record(row["address"])).statuses["ok"] == 1
    assert [each.host for each in await world.sandbox.log() if each.provider == "ipfs"] == [
        "pump.mypinata.cloud",
        "ipfs.filebase.io",
    ]


@pytest.mark.parametrize(
    "uri",
    [
        "http://169.254.169.254/latest",
        "http://localhost/a",
        "file:///etc/passwd",
        "https://big.example/a",
        "https://gone.example/a",
    ],
)
async def test_a_uri_that_cannot_be_read_leaves_the_token_to_the_trackers(world, uri):
    await world.sandbox.script(Page("big.example/a", body="[" * 300_000), Page("gone.example/a", state="gone"))
    await world.sandbox.configure(log=True)
    row = await minted(world, uri=uri)
    summary = await world.record(row["address"])
    assert (summary.complete, summary.without_links, await world.calls("solanatracker")) == (True, 1, 1)
    assert not {each.host for each in await world.sandbox.log()} & {"169.254.169.254", "localhost"}


async def test_the_key_in_a_nodes_url_is_stored_and_logged_nowhere(world):
    row = await minted(world)
    await world.sandbox.fail("solana", 403, times=1)
    for _ in range(2):
        done = await world.command(
            "record", row["address"], solana_rpc_url="https://api.mainnet-beta.solana.com/?key=hunter2"
        )
        assert "hunter2" not in done.stdout + done.stderr
    assert world.db.replies.find_one({"kind": "solana"}) and "hunter2" not in str(list(world.db.replies.find()))


async def test_signals_of_the_wallet_the_name_and_the_description(world):
    words = "The greenest coin of the whole pond."
    first = await minted(world, creator=ANN, name="Pepe", symbol="PEPE", description=words, created_at=LAUNCH)
    await world.record(first["address"])
    before = token(creator=ANN, created_at=world.clock().isoformat(), name="Other")
    world.move_clock(minutes=1)
    await world.sandbox.script(Token(first["address"], creator=ANN, graduated=True, created_at=LAUNCH))
    await world.refresh(first["address"])
    world.move_clock(minutes=1)
    after = token(
        creator=ANN, created_at=world.clock().isoformat(), name="Рере!", symbol="pepe", description=words.upper()
    )
    await world.record(before, after, launch(1, creator=BOB))
    assert await values_of(world, before) == {"creator_reused": 1, "earlier_graduated": 0, "name_reused": 0}
    wanted = {"creator_reused": 2, "earlier_graduated": 1, "name_reused": 1, "description_reused": 1}
    assert (
        await values_of(world, after) == wanted and (await cells_of(world, after, "signals")).items() >= wanted.items()
    )
    times = (None, "5m", datetime.fromisoformat(before["created_at"]))
    assert [(await cells_of(world, first, "signals", as_of=each))["graduated"] for each in times] == [True, None, False]
    async with open_reader(world.settings) as reader:
        listed = (await reader.who(ANN)).tokens
    assert [(each.address, each.graduated) for each in listed] == [
        (first["address"], True),
        (before["address"], None),
        (after["address"], None),
    ]


def test_names_fold_only_where_they_look_alike():
    assert len({folded(name) for name in ("Bill Gold", "BILL  G0LD", "Віll Gоld!", "𝐁𝐢𝐥𝐥 Góld")}) == 1
    assert len({folded(name) for name in ("Frog", "Frogs", "蛙", "猫", "🐸", "🐱")}) == 6


async def watching(world, until, **changes):
    async with world.recorder(**changes) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(Operation(recorder.engine).watch)
        await until()
        nursery.cancel_scope.cancel()


async def test_watch_believes_only_pump_funs_own_successful_events(world):
    await world.sandbox.configure(launch_seconds=None)
    await world.sandbox.fail("jupiter", 503)
    rows = []

    async def launch_some():
        await world.sandbox.wait_for_requests("solana", 2)
        await trio.sleep(0.2)
        for kinds in (("whole", "forged"), ("truncated", "failed")):
            rows.append(
                await minted(
                    world,
                    created_at=datetime.now(UTC),
                    creator=ANN,
                    fee_recipient=BOB,
                    twitter=tweet(1),
                    transactions=kinds,
                )
            )
        await eventually(lambda: world.db.tokens.count_documents({"social_recorded_at": {"$ne": None}}) == 2)
        await eventually(lambda: world.db.signatures.count_documents({}) == 3)

    await watching(world, launch_some)
    assert {(each["_id"], each["creator"]) for each in world.db.tokens.find()} == {
        (row["address"], ANN) for row in rows
    }
    assert urls(world, rows[1]) == [(tweet(1), "ok", None)] and await world.calls("dexscreener") == 0
    assert not (await world.reparse()).observations


async def test_a_launch_that_graduates_before_any_look_at_its_curve_is_a_change(world):
    await world.sandbox.configure(launch_seconds=None)
    launched = Token(new_address(), graduated=True)
    old = await minted(world, created_at=LAUNCH, graduated=True)

    async def launch_it():
        await world.sandbox.wait_for_requests("solana", 2)
        await world.sandbox.script(attrs.evolve(launched, created_at=datetime.now(UTC)))
        await eventually(lambda: world.db.tokens.find_one({"_id": launched.id, "social_recorded_at": {"$ne": None}}))

    await world.sandbox.fail("jupiter", 503)
    await watching(world, launch_it)
    await world.sandbox.heal()
    await world.record(token(address=old["address"], created_at=LAUNCH.isoformat()))
    await world.refresh(launched.id, old["address"])
    assert [(each["kind"], each["addresses"]) for each in world.db.changes.find()] == [("graduated", [launched.id])]


async def test_watch_misses_nothing_across_dropped_connections_429s_and_a_kill(world):
    await world.sandbox.configure(plain=False, launch_seconds=0.02)
    await world.sandbox.fail("jupiter", 503)
    process = await disturbing.start(world, "watch", "--platforms", "gh", **KEYLESS)
    await eventually(lambda: world.db.tokens.count_documents({}) > 10)
    await world.sandbox.fail("solana", "drop", seconds=0.5)
    await world.sandbox.fail("solana", 429, times=10, retry_after=0)
    await trio.sleep(1.5)
    process.kill()
    await trio.sleep(1)
    process = await disturbing.start(world, "watch", "--platforms", "gh", **KEYLESS)
    await trio.sleep(2)
    await world.sandbox.configure(launches_until=(until := int(time.time()) + 2))
    addresses = [
        invented_launch(0, 20, index)["address"] for index in range(int(until * 50) - 2000, int(until * 50) + 1)
    ]
    stored = set(world.db.tokens.distinct("_id"))
    wanted = set(addresses[next(at for at, address in enumerate(addresses) if address in stored) :])
    await eventually(lambda: set(world.db.tokens.distinct("_id", {"social_recorded_at": {"$ne": None}})) >= wanted)
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 0 and set(world.db.tokens.distinct("_id")) == wanted and len(wanted) > 150
    assert world.db.tokens.count_documents({"creator": None}) == 0


async def test_a_range_is_read_from_the_chain_with_no_key_and_a_rerun_fetches_nothing_again(world):
    await world.sandbox.configure(plain=False)
    end = datetime.fromtimestamp(time.time() // 3 * 3 - 3600, UTC)
    start = end - timedelta(minutes=3)
    async with world.recorder(**KEYLESS) as recorder:
        assert (await recorder.backfill(start, end, limit=25)).tokens == 25
        assert (await recorder.backfill(start, end)).tokens == 60
        await world.sandbox.clear_bill()
        assert (await recorder.backfill(start, end)).tokens == 60
    assert await world.sandbox.lookups("solana") == []
    assert all(start <= each["first_transfer_at"] < end and each["creator"] for each in world.db.tokens.find())

    done = await world.command("plan", "--from", start.isoformat(), "--to", end.isoformat(), "--json", rate_scale=1)
    plan = json.loads(done.stdout)
    assert 55 <= plan["launches"] <= 66 and plan["seconds"] == pytest.approx(plan["launches"] / 0.9, abs=3)


async def test_a_backfill_cannot_say_that_no_earlier_token_had_graduated(world):
    await world.record(launch(1, creator=ANN), second := launch(2, creator=ANN))
    assert await values_of(world, second) == {"creator_reused": 1, "earlier_graduated": None}


async def test_an_unread_post_leaves_a_tokens_renames_unknown(world):
    await world.sandbox.fail("twitterapi", 402, path="tweets")
    await world.record(first := token(profile(1)))
    await world.record(second := token(profile(1), tweet(1)), pause_seconds=0)
    assert [(await cells_of(world, row, "signals"))["other_handles"] for row in (first, second)] == [0, None]
