"""Where pages are parsed, and what slow or large ones do to the rest."""

import os
import signal
import threading
import time
from functools import partial

import pytest
import trio

from socialrec.pipeline.reading import readers, room
from socialrec.pipeline.reading.readers import PageReaders
from socialrec.sandbox.facts import Page
from socialrec.store.schema import GRAPH
from tests.support.urls import channel, site
from tests.support.world import eventually, token


@pytest.fixture(autouse=True)
def spare_cores(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)


async def test_a_large_page_is_read_off_the_event_loop_and_a_small_run_starts_no_process(nursery):
    pages = PageReaders(2, nursery)
    assert await pages.run(10_000, threading.get_ident) == threading.get_ident()
    assert await pages.run(1_000_000, threading.get_ident) != threading.get_ident()
    assert not nursery.child_tasks


async def test_what_a_helper_fails_to_read_is_read_here(nursery):
    async def other_process():
        return (pid := await pages.run(1, os.getpid)) != os.getpid() and pid

    pages = PageReaders(1, nursery)
    await pages.run(1, partial(time.sleep, 0.2))
    helper = await eventually(other_process)
    with pytest.raises(ValueError, match="frog"):
        await pages.run(1, partial(int, "frog"))
    os.kill(helper, signal.SIGKILL)
    assert await pages.run(1, os.getpid) == os.getpid()


async def test_a_helper_reads_what_the_recorder_would(world, monkeypatch):
    monkeypatch.setattr(readers, "_BUSY_SECONDS", 0)
    async with world.recorder(helper_processes=1) as recorder:
        await recorder.record(token(site(0)))
        helpers = recorder.engine.context.readers._helpers
        await eventually(lambda: all(each.is_ready for each in helpers))
        assert (await recorder.record_many([token(site(n), channel(n)) for n in range(1, 20)])).statuses["ok"] == 38
    before = world.documents(*GRAPH)
    assert not (await world.reparse()).observations and world.documents(*GRAPH) == before


async def test_more_hanging_sites_than_places_hold_up_no_healthy_one(world):
    await world.sandbox.fail("web", "hang", path="/slow")
    rows = [token(f"https://tenant-{n}.vercel.app/slow") for n in range(250)] + [token("https://frog.vercel.app/")]
    async with world.recorder(request_seconds=600) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.record_many, rows)
        await eventually(lambda: world.stored(rows[-1]) and world.entry(rows[-1])["status"] == "ok")
        await world.sandbox.heal()
    assert world.db.contents.count_documents({}) == len(rows)


async def test_large_pages_take_turns_and_all_are_read(world, monkeypatch):
    monkeypatch.setattr(room, "_MOST_PIECES", 2)
    urls = [f"https://tenant-{n}.vercel.app/" for n in range(20)]
    await world.sandbox.script(*(Page(url, body=f"<title>{url}</title>" + "<p>word</p>" * 30_000) for url in urls))
    async with world.recorder() as recorder:
        assert (await recorder.record_many(map(token, urls))).statuses["ok"] == 20
        assert not recorder.engine.context.room.is_full
