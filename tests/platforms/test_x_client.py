"""X through both providers. Replies are synthetic unless a test's name says that they are recorded."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings

from socialrec.model import FollowUp, Hold, Status, Target
from socialrec.platforms.contract import Doubt, Paused
from socialrec.platforms.x import fxtwitter_replies, twitterapi_replies
from socialrec.platforms.x.client import providers
from socialrec.settings import Settings
from tests.net.world import reply
from tests.support.calls import route_of
from tests.support.scripted import Script, assert_storable, damaged, json_reply
from tests.support.shared import sample

PAID = providers(Settings(x_api_key="the-key"))
FREE = providers(Settings())
FROG = Target("x_profile", "frog")
POND = Target("x_community", "77")
JOINED = "Wed Nov 25 19:51:02 +0000 2009"
POSTED = "Mon Oct 12 21:17:30 +0000 2026"


def tweet_target(id):
    return Target("x_tweet", str(id))


def user(**changes):
    return {
        "id": "5",
        "userName": "Frog",
        "name": "A frog",
        "description": "Ribbit https://t.co/bio",
        "location": "Pond",
        "profilePicture": "https://pbs.twimg.com/profile_images/1/a_normal.jpg",
        "createdAt": JOINED,
        "followers": 10,
        "following": 2,
        "statusesCount": 30,
        "isBlueVerified": True,
        "verifiedType": "Business",
        "protected": False,
        "entities": {
            "url": {"urls": [{"url": "https://t.co/site", "expanded_url": "https://frog.example/"}]},
            "description": {"urls": [{"url": "https://t.co/bio", "expanded_url": "https://t.me/frogs"}]},
        },
    } | changes


def tweet(id, **changes):
    return {
        "id": str(id),
        "text": "Flies &amp; more https://t.co/link https://t.co/photo",
        "createdAt": POSTED,
        "lang": "en",
        "inReplyToId": "9",
        "likeCount": 1,
        "replyCount": 2,
        "retweetCount": 3,
        "quoteCount": 4,
        "bookmarkCount": 0,
        "author": user(),
        "entities": {"urls": [{"url": "https://t.co/link", "expanded_url": "https://flies.example/?utm_source=x"}]},
        "extendedEntities": {
            "media": [{"url": "https://t.co/photo", "media_url_https": "https://pbs.twimg.com/media/A.jpg"}]
        },
        "communityInfo": {"id": "77"},
        "quoted_tweet": None,
    } | changes


def community(**changes):
    info = {"id": "77", "name": "Pond", "description": "See https://pond.example/", "member_count": 40}
    return {
        "status": "success",
        "community_info": info | {"created_at": 1700000000000, "creator": user()} | changes,
    }


FX_USER = {
    "id": "5",
    "screen_name": "Frog",
    "name": "A frog",
    "description": "Ribbit https://t.me/frogs",
    "location": "Pond",
    "avatar_url": "https://pbs.twimg.com/profile_images/1/a_200x200.jpg",
    "joined": JOINED,
    "followers": 10,
    "following": 2,
    "statuses": 30,
    "protected": False,
    "website": {"url": "https://frog.example/"},
    "verification": {"verified": True, "type": "organization"},
}


def fx_tweet(id, **changes):
    return {
        "type": "status",
        "id": str(id),
        "text": "Flies & more https://flies.example/?utm_source=x",
        "created_at": POSTED,
        "lang": "en",
        "replying_to": {"screen_name": "toad", "status": "9"},
        "likes": 1,
        "replies": 2,
        "reposts": 3,
        "quotes": 4,
        "bookmarks": 0,
        "views": None,
        "author": FX_USER,
        "media": {"photos": [{"url": "https://pbs.twimg.com/media/A.jpg?name=orig"}]},
        "community": {"id": "77"},
    } | changes


def tweets_script(*items):
    return Script(PAID, {"/twitter/tweets": json_reply({"tweets": items, "status": "success"})})


def profile_script(body, status=200):
    return Script(PAID, {"/twitter/user/info": json_reply(body, status)})


def community_script(body):
    return Script(PAID, {"/twitter/community/info": json_reply(body)})


def recorded(name):
    return json.loads(sample(name).read_bytes())


def test_without_a_key_only_communities_need_one():
    free, paid = FREE
    assert (free.name, paid.missing_key, paid.read_rate) == ("fxtwitter", "x_api_key", None)
    priced = {kind for kind in ("x_tweet", "x_profile", "x_community") if route_of(FREE, kind).price}
    assert priced == {"x_community"}
    assert [(one.name, one.missing_key) for one in PAID] == [("twitterapi", None), ("fxtwitter", None)]
    assert route_of(PAID, "x_tweet").price
    assert "the-key" not in repr(PAID)


async def test_a_tweet_gives_its_row_and_its_author():
    script = tweets_script(tweet(1))
    content, account = (await script.look_up(tweet_target(1))).rows
    assert script.world.seen[0].headers["x-api-key"] == "the-key"
    assert content.fields == {
        "platform": "x",
        "platform_key": "1",
        "subtype": "tweet",
        "url": "https://x.com/Frog/status/1",
        "text": "Flies & more https://flies.example/?utm_source=x",
        "published_at": datetime(2026, 10, 12, 21, 17, 30, tzinfo=UTC),
        "creator_id": "account:x:5",
        "posted_in": "venue:x:community:77",
        "outbound_urls": ["https://flies.example/"],
        "media_urls": ["https://pbs.twimg.com/media/A.jpg"],
        "metrics_latest": {
            "likes": 1,
            "replies": 2,
            "reposts": 3,
            "quotes": 4,
            "views": None,
            "bookmarks": 0,
        },
        "data": {"lang": "en", "reply_to": "9"},
    }
    assert account.fields["outbound_urls"] == ["https://frog.example/", "https://t.me/frogs"]
    assert account.fields["metrics_latest"] == {"followers": 10, "following": 2, "posts": 30}


async def test_both_providers_give_the_same_results():
    paid = tweets_script(tweet(1, quoted_tweet=tweet(2)))
    routes = {
        "/2/status/1": json_reply({"code": 200, "status": fx_tweet(1, quote=fx_tweet(2))}),
        "/2/profile/frog": json_reply({"code": 200, "user": FX_USER}),
    }
    free = Script(FREE, routes)
    assert await free.look_up(tweet_target(1)) == await paid.look_up(tweet_target(1))
    assert free.call.extras == paid.call.extras
    assert await free.look_up(FROG) == await profile_script({"data": user()}).look_up(FROG)


async def test_a_batch_is_matched_by_id_and_billed_by_the_tweets_that_came():
    script = tweets_script(tweet(3, author=None), tweet(1))
    results = await script.fetch([tweet_target(id) for id in (1, 2, 3)])
    assert script.requests == ["GET api.twitterapi.io/twitter/tweets?tweet_ids=1,2,3"]
    assert [result.status for result in results.values()] == [Status.OK, Status.NOT_FOUND, Status.INVALID]
    assert script.call.charges == [2]


async def test_a_tweet_without_an_id_makes_the_unanswered_ones_invalid():
    results = await tweets_script(tweet(1), tweet(2) | {"id": None}).fetch([tweet_target(1), tweet_target(2)])
    assert [result.status for result in results.values()] == [Status.OK, Status.INVALID]


async def test_a_tweet_needs_only_its_id_and_its_authors():
    result = await tweets_script({"id": "1", "author": {"id": "5"}}).look_up(tweet_target(1))
    assert [row.id for row in result.rows] == ["content:x:1", "account:x:5"]


async def test_nested_tweets_are_follow_ups_that_are_already_answered():
    script = tweets_script(tweet(1, quoted_tweet=tweet(2, quoted_tweet=tweet(3, quoted_tweet={"id": "4"}))))
    result = await script.look_up(tweet_target(1))
    assert result.follow_ups == (FollowUp(tweet_target(2), deeper=True),)
    assert result.rows[0].fields["quoted_id"] == "content:x:2"
    assert set(script.call.extras) == {FROG, tweet_target(2), tweet_target(3)}
    assert script.call.extras[tweet_target(3)].follow_ups == (FollowUp(tweet_target(4), deeper=True),)


@pytest.mark.parametrize("nested", [{"id": "2"}, tweet(2, isQuote=True), tweet(2, quoted_tweet={})])
async def test_a_stub_or_a_tweet_whose_quote_was_cut_off_is_only_a_follow_up(nested):
    script = tweets_script(tweet(1, quoted_tweet=nested))
    assert (await script.look_up(tweet_target(1))).follow_ups == (FollowUp(tweet_target(2), deeper=True),)
    assert tweet_target(2) not in script.call.extras


async def test_an_author_with_an_empty_bio_never_answers_a_profile():
    script = tweets_script(tweet(1, author=user(description=" ")))
    assert len((await script.look_up(tweet_target(1))).rows) == 2
    assert script.call.extras == {}


async def test_an_authors_bio_and_link_are_also_read_from_profile_bio():
    full = user()
    bio = {"description": full["description"], "entities": full.pop("entities")}
    script = tweets_script(tweet(1, author=full | {"description": "", "profile_bio": bio}))
    await script.look_up(tweet_target(1))
    assert script.call.extras[FROG] == await profile_script({"data": user()}).look_up(FROG)


async def test_an_author_without_link_information_leaves_the_stored_links_alone():
    author = {name: value for name, value in user().items() if name != "entities"}
    result = await tweets_script(tweet(1, author=author)).look_up(tweet_target(1))
    assert "outbound_urls" not in result.rows[1].fields


@pytest.mark.parametrize(
    ("body", "status", "items"),
    [
        ({"status": "success", "data": user()}, Status.OK, 1),
        ({"status": "error", "msg": "User not found", "data": None}, Status.NOT_FOUND, 0),
        ({"data": {"unavailable": True, "unavailableReason": "SUSPENDED"}}, Status.SUSPENDED, 1),
        ({"data": {"unavailable": True}}, Status.NOT_FOUND, 1),
        ({"data": user(id=None)}, Status.INVALID, 1),
        ({"data": user(userName="toad")}, Status.INVALID, 1),
        ([], Status.INVALID, 1),
    ],
)
async def test_the_outcomes_of_a_profile_and_their_bill(body, status, items):
    script = profile_script(body)
    assert ((await script.look_up(FROG)).status, script.call.charges) == (status, [items])


@pytest.mark.parametrize(("status", "hold"), [(401, Hold.CREDENTIALS), (402, Hold.QUOTA), (429, Hold.QUOTA)])
async def test_being_turned_away_pauses_the_provider_and_costs_nothing(status, hold):
    script = profile_script({"error": "Unauthorized"}, status)
    with pytest.raises(Paused) as caught:
        await script.look_up(FROG)
    assert (caught.value.hold, script.call.waived, script.call.charges) == (hold, True, [])


@pytest.mark.parametrize("status", [200, 400, 404, 500])
async def test_a_failure_is_never_not_found_and_costs_the_floor(status):
    script = profile_script({"status": "error", "msg": "try again"}, status)
    with pytest.raises(Doubt) as caught:
        await script.look_up(FROG)
    assert (caught.value.result.status, script.call.charges) == (Status.ERROR, [0])
    assert route_of(PAID, "x_profile").price.of(0) == 150


async def test_a_not_found_for_a_whole_batch_settles_only_a_single_tweet():
    script = Script(PAID, {"/twitter/tweets": json_reply({"status": "error", "msg": "tweet not found"})})
    assert (await script.look_up(tweet_target(1))).status is Status.NOT_FOUND
    with pytest.raises(Doubt):
        await script.fetch([tweet_target(1), tweet_target(2)])


async def test_a_reply_without_its_list_of_tweets_is_invalid_and_kept():
    with pytest.raises(Doubt) as caught:
        await Script(PAID, {"/twitter/tweets": json_reply({"posts": []})}).look_up(tweet_target(1))
    assert (caught.value.result.status, caught.value.result.reply) == (Status.INVALID, '{"posts": []}')


async def test_a_community_with_its_creator_in_either_spelling_needs_no_follow_up():
    renamed = {
        "userName": "screen_name",
        "followers": "followers_count",
        "following": "following_count",
        "statusesCount": "statuses_count",
        "profilePicture": "profile_image_url_https",
        "createdAt": "created_at",
    }
    snake = {renamed.get(name, name): value for name, value in user().items()}
    script = community_script(community())
    result = await script.look_up(POND)
    assert result == await community_script(community(creator=snake)).look_up(POND)
    venue, creator = result.rows
    assert (venue.id, venue.fields["creator_id"], result.follow_ups) == (
        "venue:x:community:77",
        creator.id,
        (),
    )
    assert venue.fields["created_at"] == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert venue.fields["outbound_urls"] == ["https://pond.example/"]
    assert (script.call.charges, set(script.call.extras)) == ([1], {FROG})


@pytest.mark.parametrize("lack", [{"description": ""}, {"createdAt": None}, {"followers": None}])
async def test_a_creator_who_lacks_what_we_store_is_looked_up_and_must_be_the_same_account(lack):
    result = await community_script(community(creator=user(**lack))).look_up(POND)
    assert result.follow_ups == (FollowUp(FROG, expect="account:x:5"),)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"status": "success", "community_info": None}, Status.NOT_FOUND),
        ({"status": "success", "community_info": {}}, Status.NOT_FOUND),
        ({"status": "success"}, Status.NOT_FOUND),
        ({"status": "error", "msg": "community not found"}, Status.NOT_FOUND),
        (community(creator=None), Status.OK),
        (community(id=None), Status.INVALID),
        ("what", Status.INVALID),
    ],
)
async def test_the_outcomes_of_a_community(body, status):
    assert (await community_script(body).look_up(POND)).status is status


@pytest.mark.parametrize(
    ("body", "rate"),
    [
        (json_reply({"recharge_credits": 0, "total_bonus_credits": 90_000}), 0.2),
        (json_reply({"recharge_credits": 5_000}), 6),
        (json_reply({"recharge_credits": 10**7}), 20),
        (json_reply({"error": "Unauthorized"}, 401), None),
        (reply(b"<html>", 502), None),
    ],
)
async def test_the_rate_follows_the_credits_that_were_bought(body, rate):
    assert await Script(PAID, {"/oapi/my/info": body}).run(PAID[0].read_rate) == rate


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"code": 404, "status": None}, Status.NOT_FOUND),
        ({"code": 401, "status": None}, Status.BLOCKED),
        ({"code": 404, "status": {"type": "tombstone", "reason": "suspended"}}, Status.SUSPENDED),
        ({"code": 200, "status": {"type": "tombstone", "reason": "deleted", "id": "1"}}, Status.NOT_FOUND),
        ({"code": 200, "status": fx_tweet(2)}, Status.INVALID),
        ({"code": 200}, Status.INVALID),
    ],
)
async def test_the_outcomes_of_a_free_tweet(body, status):
    script = Script(FREE, {"/2/status/1": json_reply(body, body["code"])})
    assert (await script.look_up(tweet_target(1))).status is status


async def test_a_free_retweet_leads_to_its_original_at_no_further_request():
    body = {"code": 200, "status": fx_tweet(2, reposted_by={"id": "6"})}
    script = Script(FREE, {"/2/status/1": json_reply(body)})
    assert (await script.look_up(tweet_target(1))).redirect == "https://x.com/Frog/status/2"
    assert tweet_target(2) in script.call.extras


async def test_a_free_profile_can_be_suspended():
    script = Script(FREE, {"/2/profile/frog": json_reply({"code": 404, "reason": "suspended"}, 404)})
    assert (await script.look_up(FROG)).status is Status.SUSPENDED


@pytest.mark.parametrize("status", [401, 403, 404, 500])
async def test_a_refusal_that_is_not_fxtwitters_own_says_nothing_about_the_tweet(status):
    with pytest.raises(Doubt):
        await Script(FREE, {"/2/status/1": json_reply({"error": "no"}, status)}).look_up(tweet_target(1))


@settings(deadline=None, max_examples=200)
@given(
    damaged(tweet(1, quoted_tweet=tweet(2))),
    damaged(community()),
    damaged({"status": fx_tweet(1, quote=fx_tweet(2))}),
)
def test_a_damaged_reply_gives_a_storable_result_about_the_right_target(item, about_community, free):
    target = tweet_target(1)
    results, extras = twitterapi_replies.read_tweets([target], [item], b"")
    free_result, _ = fxtwitter_replies.read_tweet(target, free, b"")
    for result in (results[target], free_result):
        assert not result.rows or result.rows[0].id == "content:x:1"
    for result in (
        results[target],
        free_result,
        twitterapi_replies.read_community(POND, about_community, b"")[0],
    ):
        assert_storable(result)
    for result in extras.values():
        assert_storable(result)


async def test_the_recorded_quote():
    script = tweets_script(*recorded("twitterapi-io/tweets_quote.json")["tweets"])
    content, author = (await script.look_up(tweet_target(2109755364648337736))).rows
    assert content.fields["metrics_latest"] == {
        "likes": 103, "replies": 50, "reposts": 8, "quotes": 3, "views": 35337, "bookmarks": 1
    }  # fmt: skip
    assert (author.id, author.fields["handle"]) == ("account:x:951329744804392960", "solana")
    assert author.fields["created_at"] == datetime(2018, 1, 11, 5, 47, 40, tzinfo=UTC)
    quoted = script.call.extras[tweet_target(2109654404702015576)].rows[0]
    assert content.fields["quoted_id"] == quoted.id
    assert quoted.fields["text"].endswith("It's just the beginning.")
    assert [url.partition("?")[0][-4:] for url in quoted.fields["media_urls"]] == [".jpg", ".mp4"]
    assert not [target for target in script.call.extras if target.kind == "x_profile"], "their websites are left out"


async def test_the_recorded_link_to_an_article():
    script = tweets_script(*recorded("twitterapi-io/tweets_article_link.json")["tweets"])
    fields = (await script.look_up(tweet_target(2108589242888970280))).rows[0].fields
    assert fields["outbound_urls"] == ["https://x.com/i/article/2108460139460313088"]
    assert fields["published_at"] == datetime(2026, 10, 9, 16, 3, 45, tzinfo=UTC)


async def test_the_recorded_retweet():
    script = tweets_script(recorded("twitterapi-io/object_retweet.json"))
    result = await script.look_up(tweet_target(2083317461269598348))
    original = tweet_target(2083281738525028863)
    assert (result.follow_ups, result.rows[0].fields["data"]["retweet"]) == (
        (FollowUp(original, True),),
        True,
    )
    assert list(script.call.extras) == [original]  # Both bios are blank.
    assert "1280x720" in script.call.extras[original].rows[0].fields["media_urls"][1]


async def test_the_recorded_profile():
    script = profile_script({"data": recorded("twitterapi-io/object_user_info.json")})
    [account] = (await script.look_up(Target("x_profile", "jack"))).rows
    assert (account.id, account.fields["bio"]) == ("account:x:12", "no state is the best state")
    assert account.fields["created_at"] == datetime(2006, 3, 21, 20, 50, 14, tzinfo=UTC)
    assert account.fields["outbound_urls"] == ["http://primal.net/jack"]
    assert account.fields["metrics_latest"] == {"followers": 10705468, "following": 3, "posts": 30825}


async def test_the_recorded_failures():
    def script(name, status):
        return Script(PAID, {"/twitter/tweets": json_reply(recorded(f"twitterapi-io/{name}.json"), status)})

    assert (await script("tweets_not_found", 200).look_up(tweet_target(1))).status is Status.NOT_FOUND
    with pytest.raises(Doubt):
        await script("http400_too_many_ids", 400).look_up(tweet_target(1))
    with pytest.raises(Paused):
        await script("http429_free_tier", 429).look_up(tweet_target(1))


async def test_the_recorded_free_tweets():
    routes = {
        "/2/status/20": json_reply(recorded("fxtwitter/v1_status_minimal.json")),
        "/2/status/1790637656616943991": json_reply(recorded("fxtwitter/v1_status_video.json")),
    }
    content, author = (await Script(FREE, routes).look_up(tweet_target(20))).rows
    assert (content.fields["text"], author.id) == ("just setting up my twttr", "account:x:12")
    content, author = (await Script(FREE, routes).look_up(tweet_target(1790637656616943991))).rows
    assert content.fields["metrics_latest"] == {
        "likes": 133296, "replies": 835, "reposts": 6809, "quotes": 502, "views": 34495903, "bookmarks": 13454
    }  # fmt: skip
    assert (len(content.fields["media_urls"]), content.fields["outbound_urls"]) == (2, [])
    assert author.fields["metrics_latest"]["followers"] == 6109424
