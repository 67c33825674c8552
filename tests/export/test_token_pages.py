"""The pages of an export, and sharing them with helper processes."""

import os
import signal

import pytest

from socialrec.export import token_pages
from socialrec.export.tables import export_pages
from socialrec.store import open_database
from tests.support.urls import channel, tweet
from tests.support.world import eventually, token, with_changes


@pytest.mark.parametrize("table", ["signals", "entries"])
async def test_the_rows_and_their_order_are_the_same_also_when_the_helper_dies(world, monkeypatch, table):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(token_pages, "_PAGE", 9)
    monkeypatch.setattr(token_pages, "_WORTH_HELP", 10)
    times = [None, None, *(f"2026-08-01T00:{minute // 2:02}:00Z" for minute in range(28, 0, -1))]
    await world.record(*(token(tweet(n % 4), channel(n), launched_at=time) for n, time in enumerate(times)))
    settings = with_changes(world.settings, helper_processes=1)
    async with open_database(settings) as database, token_pages.open_crew(settings) as crew:
        alone = [page async for page in export_pages(database, table)]
        made_here, rows_of = [], token_pages.rows_of
        monkeypatch.setattr(token_pages, "rows_of", lambda *given: made_here.append(given) or rows_of(*given))
        [helper], shared = crew.helpers, []
        async for page in export_pages(database, table, crew=crew):
            shared.append(page)
            if len(shared) == 1:
                await eventually(lambda: helper.is_ready)
            elif len(shared) == 3:
                os.kill(helper.pid, signal.SIGKILL)
    assert shared == alone and len(alone) == 10
    assert 3 < len(made_here) <= 8


async def test_a_page_has_fewer_tokens_when_they_have_many_links(world, monkeypatch):
    monkeypatch.setattr(token_pages, "_PAGE", 4)
    rows = [
        token(*map(channel, range(links)), launched_at=f"2026-08-01T00:0{n}:00Z")
        for n, links in enumerate((3, 3, 0, 0, 0, 0, 1))
    ]
    await world.record(*rows)
    async with open_database(world.settings) as database:
        assert [len(page) async for page in export_pages(database, "signals")] == [1, 1, 4, 1]
