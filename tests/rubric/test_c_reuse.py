"""C. Reuse: what the second token shows."""

from tests.rubric.cases import case, object_ids, objects, requests, standing, was_not_tried
from tests.support.urls import channel, instagram, site, tiktok, tweet
from tests.support.world import token

VIDEO = "AbCdEfGhIjk"


async def assert_reused(world, url, second_url=None):
    """The second token gets the first one's objects with no request. Gives both entries."""
    first = await world.entry_for(url)
    assert standing(first) == ("ok", 1)
    await world.sandbox.clear_bill()
    second = await world.entry_for(second_url or url)
    assert await requests(world) == 0
    assert second["status"] == "ok" and was_not_tried(second)
    assert object_ids(world, second) == object_ids(world, first)
    return first, second


@case("C-01")
async def test_same_tweet_is_reused(world, case):
    await assert_reused(world, tweet(1))


@case("C-02")
async def test_tiktok_tracking_parameters_make_no_new_url(world, case):
    first, second = await assert_reused(world, tiktok(1), tiktok(1) + "?_r=1&_t=ZN-8abcDEF")
    assert first["url"] == second["url"]


@case("C-02b")
async def test_two_spellings_of_one_youtube_video_share_a_row(world, case):
    entries = await assert_reused(
        world, f"https://youtube.com/watch?v={VIDEO}&t=596s", f"https://youtu.be/{VIDEO}?t=14"
    )
    first, second = (world.links(entry)[0]["entry_url"] for entry in entries)
    assert first != second
    assert world.db.contents.count_documents({}) == 1


@case("C-03")
async def test_the_310th_token_gets_as_many_links_as_the_first(world, case):
    rows = [token(f"https://youtu.be/{VIDEO}") for _ in range(310)]
    await world.record(rows[0])
    await world.sandbox.clear_bill()
    await world.record(*rows[1:])
    assert await requests(world) == 0
    assert {len(world.links(row)) for row in rows} == {2}


@case("C-04")
async def test_pages_of_one_domain_are_two_rows_with_one_fingerprint(world, case):
    first, _ = await assert_reused(world, site(1))
    other = await world.entry_for(site(1) + "roadmap")
    assert standing(other) == ("ok", 1)
    assert await requests(world) == await world.calls("web") == 1
    [home], [roadmap] = objects(world, first, "content"), objects(world, other, "content")
    assert home["_id"] != roadmap["_id"]
    for part in ("registrar", "domainCreatedDate", "urlscan"):
        assert home["data"][part] == roadmap["data"][part]


@case("C-05")
async def test_telegram_is_asked_again_for_a_later_token(world, case):
    await world.entry_for(channel(1))
    await world.sandbox.clear_bill()
    second = await world.entry_for(channel(1))
    assert await world.calls() == 1
    assert standing(second) == ("ok", 1) and second["attempted_at"]


@case("C-06")
async def test_search_never_expires(world, case):
    first = await world.entry_for("https://x.com/search?q=otter")
    world.move_clock(days=15)
    second = await world.entry_for("https://x.com/search?q=otter")
    assert await requests(world) == 0
    assert second["status"] == "ok" and was_not_tried(second)
    assert object_ids(world, second) == object_ids(world, first)


@case("C-07")
async def test_same_tiktok_video_is_reused(world, case):
    await assert_reused(world, tiktok(1))


@case("C-08")
async def test_same_instagram_post_is_reused(world, case):
    await assert_reused(world, instagram(1))
