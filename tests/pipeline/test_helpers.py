"""Free calls that are made in a helper process come to the same as those that the recorder makes."""

import contextlib
import os
import signal

import pytest
import trio

from socialrec import open_recorder
from socialrec.pipeline.helpers import crew
from socialrec.pipeline.providers import room
from socialrec.platforms.tape import Tape
from socialrec.sandbox.facts import Page
from socialrec.store.schema import GRAPH
from tests.support.urls import channel, profile, site
from tests.support.world import eventually, token, with_changes


@pytest.fixture(autouse=True)
def spare_core(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)


@pytest.fixture
def helped(world, monkeypatch):
    """Opens a recorder whose helper is ready. Gives both, and the URLs that the recorder then asks for itself."""
    own, request = [], Tape.request

    async def noting(tape, method, url, **options):
        own.append(url)
        return await request(tape, method, url, **options)

    @contextlib.asynccontextmanager
    async def opened(**changes):
        monkeypatch.setattr(crew, "_BUSY_CALLS", 0)
        async with open_recorder(with_changes(world.settings, helper_processes=1, **changes)) as recorder:
            recorder.engine.context.crew.count_call(is_room_full=False)
            [helper] = recorder.engine.context.crew.helpers
            await eventually(lambda: helper.is_ready)
            monkeypatch.setattr(Tape, "request", noting)
            yield recorder, helper, own

    return opened


async def test_the_graph_and_the_requests_are_the_same_and_only_what_is_scarce_stays_here(world, helped):
    moved = "https://moved.vercel.app/"
    await world.sandbox.script(Page(moved, status=404), Page(site(0), body="<title>Just a moment...</title>"))
    rows = [token(moved, profile(0)), *(token(site(n), channel(n)) for n in range(20))]
    await world.record(*rows)
    alone, pages = world.graph(), await world.calls("telegram")
    await world.start_over()

    async with helped() as (recorder, _, own):
        await recorder.record_many(rows)
    assert (world.graph(), await world.calls("telegram")) == (alone, pages)
    assert {url.split("/")[2] for url in own} == {"api.twitterapi.io", "urlscan.io"}
    before = world.documents(*GRAPH)
    assert not (await world.reparse()).observations and world.documents(*GRAPH) == before
    assert world.db.replies.count_documents({"provider": "telegram"}) >= 20


async def test_a_pause_that_a_helper_meets_holds_the_provider_back_and_costs_no_attempt(world, helped):
    await world.sandbox.fail("telegram", 429, retry_after=3600)
    async with helped() as (recorder, _, own):
        [entry] = (await recorder.record(token(channel(1)))).entries
    assert (entry.status, entry.attempts, await world.calls("telegram"), own) == ("pending", 0, 1, [])


async def test_large_pages_take_turns_in_the_recorders_room(world, helped, monkeypatch):
    monkeypatch.setattr(room, "_MOST_PIECES", 2)
    urls = [f"https://tenant-{n}.vercel.app/" for n in range(10)]
    await world.sandbox.script(*(Page(url, body=f"<title>{url}</title>" + "<p>word</p>" * 30_000) for url in urls))
    async with helped() as (recorder, _, own), trio.open_nursery() as nursery:
        its_room, holder = recorder.engine.context.room, object()
        for _ in range(2):
            await its_room.take_piece(holder)
        nursery.start_soon(recorder.record_many, map(token, urls))
        await eventually(lambda: its_room._waiting)
        its_room.leave(holder)
    assert ({row["title"] for row in world.db.contents.find()}, own) == (set(urls), [])


async def test_the_calls_of_a_helper_that_dies_are_made_again_here(world, helped):
    await world.sandbox.fail("web", "hang", path="/slow", times=1)
    row = token("https://frog.vercel.app/slow")
    async with helped(request_seconds=600) as (recorder, helper, own), trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record, row)
        await eventually(lambda: world.calls("web"))
        os.kill(helper.pid, signal.SIGKILL)
    assert (world.entry(row)["status"], world.entry(row)["attempts"], own) == ("ok", 1, row["links"])


async def test_a_helper_ends_with_its_recorder(helped):
    async with helped() as (_, helper, _):
        pass
    with pytest.raises(ProcessLookupError):
        os.kill(helper.pid, 0)


async def test_none_is_started_while_large_pages_wait_for_room(world, monkeypatch):
    monkeypatch.setattr(crew, "_BUSY_CALLS", 3)
    async with open_recorder(with_changes(world.settings, helper_processes=1)) as recorder:
        context = recorder.engine.context
        while not context.room.is_full:
            await context.room.take_piece("a large page")
        await recorder.record_many(token(channel(n)) for n in range(10))
        assert not context.crew.helpers
        context.room.leave("a large page")
        await recorder.record_many(token(channel(n)) for n in range(10, 20))
        assert context.crew.helpers


async def test_none_is_started_for_a_small_run_or_under_a_clock_of_the_hosts(world, monkeypatch):
    async with open_recorder(with_changes(world.settings, helper_processes=1)) as recorder:
        await recorder.record_many(token(site(n)) for n in range(20))
        assert not recorder.engine.context.crew.helpers
    monkeypatch.setattr(crew, "_BUSY_CALLS", 0)
    async with world.recorder(helper_processes=1) as recorder:
        await recorder.record(token(channel(1)))
        assert not recorder.engine.context.crew.helpers
