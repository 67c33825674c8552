"""D. The graph."""

import trio

from socialrec.sandbox.facts import RedditPost, Tweet
from tests.rubric.cases import case, objects
from tests.support.urls import tweet
from tests.support.world import token

CID = "QmYwAPJzv5CZsnA625s3Xf2nemtYgPpHdWEz79ojWnPbdG"


@case("D-01")
async def test_quote_chain_is_cut_at_depth_two(world, case):
    await world.sandbox.script(*(Tweet(str(id), quotes=str(id + 1)) for id in (101, 102, 103, 104)))
    entry = await world.entry_for("https://x.com/ann/status/101")
    depths = [link["link_depth"] for link in world.links(entry) if link["object_type"] == "content"]
    contents = objects(world, entry, "content")
    assert depths == [0, 1, 2]
    assert [row["platform_key"] for row in contents] == ["101", "102", "103"]
    assert [row["quoted_id"] for row in contents] == [contents[1]["_id"], contents[2]["_id"], None]
    assert world.db.contents.count_documents({}) == 3


@case("D-02")
async def test_one_author_is_one_row(world, case):
    for author, first, together in (("ann", 100, False), ("bob", 200, True)):
        await world.sandbox.script(Tweet(str(first), author=author), Tweet(str(first + 1), author=author))
        urls = [f"https://x.com/{author}{path}" for path in ("", f"/status/{first}", f"/status/{first + 1}")]
        rows = [token(url) for url in urls * 20] if together else [token(*urls)]
        async with world.recorder() as recorder, trio.open_nursery() as nursery:
            for row in rows:
                nursery.start_soon(recorder.record, row)
        [account] = world.db.accounts.find({"handle": author})
        assert world.db.token_links.count_documents({"object_id": account["_id"]}) == (60 if together else 3)
    assert world.db.accounts.count_documents({}) == 2


@case("D-03")
async def test_content_observed_twice_has_two_points(world, case):
    await world.sandbox.script(Tweet("101", likes=5))
    await world.entry_for("https://x.com/ann/status/101")
    await world.sandbox.script(Tweet("101", likes=9))
    world.move_clock(days=15)
    [content] = objects(world, await world.entry_for("https://x.com/ann/status/101"), "content")
    [series] = world.db.metric_series.find({"object_id": content["_id"]})
    assert [point["likes"] for point in series["points"]] == [5, 9]
    assert content["metrics_latest"]["likes"] == 9


@case("D-04")
async def test_creator_and_venue_name_real_rows(world, case):
    [content] = objects(world, await world.entry_for(tweet(1)), "content")
    assert world.db.accounts.find_one({"_id": content["creator_id"]})

    for post, name, order in (("1aaa11", "otters", 1), ("1bbb22", "beavers", -1)):
        await world.sandbox.script(RedditPost(post, subreddit=name))
        row = token(*[f"https://reddit.com/r/{name}/comments/{post}/", f"https://reddit.com/r/{name}"][::order])
        await world.record(row)
        [content], [venue] = objects(world, row, "content"), objects(world, row, "venue")
        assert content["venue_id"] == venue["_id"]


@case("D-05")
async def test_image_and_fingerprints_are_stored_with_no_request_before_any_paid_call(world, case):
    await world.sandbox.configure(log=True)
    row = token(tweet(1), image=f"https://ipfs.io/ipfs/{CID}")
    await world.record(row, daily_budget=0)
    stored = world.stored(row)
    assert CID in stored["image"] and stored["fingerprints"]
    assert world.entry(row)["status"] == "pending" and await world.sandbox.log() == []

    await world.record(row)
    assert [request.provider for request in await world.sandbox.log()] == ["twitterapi"]
    assert world.stored(row)["fingerprints"] == stored["fingerprints"]
