"""The items of the TikTok, Instagram and Reddit actors, as results."""

from datetime import UTC, datetime

import bson
import pytest

from socialrec.model import FollowUp, Status, Target
from socialrec.platforms.instagram import client as instagram
from socialrec.platforms.reddit import client as reddit
from socialrec.platforms.tiktok import client as tiktok
from tests.support.items import damaged, fields_of, recorded

VIDEO = {
    "id": "71",
    "text": "dog at https://dog.example.com",
    "createTime": 1_700_000_000,
    "webVideoUrl": "https://www.tiktok.com/@Dog/video/71",
    "submittedVideoUrl": "https://www.tiktok.com/@i/video/71",
    "input": "dog",
    "authorMeta": {"id": "5", "name": "Dog", "signature": "woof", "bioLink": "t.me/dogcoin", "fans": 3},
    "videoMeta": {"duration": 9, "coverUrl": "https://cdn.example.com/c.jpg?x-signature=a"},
    "hashtags": [{"id": "1", "name": "dog"}],
    "playCount": 10,
    "diggCount": 0,
}
POST = {
    "id": "81",
    "shortCode": "Ab_c",
    "inputUrl": "https://www.instagram.com/p/Ab_c/",
    "productType": "igtv",
    "caption": "cat",
    "likesCount": -1,
    "commentsCount": 2,
    "videoPlayCount": 0,
    "videoViewCount": 4,
    "ownerId": "6",
    "ownerUsername": "Cat.Coin",
    "firstComment": "a stranger's words",
    "latestComments": [{"text": "a stranger's words"}],
}
PROFILE = {"id": "6", "username": "Cat.Coin", "private": True, "externalUrls": [{"url": "cat.example.com"}]}
THREAD = {
    "dataType": "post",
    "id": "t3_abc",
    "url": "https://www.reddit.com/r/Frogs/comments/abc/a_frog/",
    "link": "https://news.example.com/a?x=1&amp;y=2",
    "title": "Frog &amp; toad",
    "body": "see https://frog.example.com/?a=1&copy=2",
    "username": "Frogger",
    "communityName": "r/Frogs",
    "imageUrls": ["https://i.redd.it/frog.png"],
    "upVotes": 5,
}
USER = {"dataType": "user", "id": "t2_u1", "username": "Frogger", "commentKarma": -4}
SUBREDDIT = {"dataType": "community", "url": "https://www.reddit.com/r/Frogs/", "numberOfMembers": 8}
FIXTURES = [
    (tiktok.VIDEOS, "71", VIDEO, "content:tt:71"),
    (tiktok.PROFILES, "dog", VIDEO, "account:tt:5"),
    (instagram.POSTS, "Ab_c", POST, "content:ig:81"),
    (instagram.PROFILES, "cat.coin", PROFILE, "account:ig:6"),
    (reddit.POSTS, "abc", THREAD, "content:rd:abc"),
    (reddit.USERS, "frogger", USER, "account:rd:u1"),
    (reddit.SUBREDDITS, "frogs", SUBREDDIT, "venue:rd:frogs"),
]
each_fixture = pytest.mark.parametrize(
    ("scraper", "key", "item", "row_id"), FIXTURES, ids=[fixture[0].kind for fixture in FIXTURES]
)


def read(scraper, items, *keys):
    """The result for each key, or None where there is none."""
    targets = [Target(scraper.kind, key) for key in keys]
    results = scraper.match(items, targets)
    return [results.get(target) for target in targets]


def without(item, name):
    return {key: value for key, value in item.items() if key != name}


@each_fixture
def test_items_are_matched_by_id_and_a_target_without_one_is_left_out(scraper, key, item, row_id):
    other, asked = read(scraper, [None, "junk", {}, item], "other", key)
    assert other is None
    assert asked.rows[0].id == row_id


@each_fixture
def test_no_damage_to_an_item_raises_or_gives_what_cannot_be_stored(scraper, key, item, row_id):
    results = [result for broken in damaged(item) for result in read(scraper, [broken], key) if result]
    assert results
    for result in results:
        assert result.status in (Status.OK, Status.INVALID)
        assert bson.encode({"rows": [row.fields for row in result.rows], "reply": result.reply})


@pytest.mark.parametrize(
    ("scraper", "key", "item"),
    [
        (tiktok.VIDEOS, "71", without(VIDEO, "id")),
        (tiktok.PROFILES, "dog", VIDEO | {"authorMeta": {"name": "Dog"}}),
        (instagram.POSTS, "Ab_c", without(POST, "id")),
        (instagram.PROFILES, "cat.coin", without(PROFILE, "id")),
        (reddit.POSTS, "abc", without(THREAD, "id")),
        (reddit.USERS, "frogger", without(USER, "id")),
    ],
)
def test_an_item_without_its_identity_is_invalid_and_kept(scraper, key, item):
    [result] = read(scraper, [item], key)
    assert (result.status, result.rows) == (Status.INVALID, ())
    assert result.reply.startswith("{")


@pytest.mark.parametrize(
    ("scraper", "item", "status", "reason"),
    [
        (tiktok.VIDEOS, {"url": "/@i/video/1", "errorCode": "POST_SENSITIVE"}, "blocked", "sensitive"),
        (tiktok.VIDEOS, {"url": "/@i/video/1", "error": "Proxy failed"}, "error", "actor_error"),
        (tiktok.PROFILES, {"url": "/@1", "errorCode": "PROFILE_PRIVATE"}, "blocked", "private"),
        (tiktok.PROFILES, {"input": "1", "errorCode": "PROFILE_EMPTY"}, "blocked", "empty_profile"),
        (tiktok.PROFILES, {"input": "1", "note": "No videos"}, "blocked", "empty_profile"),
        (instagram.POSTS, {"url": "/reel/1/", "error": "no_items"}, "blocked", "private_or_empty"),
        (instagram.POSTS, {"inputUrl": "/p/1/", "error": "restricted_page"}, "error", "restricted"),
        (instagram.PROFILES, {"url": "https://instagram.com/1", "error": "new"}, "error", "actor_error"),
    ],
)
def test_an_error_item_gives_its_targets_state(scraper, item, status, reason):
    [result] = read(scraper, [item], "1")
    assert (result.status, result.reason) == (status, reason)


def test_a_good_item_wins_over_a_failure_in_either_order():
    failure = {"url": VIDEO["submittedVideoUrl"], "error": "Try again"}
    for items in ([failure, VIDEO], [VIDEO, failure]):
        assert read(tiktok.VIDEOS, items, "71")[0].status is Status.OK


def test_a_tiktok_video_and_its_authors_profile_give_the_same_rows():
    [video], [profile] = read(tiktok.VIDEOS, [VIDEO], "71"), read(tiktok.PROFILES, [VIDEO], "dog")
    found = fields_of(video)
    assert found == fields_of(profile)
    assert found["content"]["subtype"] == "video"
    assert found["content"]["creator_id"] == "account:tt:5"
    assert found["content"]["published_at"] == datetime.fromtimestamp(1_700_000_000, UTC)
    assert found["content"]["media_urls"] == ["https://cdn.example.com/c.jpg?x-signature=a"]
    assert found["content"]["metrics_latest"]["likes"] == 0
    assert found["account"]["outbound_urls"] == ["https://t.me/dogcoin"]


def test_a_tiktok_profile_without_videos_is_an_account_alone():
    [result] = read(tiktok.PROFILES, [{"note": "No videos", "authorMeta": VIDEO["authorMeta"]}], "dog")
    assert [row.id for row in result.rows] == ["account:tt:5"]


def test_an_instagram_post_names_its_owner_and_keeps_no_comment():
    [result] = read(instagram.POSTS, [POST], "Ab_c")
    post = fields_of(result)["content"]
    assert (post["subtype"], post["creator_id"]) == ("tv", "account:ig:6")
    assert post["metrics_latest"] == {"likes": None, "replies": 2, "views": 0}
    assert result.follow_ups == (FollowUp(Target("instagram_profile", "cat.coin"), expect="account:ig:6"),)
    assert "stranger" not in repr(result)


def test_a_broken_instagram_item_is_kept_without_its_comments():
    [result] = read(instagram.POSTS, [without(POST, "id")], "Ab_c")
    assert "Ab_c" in result.reply
    assert "stranger" not in result.reply


def test_instagram_codes_keep_their_case_and_may_have_a_tail():
    assert read(instagram.POSTS, [POST], "ab_c") == [None]
    [result] = read(instagram.POSTS, [POST | {"inputUrl": "https://www.instagram.com/p/Ab_cXY/"}], "Ab_cXY")
    assert result.rows[0].id == "content:ig:81"


def test_a_reddit_post_names_the_row_of_its_subreddit_and_has_no_account():
    [result], [subreddit] = read(reddit.POSTS, [THREAD], "abc"), read(reddit.SUBREDDITS, [SUBREDDIT], "frogs")
    [post] = result.rows
    assert post.fields["posted_in"] == subreddit.rows[0].id
    assert post.fields["data"] == {"author": "Frogger", "subreddit": "Frogs"}
    assert post.fields["title"] == "Frog & toad"
    assert post.fields["outbound_urls"] == [
        "https://news.example.com/a?x=1&y=2",
        "https://frog.example.com/?a=1&copy=2",
    ]


def test_recorded_tiktok_posts():
    items = recorded("apify-tiktok/post_urls_ok_and_gone.json")
    gone, found = read(tiktok.VIDEOS, items, "7000000000000000000", "7695809602486603030")
    assert gone.status is Status.NOT_FOUND
    [video] = found.rows  # The recording has no author id.
    assert video.fields["published_at"] == datetime(2026, 10, 12, 15, tzinfo=UTC)
    assert video.fields["data"]["author"] == "borasburger"
    counts = {"views": 6055, "likes": 126, "replies": 17, "reposts": 91, "bookmarks": 66}
    assert video.fields["metrics_latest"] == counts


def test_recorded_tiktok_profiles():
    items = recorded("apify-tiktok/profiles_missing_and_ok.json")
    found, missing = read(tiktok.PROFILES, items, "munchiesde", "munchiesde_no_such_profile_x1")
    assert missing.status is Status.NOT_FOUND
    assert [row.id for row in found.rows] == [
        "account:tt:7145908602942620678",
        "content:tt:7699537184747048224",
    ]
    counts = {"followers": 18500, "following": None, "posts": 487, "likes": 772800}
    assert found.rows[0].fields["metrics_latest"] == counts


def test_recorded_tiktok_slideshow():
    items = recorded("apify-tiktok/vendor_example_profile_slideshow.json")
    found = fields_of(*read(tiktok.PROFILES, items, "example_creator"))
    assert found["content"]["subtype"] == "photo"
    assert found["content"]["media_urls"] == ["https://cdn.example.com/photo.jpeg"]
    assert found["account"]["name"] == "Example_Creator"
    assert found["account"]["outbound_urls"] == ["https://shop.example.com/collections/all"]


def test_recorded_instagram_post_urls():
    items = recorded("apify-instagram/post_urls_photo_reel_gone.json")
    gone, reel, photo = read(instagram.POSTS, items, "AAAAAAAAAAA", "DeJXD3MKitp", "Deb9dQ8lA8I")
    assert gone.status is Status.NOT_FOUND
    reel, photo = fields_of(reel)["content"], fields_of(photo)["content"]
    assert (reel["subtype"], reel["platform_key"]) == ("reel", "4001831164383472489")
    assert reel["metrics_latest"] == {"likes": 1123, "replies": 16, "views": 51211}
    assert (photo["subtype"], photo["metrics_latest"]["views"]) == ("post", None)


def test_recorded_instagram_posts_in_full():
    items = recorded("apify-instagram/posts_full_reel_and_carousel.json")
    reel, carousel = read(instagram.POSTS, items, "EXAMPLE0001", "EXAMPLE0002")
    assert fields_of(reel)["content"]["metrics_latest"] == {"likes": 749, "replies": 111, "views": 15222}
    assert [row.id for row in carousel.rows] == ["content:ig:1000000000000000005", "account:ig:1000000004"]
    assert fields_of(carousel)["content"]["subtype"] == "post"
    assert "example_user2" not in repr(reel)


def test_recorded_instagram_profiles():
    items = recorded("apify-instagram/profiles_ok_and_missing.json")
    missing, found = read(instagram.PROFILES, items, "munchiesde_no_such_profile_x1", "munchiesde")
    assert missing.status is Status.NOT_FOUND
    account = fields_of(found)["account"]
    assert (account["platform_key"], account["name"]) == ("48168868100", "Munchies")
    assert account["metrics_latest"] == {"followers": 16740, "following": 279, "posts": 330}
    assert account["outbound_urls"] == ["https://www.eatmunchies.de/home%23ordernow"]


def test_recorded_reddit_post_is_not_mistaken_for_its_comment():
    items = recorded("apify-reddit/post_and_comment.json")
    found, comment = read(reddit.POSTS, items[::-1], "1aaaaa1", "bbbbbb1")
    assert comment is None
    post = fields_of(found)["content"]
    assert post["metrics_latest"] == {"likes": 0, "replies": 7}
    assert (post["data"]["author"], post["data"]["subreddit"]) == ("example_user1", "investimentos")
    assert post["outbound_urls"] == [], "its own permalink is no outbound link"
    assert "media_urls" not in post, "the subreddit's icon is not the post's image"


def test_recorded_reddit_user():
    items = recorded("apify-reddit/vendor_example_user_2023.json")
    account = fields_of(*read(reddit.USERS, items, "example_user"))["account"]
    assert (account["platform_key"], account["handle"]) == ("ccccccc", "example_user")
    assert account["data"] == {"post_karma": 4, "comment_karma": 10, "nsfw": False}


def test_recorded_subreddit():
    items = recorded("apify-reddit/vendor_example_community_2023.json")
    venue = fields_of(*read(reddit.SUBREDDITS, items, "pizza"))["venue"]
    assert (venue["platform_key"], venue["subtype"], venue["title"]) == ("pizza", "subreddit", "Pizza")
    assert venue["metrics_latest"] == {"members": 569724}
    assert venue["created_at"] == datetime(2008, 8, 26, 0, 3, 48, tzinfo=UTC)
