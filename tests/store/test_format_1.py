"""A database of format 1 opens whole. The files hold sandbox data as commit 9549184 stored it. Never remake them."""

from pathlib import Path

import httpx
import pytest
import trio
from bson import json_util

from socialrec import open_reader
from socialrec.errors import StoreError
from socialrec.store import migration
from tests.support.reading import exported
from tests.support.world import token

pytestmark = pytest.mark.new_database

_OPTIONS = json_util.JSONOptions(tz_aware=True)


KILLED = "format_1_killed.jsonl"
"""A token that was refreshed and owes its event, and one whose run was killed while Apify was at work."""


def restore(world, name="format_1.jsonl"):
    for line in (Path(__file__).parent / name).read_text().splitlines():
        collection, document = json_util.loads(line, json_options=_OPTIONS)
        world.db[collection].replace_one({"_id": document["_id"]}, document, upsert=True)
    world.moved += world.db.runs.find_one()["started_at"] - world.clock()
    return list(world.db.tokens.find())


async def test_its_tokens_are_whole_its_answers_are_reused_and_its_budget_still_holds(world):
    stored = restore(world)
    await world.assert_clean()
    async with open_reader(world.settings) as reader:
        assert all([await reader.token(document["address"]) for document in stored])

    assert [(waiting.reason, waiting.entries) for waiting in (await world.retry()).waiting] == [("budget", 1)]
    urls = [entry["url"] for document in stored for entry in document["social_urls"] if entry["status"] == "ok"]
    again = await world.record(token(*(url for url in urls if "t.me" not in url)))
    assert again.statuses["ok"] == len(urls) - 1 == 10 and await world.calls() == 0


async def test_history_series_and_owed_events_come_along_and_can_be_rebuilt(world):
    [refreshed, _] = restore(world, KILLED)
    before = world.documents("contents", "accounts", "token_links", "budgets", "ledger")
    met = await exported(world, "entries")
    assert world.documents(*before) == before and world.stored(refreshed)["event"] == refreshed["event"]
    assert [(row["likes"], row["text"], row["title"]) for row in met[1:3]] == [
        (1, met[1]["text"], None),
        (None, "First bio", met[2]["title"]),
    ]
    assert met[3]["title"] == "First"
    assert [row["followers"] for row in await exported(world, "entries", as_of="now")][2] == 24

    migrated = world.documents("contents", "accounts", "metric_series")
    assert [point["likes"] for point in migrated["metric_series"]["content:x:7"]["points"]] == [1, 2]
    for name in migrated:
        world.db.drop_collection(name)
    await world.reparse()
    assert world.documents(*migrated) == migrated
    await world.assert_clean()


async def test_a_journalled_run_is_read_back_and_not_started_again(world):
    [_, cut_short] = restore(world, KILLED)
    note = world.db.targets.find_one({"intent": {"$exists": True}})["intent"]["note"]
    async with httpx.AsyncClient(headers={"Host": "api.apify.com", "Authorization": "Bearer key"}) as apify:
        started = await apify.post(f"{world.sandbox.url}/v2/actors/{note['actor']}/runs", json=note["input"])
    world.db.targets.update_one({"intent.note": note}, {"$set": {"intent.note.run": started.json()["data"]["id"]}})
    assert (await world.retry()).complete and world.entry(cut_short)["status"] == "ok"
    assert len(await world.sandbox.apify_runs()) == 1


@pytest.mark.parametrize("step", range(5))
async def test_a_migration_that_dies_after_any_step_is_finished_by_the_next_command(world, monkeypatch, step):
    restore(world, KILLED)
    await world.assert_clean()
    reference = world.documents("tokens", "observations", "metric_series", "leases")
    await world.start_over()
    restore(world, KILLED)
    collection, convert = migration._STEPS[step]

    async def convert_and_die(*arguments):
        await convert(*arguments)
        raise InterruptedError

    monkeypatch.setattr(migration, "_HOLD_SECONDS", 0)
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(migration, "_STEPS", [*migration._STEPS[:step], (collection, convert_and_die)])
        await world.assert_clean()
    await world.assert_clean()
    assert world.documents(*reference) == reference


async def test_it_is_refused_while_an_older_process_is_at_work(world):
    restore(world)

    async def beat():
        while True:
            world.db.runs.update_one({}, [{"$set": {"alive_until": {"$add": ["$$NOW", 5000]}}}])
            await trio.sleep(0.05)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(beat)
        with pytest.raises(StoreError, match="an older socialrec is at work"):
            await world.assert_clean()
        nursery.cancel_scope.cancel()
    assert world.db.meta.find_one({"_id": "format"})["version"] == 1
