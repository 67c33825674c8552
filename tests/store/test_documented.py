"""docs/data.md is true of what the pipeline stores."""

import re
from pathlib import Path

import pytest

from socialrec.sandbox.facts import Page
from socialrec.sandbox.samples import sample_tokens
from socialrec.store.schema import COLLECTION_OF
from tests.support.urls import site
from tests.support.world import token

PAGE = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")


@pytest.mark.new_database
async def test_every_stored_collection_field_and_subtype_is_named(world):
    await world.sandbox.configure(plain=False)
    await world.record(*sample_tokens(300))
    names = set(world.db.list_collection_names())
    for collection in ("tokens", *COLLECTION_OF.values(), "token_links", "metric_series"):
        for row in world.db[collection].find():
            names.update(row, *row.get("social_urls", ()), [row.get("subtype", "_id")])
    assert {name for name in names if f"`{name}`" not in PAGE} == set()


async def test_example_queries_find_what_they_say(world):
    rows = [token("https://x.com/jack/status/20", site(1)), token("https://x.com/jack/status/20")]
    await world.record(*rows)
    await world.sandbox.script(Page(site(1), title="Rugged"))
    await world.refresh(rows[0])
    found = {"db": world.db, "address": rows[0]["address"]}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], found)
    assert len(list(found["links"])) == 3
    assert set(found["linkers"]) == {row["address"] for row in rows}
    assert next(found["popular"]) == {"_id": "content:x:20", "tokens": 2}
    assert [row["title"] for row in found["changed"]] == ["Rugged"]
