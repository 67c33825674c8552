"""Each rule of `verify` catches a database that breaks it."""

import pytest

from socialrec.reports.verify import verify
from socialrec.sandbox.facts import Tweet, XUser
from socialrec.store import open_database
from tests.support.world import token

TWEET, GONE = "https://x.com/ann/status/101", "https://x.com/ann/status/404"
CONTENT, ACCOUNT = {"_id": "content:x:101"}, {"_id": "account:x:7"}
WHOLE_BUNDLE = "an ok entry has one link for each object of its bundle"
ATTEMPTS = "attempts is 0 exactly when attempted_at is null"


def change(collection, query, fields):
    return lambda db: db[collection].update_one(query, {"$set": fields})


def delete(collection, query):
    return lambda db: db[collection].delete_many(query)


def copy(collection, query, **fields):
    return lambda db: db[collection].insert_one(db[collection].find_one(query) | {"_id": "copy", **fields})


CORRUPTIONS = [
    ("one row for each object, under the id of its key", change("contents", CONTENT, {"platform_key": "9"})),
    (WHOLE_BUNDLE, delete("token_links", {"object_type": "account"})),
    (WHOLE_BUNDLE, copy("token_links", {})),
    (WHOLE_BUNDLE, change("tokens", {}, {"social_urls.1.status": "ok"})),
    ("only ok entries have links", copy("token_links", {}, entry_url=GONE)),
    ("every link belongs to an entry", copy("token_links", {}, entry_url="https://twitter.com/ann")),
    ("token_address names a token", delete("tokens", {})),
    ("every object has a link", copy("accounts", ACCOUNT, _id="account:x:8", platform_key="8")),
    ("object_id names a row", copy("token_links", {}, object_id="account:x:9")),
    ("object_id names a row", copy("metric_series", {}, object_id="content:x:9")),
    ("creator_id names a row", change("contents", CONTENT, {"creator_id": "account:x:9"})),
    ("venue_id names a row", change("contents", CONTENT, {"venue_id": "venue:x:9"})),
    ("quoted_id names a row", change("contents", CONTENT, {"quoted_id": "content:x:9"})),
    ("entry URLs are canonical", change("tokens", {}, {"social_urls.1.url": "https://twitter.com/ann"})),
    (
        "outbound URLs are canonical",
        change("accounts", ACCOUNT, {"outbound_urls": ["a.com and more"]}),
    ),
    (ATTEMPTS, change("tokens", {}, {"social_urls.0.attempts": 0})),
    (ATTEMPTS, change("tokens", {}, {"social_urls.0.attempted_at": None})),
]


@pytest.fixture
async def recorded(world):
    await world.sandbox.script(XUser("ann", user_id="7"), Tweet("101", author="ann"), Tweet("404", state="gone"))
    await world.record(token(TWEET, GONE))
    return world


async def verdict_on(world):
    async with open_database(world.settings) as database:
        return await verify(database)


async def test_whole_database_is_clean_and_every_row_is_counted(recorded):
    verdict = await verdict_on(recorded)
    assert verdict.clean
    assert verdict.rows == {name: recorded.db[name].count_documents({}) for name in verdict.rows}


@pytest.mark.parametrize(("rule", "corrupt"), CORRUPTIONS, ids=[rule for rule, _ in CORRUPTIONS])
async def test_corruption_is_caught_by_its_rule(recorded, rule, corrupt):
    corrupt(recorded.db)
    [violation] = [found for found in (await verdict_on(recorded)).violations if found.rule == rule]
    assert violation.count == len(violation.examples) == 1
