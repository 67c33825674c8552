"""What was paid for is read again with no request."""

import json

import pytest
import trio

from socialrec.platforms.x import twitterapi_replies
from socialrec.sandbox.facts import Page, TelegramChat, Token, XUser
from socialrec.sandbox.samples import sample_tokens
from socialrec.store import open_database
from socialrec.store.replies import replies_after
from socialrec.store.schema import GRAPH
from socialrec.upkeep import reparse
from tests.support.reading import cells_of, launching
from tests.support.urls import channel, profile, site, tweet
from tests.support.world import new_address, token

DERIVED = ("contents", "accounts", "venues", "metric_series")


async def requests_during(world, work):
    await world.sandbox.clear_bill()
    done = await work
    assert (await world.sandbox.bill()).requests == 0
    return done


async def test_the_derived_collections_come_back_as_they_were(world):
    await world.sandbox.configure(plain=False)
    rows = list(sample_tokens(400))
    await world.record(*rows)
    await world.sandbox.configure(seed=1)
    await world.refresh(*rows[:100])
    before = world.documents(*GRAPH)
    done = await requests_during(world, world.reparse())
    assert (done.observations, done.entries, done.rows, done.unreadable) == ({}, {}, {}, 0)

    for name in DERIVED:
        world.db.drop_collection(name)
    await requests_during(world, world.reparse())
    assert world.documents(*GRAPH) == before
    await world.assert_clean()


async def test_even_the_tokens_and_their_links_come_back(world):
    await world.sandbox.script(Token(address := new_address(), twitter=profile(2)))
    await world.record(token(tweet(1), site(1)), token(channel(1)), address)
    before = world.graph()
    for name in GRAPH:
        world.db.drop_collection(name)
    await requests_during(world, world.reparse())
    assert world.graph() == before
    await world.assert_clean()


@pytest.fixture
def wrong_parser(monkeypatch):
    """It cannot read the profile of user_1, until `undo`."""
    right = twitterapi_replies._user
    monkeypatch.setattr(
        twitterapi_replies, "_user", lambda user, **more: None if user["userName"] == "user_1" else right(user, **more)
    )
    return monkeypatch


async def test_an_invalid_entry_is_mended_once_the_parser_is(world, wrong_parser):
    entry = await world.entry_for(profile(1))
    assert entry["status"] == "invalid"
    wrong_parser.undo()
    before = world.documents(*GRAPH, "observations")
    would = await world.reparse(dry_run=True)
    assert world.documents(*GRAPH, "observations") == before

    done = await requests_during(world, world.reparse())
    assert (done.observations, done.entries) == (would.observations, would.entries)
    assert (done.observations, done.entries) == ({"x_profile: invalid to ok": 1}, {"invalid to ok": 1})
    assert world.db.accounts.find_one()["handle"] == "user_1"
    await world.assert_clean()


async def test_retry_tries_a_stored_reply_before_it_buys_another(world, wrong_parser):
    entry = await world.entry_for(profile(1))
    wrong_parser.undo()
    await requests_during(world, world.retry("invalid"))
    assert world.entry(entry)["status"] == "ok"


async def test_a_better_parser_changes_what_each_token_met(world, monkeypatch):
    rows = []
    with monkeypatch.context() as patch:
        patch.setattr("socialrec.platforms.web.marks.trackers", lambda _: [])
        for title in ("First", "Second"):
            await world.sandbox.script(Page(site(1), title=title, trackers=["G-ABC123XYZ9"]))
            rows.append(launching(world, site(1)))
            await world.record(rows[-1])
    done = await world.command("reparse")
    assert done.returncode == 0 and "2  page: other facts" in done.stdout
    assert [(await cells_of(world, row))["title"] for row in rows] == ["First", "Second"]
    assert (await cells_of(world, rows[1], "signals"))["tracker_reused"] == 1
    await world.assert_clean()


async def test_a_broken_parser_destroys_nothing(world, wrong_parser):
    wrong_parser.undo()
    await world.record(token(profile(1)))
    before = world.documents(*GRAPH, "observations")
    wrong_parser.setattr(twitterapi_replies, "_user", lambda *_, **__: None)
    assert (await world.reparse()).unreadable == 1
    assert world.documents(*GRAPH, "observations") == before


async def test_a_reparse_that_was_stopped_goes_on(world, monkeypatch):
    await world.record(*(token(profile(number)) for number in range(5)))
    before = world.documents(*GRAPH)
    world.db.drop_collection("accounts")

    async def stop(*_):
        scope.cancel()
        await trio.sleep_forever()

    with monkeypatch.context() as patch, trio.CancelScope() as scope:
        patch.setattr(reparse, "rebuild_objects", stop)
        await world.reparse()
    monkeypatch.setattr(reparse.Rereader, "reread", None)
    assert (await world.reparse()).replies == 5 and world.documents(*GRAPH) == before


async def test_pruning_drops_free_replies_and_keeps_their_facts_and_the_paid_ones(world):
    await world.sandbox.script(TelegramChat("channel_1", followers=7))
    await world.record(token(channel(1), profile(1)))
    before = world.documents(*GRAPH, "observations")
    done = await world.command("db", "prune", "--before", "2100-01-01", "--json")
    assert json.loads(done.stdout) == {"replies": 1, "bodies": 1}
    assert [reply["kind"] for reply in world.db.replies.find()] == ["x_profile"]
    world.db.drop_collection("venues")
    await world.reparse()
    assert world.documents(*GRAPH, "observations") == before


async def test_a_forgotten_token_takes_only_its_own_and_stays_forgotten(world):
    await world.sandbox.script(XUser("user_1"), Token(address := new_address(), twitter=profile(1), website=site(1)))
    await world.record(kept := token(profile(1)))
    alone = world.graph()
    await world.record(address, gone := token(tweet(1)))
    done = await world.command("forget", address, gone["address"], stranger := new_address())
    assert (done.returncode, done.stdout) == (
        3,
        f"Forgot 2 tokens, 4 links and 3 objects.\n{stranger} was not stored.\n",
    )
    await world.reparse()
    assert world.graph() == alone and world.stored(kept)
    await world.assert_clean()

    await requests_during(world, world.record(gone))
    assert world.entry(gone)["status"] == "ok"
    await world.assert_clean()


async def test_large_replies_are_read_back_a_few_at_a_time(world):
    await world.sandbox.configure(page_bytes=1_500_000)
    await world.record(*(token(site(number)) for number in range(14)))
    async with open_database(world.settings) as database:
        pages = [page async for page in replies_after(database, "")]
    assert [reply.id for page in pages for reply in page] == sorted(world.db.replies.distinct("_id"))
    assert max(sum(reply.kind == "page" for reply in page) for page in pages) == 6
