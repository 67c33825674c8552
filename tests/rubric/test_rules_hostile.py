"""A stranger's text costs at most its own entry, and never the others that are written with it."""

import json

import pytest

from socialrec.sandbox.facts import Page, Tweet
from tests.rubric.cases import objects
from tests.support.urls import site, tweet
from tests.support.world import token

TEXTS = ["a\0b", "\ud800 lone", "$set", "$$ROOT", "a.b.$c", "\U0010ffff\ufffe", "x" * 300_000]
VALUES = [
    *TEXTS,
    10**30,
    -(10**30),
    2**63,
    1e308,
    float("nan"),
    {"$gt": "", "a.b": 1, "\0": 2},
    [[[[[[1]]]]]],
]
FIELDS = "text lang createdAt likeCount viewCount inReplyToId entities extendedEntities communityInfo".split()  # noqa: SIM905
AUTHOR_FIELDS = [
    "name",
    "description",
    "location",
    "followers",
    "createdAt",
    "profilePicture",
    "verifiedType",
    "isBlueVerified",
]


async def test_hostile_values_in_a_batch_of_tweets_cost_no_tweet(world):
    def item(id, value):
        author = {"id": f"9{id}", "userName": f"user{id}"} | dict.fromkeys(AUTHOR_FIELDS, value)
        return {"type": "tweet", "id": str(id), "author": author} | dict.fromkeys(FIELDS, value)

    items = [item(100 + number, value) for number, value in enumerate(["plain", *VALUES])]
    await world.sandbox.fail("twitterapi", 200, body=json.dumps({"tweets": items, "status": "success"}))
    rows = [token(f"https://x.com/ann/status/{each['id']}") for each in items]
    assert (await world.record(*rows)).statuses["ok"] == len(rows)
    assert objects(world, rows[0], "content")[0]["text"] == "plain"


async def test_text_that_looks_like_an_operator_is_stored_and_replaced_as_text(world):
    row = token("https://x.com/ann/status/101")
    for text in ("$set", "$$ROOT"):
        await world.sandbox.script(Tweet("101", text=text))
        await world.refresh(row)
    [content] = objects(world, row, "content")
    assert (content["text"], content["history"][0]["text"]) == ("$$ROOT", "$set")


@pytest.mark.parametrize("field", ["symbol", "image", "website"])
async def test_hostile_text_in_a_tokens_fields_costs_no_other_token(world, field):
    texts = [*TEXTS, "%00", "%ED%A0%80", "9" * 40]
    starts = ["", "https://invented.com/", "https://x.com/search?q=", "https://x.com/ann/status/"]
    hostile = [token() | {field: start + text} for start in starts for text in texts]
    good = token(tweet(1))
    summary = await world.record(*hostile, good)
    assert summary.converged == summary.tokens == len(hostile) + 1 - summary.rejected
    assert world.entry(good)["status"] == "ok"


async def test_hostile_pages_and_domain_records_cost_no_other_site(world):
    bodies = [
        b"<title>a\0b &#0; &#xD800; \xed\xa0\x80</title><a href='https://a.com/\0$x'>$set</a>",
        b'<meta property="article:published_time" content="0001-01-01T00:00:00+23:00"><title>$a.b</title>',
        b'<script type="application/ld+json">{"@type":"Article","headline":"\\ud800\\u0000","a.b":1e999}</script>',
    ]
    await world.sandbox.script(*(Page(site(number), body=body) for number, body in enumerate(bodies)))
    for number, value in enumerate(VALUES):
        domain = f"invented-coin-{number}.com"
        page = dict.fromkeys(("title", "status", "ip", "server", "asn"), value) | {"domain": domain}
        scans = {
            "total": value,
            "results": [{"_id": value, "task": {"time": value, "url": value}, "page": page}],
        }
        record = {
            "objectClassName": "domain",
            "ldhName": domain,
            "status": [value],
            "nameservers": [{"ldhName": value}],
            "events": [{"eventAction": "registration", "eventDate": value}],
            "entities": [{"roles": ["registrar"], "vcardArray": ["vcard", [["fn", {}, "text", value]]]}],
        }
        await world.sandbox.fail("urlscan", 200, target=domain, body=json.dumps(scans))
        await world.sandbox.fail("rdap", 200, target=domain, body=json.dumps(record))
    rows = [token(site(number)) for number in range(len(VALUES) + 1)]
    assert (await world.record(*rows)).statuses["ok"] == len(rows)
    assert (await world.sandbox.bill()).faulted == 2 * len(VALUES)
