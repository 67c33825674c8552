"""What is stored, and what a later observation may change."""

import pytest

from socialrec.errors import StoreError
from socialrec.sandbox.facts import (
    Domain,
    InstagramPost,
    Page,
    RedditPost,
    Repo,
    TelegramChat,
    TikTokVideo,
    Tweet,
    XUser,
    YouTubeChannel,
    YouTubeVideo,
)
from socialrec.store.schema import FORMAT_VERSION
from tests.rubric.cases import object_ids, objects, requests, standing
from tests.support.urls import channel, site, tweet
from tests.support.world import token

PROMISED = {
    "tokens": "address symbol first_transfer_at image fingerprints social_urls social_recorded_at",
    "contents": "platform platform_key subtype url title text published_at observed_at creator_id venue_id "
    "quoted_id outbound_urls media_urls metrics_latest data",
    "accounts": "platform platform_key handle handle_history name bio avatar_url created_at observed_at "
    "outbound_urls metrics_latest unavailable",
    "venues": "platform platform_key subtype title description creator_id observed_at outbound_urls "
    "metrics_latest data",
    "token_links": "token_address entry_url object_type object_id link_depth",
    "metric_series": "object_id points",
}
POST, SUBREDDIT = "https://www.reddit.com/r/otters/comments/1abc23/", "https://www.reddit.com/r/otters"


async def seen_again(world, url, type, *facts):
    """The row that a new token links, 15 days on, once these facts hold."""
    await world.sandbox.script(*facts)
    world.move_clock(days=15)
    return objects(world, await world.entry_for(url), type)[0]


async def test_every_row_has_the_promised_fields_and_ids_are_strings(world):
    row = token(tweet(1), channel(1), site(1), POST, "https://github.com/ann/otter", "https://x.com/search?q=a")
    await world.record(row)
    for collection, fields in PROMISED.items():
        stored = list(world.db[collection].find())
        assert stored and all(set(fields.split()) <= each.keys() for each in stored), collection
        assert all(isinstance(each.get("platform_key", ""), str) for each in stored)
    assert {"url", "resolved_url", "status", "reason", "attempts", "attempted_at"} <= world.entry(row).keys()


async def test_keys_of_different_kinds_cannot_collide(world):
    row = token(*(f"https://x.com/{path}" for path in ("a/status/12345", "i/trending/12345", "search?q=12345")))
    await world.record(row)
    assert len({content["platform_key"] for content in objects(world, row, "content")}) == 3


async def test_reply_decides_subtype_and_identity(world):
    await world.sandbox.script(
        TikTokVideo("7400000000000000001", slideshow=True), Repo("ann/old", renamed_to="ann/new")
    )
    entry = await world.entry_for("https://www.tiktok.com/@ann/video/7400000000000000001")
    assert objects(world, entry, "content")[0]["subtype"] == "photo"
    old, new = [await world.entry_for(f"https://github.com/ann/{name}") for name in ("old", "new")]
    assert object_ids(world, old) == object_ids(world, new)


async def test_author_has_the_smallest_depth_of_its_posts(world):
    await world.sandbox.script(
        Tweet("103", author="ann"),
        Tweet("102", author="bob", quotes="103"),
        Tweet("101", author="ann", quotes="102"),
    )
    entry = await world.entry_for("https://x.com/ann/status/101")
    depths = [link["link_depth"] for link in world.links(entry) if link["object_type"] == "account"]
    assert ([account["handle"] for account in objects(world, entry, "account")], depths) == (
        ["ann", "bob"],
        [0, 1],
    )


async def test_tweets_that_quote_each_other_are_linked_once(world):
    await world.sandbox.script(Tweet("101", quotes="102"), Tweet("102", quotes="101"))
    assert len(objects(world, await world.entry_for("https://x.com/ann/status/101"), "content")) == 2


async def test_other_tokens_never_change_an_entrys_links(world):
    await world.sandbox.script(*(Tweet(str(id), quotes=str(id + 1)) for id in (101, 102, 103)))
    first = await world.entry_for("https://x.com/ann/status/101")
    links = world.links(first)
    await world.entry_for("https://x.com/ann/status/103")
    assert world.db.contents.count_documents({}) == 4 and world.links(first) == links


async def test_rugged_page_keeps_its_first_version_in_history(world):
    await world.sandbox.script(
        Page(
            site(1),
            title="Moon",
            text="We are early",
            links=["https://t.me/otters"],
            trackers=["G-AAAAAAAAAA"],
        ),
        Domain("invented-coin-1.com", registrar="First"),
    )
    [before] = objects(world, await world.entry_for(site(1)), "content")
    after = await seen_again(
        world,
        site(1),
        "content",
        Page(site(1), title="Casino", text="Bet now", links=["https://t.me/casino"], trackers=["G-BBBBBBBBBB"]),
        Domain("invented-coin-1.com", registrar="Second"),
    )
    assert (after["_id"], after["title"], after["data"]["registrar"]) == (before["_id"], "Casino", "Second")
    [version] = after["history"]
    for field in ("title", "text", "outbound_urls", "observed_at"):
        assert version[field] == before[field] != after[field]
    assert (version["data"]["registrar"], version["data"]["trackers"]) == ("First", ["G-AAAAAAAAAA"])


async def test_page_that_has_died_erases_nothing(world):
    [before] = objects(world, await world.entry_for(site(1)), "content")
    after = await seen_again(world, site(1), "content", Page(site(1), state="gone"))
    assert after["observed_at"] > before["observed_at"] and after["data"]["pageStatus"] == "not_found"
    for field in ("title", "text", "outbound_urls", "media_urls"):
        assert after[field] == before[field]


async def test_resold_telegram_name_keeps_what_earlier_tokens_linked(world):
    await world.sandbox.script(TelegramChat("otters", name="Otter Coin"))
    await world.entry_for("https://t.me/otters")
    venue = await seen_again(world, "https://t.me/otters", "venue", TelegramChat("otters", name="Casino"))
    assert (venue["title"], venue["history"][0]["title"]) == ("Casino", "Otter Coin")


async def test_renamed_account_stays_one_row_with_its_old_handle_and_dates(world):
    await world.sandbox.script(XUser("ann", user_id="111"))
    [before] = objects(world, await world.entry_for("https://x.com/ann"), "account")
    after = await seen_again(world, "https://x.com/otter", "account", XUser("otter", user_id="111"))
    assert (after["_id"], after["handle"]) == (before["_id"], "otter")
    [former] = after["handle_history"]
    assert (former["handle"], former["observed_at"]) == ("ann", before["observed_at"])
    assert former["replaced_at"] == after["observed_at"]


async def test_suspension_marks_only_the_handles_last_owner_and_ends_when_it_is_seen_again(world):
    url = "https://x.com/otter"
    for user_id in ("111", "222"):
        await seen_again(world, url, "account", XUser("otter", user_id=user_id))
    await world.sandbox.script(XUser("otter", state="suspended"))
    world.move_clock(days=15)
    await world.entry_for(url)
    assert world.db.accounts.distinct("platform_key", {"unavailable": True}) == ["222"]
    assert (await seen_again(world, url, "account", XUser("otter", user_id="222")))["unavailable"] is False


async def test_deleted_post_keeps_what_we_saw(world):
    first = await world.entry_for("https://x.com/ann/status/101")
    before = objects(world, first, "content")
    await world.sandbox.script(Tweet("101", state="gone"))
    world.move_clock(days=15)
    assert standing(await world.entry_for("https://x.com/ann/status/101")) == ("not_found", 1)
    assert objects(world, first, "content") == before and world.entry(first) == first


async def test_hidden_counts_are_null(world):
    await world.sandbox.script(
        InstagramPost("DAbCdEfGhIj", likes=-1),
        YouTubeChannel("otters", hidden_subscribers=True),
        YouTubeVideo("AbCdEfGhIjk", author="otters", likes=-1),
    )
    await world.record(token("https://www.instagram.com/p/DAbCdEfGhIj/", "https://youtu.be/AbCdEfGhIjk"))
    assert [row["metrics_latest"]["likes"] for row in world.db.contents.find()] == [None, None]
    assert [each["points"][0]["likes"] for each in world.db.metric_series.find({"_id": {"$regex": "^con"}})] == [
        None,
        None,
    ]
    assert world.db.accounts.find_one({"platform": "yt"})["metrics_latest"]["followers"] is None


@pytest.mark.parametrize(("first", "second"), [(POST, SUBREDDIT), (SUBREDDIT, POST)])
async def test_venue_id_is_set_only_once_one_token_links_both(world, first, second):
    await world.sandbox.script(RedditPost("1abc23", subreddit="otters"))
    row = token(first)
    await world.record(row, token(second))
    assert world.db.contents.find_one()["venue_id"] is None
    await world.refresh(row | {"links": [second]})
    assert world.db.contents.find_one()["venue_id"] == world.db.venues.find_one()["_id"]


async def test_venue_id_is_set_when_both_are_reached_through_redirects(world):
    await world.sandbox.script(
        RedditPost("1abc23", subreddit="otters"),
        Page(site(1), redirect=POST),
        Page(site(2), redirect=SUBREDDIT),
    )
    await world.record(token(site(1)), token(site(2)))
    await world.record(token(site(1), site(2)))
    assert world.db.contents.find_one({"platform": "rd"})["venue_id"] == world.db.venues.find_one()["_id"]


async def test_one_image_has_one_fingerprint_whatever_the_gateway(world):
    cid = "QmYwAPJzv5CZsnA625s3Xf2nemtYgPpHdWEz79ojWnPbdG"
    rows = [token(image=f"{gateway}{cid}") for gateway in ("https://ipfs.io/ipfs/", "https://cf-ipfs.com/ipfs/")]
    await world.record(*rows)
    assert world.stored(rows[0])["fingerprints"] == world.stored(rows[1])["fingerprints"] != []


async def test_subdomain_of_a_shared_host_never_takes_the_hosts_registration(world):
    [row] = objects(world, await world.entry_for("https://otter.vercel.app/"), "content")
    assert row["subtype"] == "site" and not {"registrar", "domainCreatedDate"} & row["data"].keys()
    assert await world.calls("rdap") == 0


async def test_site_is_ok_when_either_its_page_or_its_registration_was_read(world):
    await world.sandbox.script(
        Page(site(1), pattern="bare"),
        Page(site(2), state="gone"),
        *(Domain(f"invented-coin-{number}.com", state="gone") for number in (1, 2)),
    )
    [row] = objects(world, await world.entry_for(site(1)), "content")
    assert row["data"]["pattern"] == "none" and "registrar" not in row["data"]
    assert standing(await world.entry_for(site(2))) == ("not_found", 1)


async def test_database_of_a_newer_format_is_refused_and_left_as_it_is(world):
    await world.record(token())
    world.db.meta.update_one({"_id": "format"}, {"$inc": {"version": 1}})
    try:
        with pytest.raises(StoreError, match="Upgrade socialrec"):
            await world.record(token(tweet(1)))
    finally:
        world.db.meta.update_one({"_id": "format"}, {"$set": {"version": FORMAT_VERSION}})
    assert world.db.tokens.count_documents({}) == world.db.runs.count_documents({}) == 1
    assert await requests(world) == 0
