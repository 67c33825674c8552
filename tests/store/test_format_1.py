"""A database of format 1 opens whole. `format_1.jsonl` holds sandbox data, and must never be made again."""

from pathlib import Path

from bson import json_util

from socialrec import open_reader
from tests.support.world import token

_OPTIONS = json_util.JSONOptions(tz_aware=True)


def restore(world):
    for line in (Path(__file__).parent / "format_1.jsonl").read_text().splitlines():
        collection, document = json_util.loads(line, json_options=_OPTIONS)
        world.db[collection].replace_one({"_id": document["_id"]}, document, upsert=True)
    world.moved += world.db.runs.find_one()["ended_at"] - world.clock()
    return list(world.db.tokens.find())


async def test_its_tokens_are_whole_its_answers_are_reused_and_its_budget_still_holds(world):
    await world.record()
    world.db.runs.delete_many({})
    stored = restore(world)
    await world.assert_clean()
    async with open_reader(world.settings) as reader:
        assert all([await reader.token(document["address"]) for document in stored])

    assert [(waiting.reason, waiting.entries) for waiting in (await world.retry()).waiting] == [("budget", 1)]
    urls = [entry["url"] for document in stored for entry in document["social_urls"] if entry["status"] == "ok"]
    again = await world.record(token(*(url for url in urls if "t.me" not in url)))
    assert again.statuses["ok"] == len(urls) - 1 == 10 and await world.calls() == 0
