"""What slow or large pages do to the rest."""

import threading

import trio

from socialrec.pipeline.providers import room
from socialrec.platforms.calls import parse
from socialrec.sandbox.facts import Page
from tests.support.world import eventually, token


async def test_a_large_page_is_read_off_the_event_loop():
    assert await parse(10_000, threading.get_ident) == threading.get_ident()
    assert await parse(1_000_000, threading.get_ident) != threading.get_ident()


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
