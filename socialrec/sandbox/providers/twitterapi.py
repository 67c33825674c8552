"""twitterapi.io: tweets, users, communities and the balance, billed in credits."""

from collections.abc import Callable
from functools import partial
from typing import Any

from socialrec.sandbox.facts import Community, Tweet, XUser
from socialrec.sandbox.invent import iso, snowflake_time
from socialrec.sandbox.provider import Errand, Provider, phrase
from socialrec.sandbox.providers import x
from socialrec.sandbox.wire import BadRequest, Reply, Request, json_reply
from socialrec.sandbox.world import Profile

Json = dict[str, Any]

_MICROS_PER_CREDIT = 10
_FLOOR = 15
_ENDLESS_CREDITS = 100_000_000
_TIERS = ((50_000, 20), (10_000, 10), (5_000, 6), (1_000, 3))
_FREE_TIER = 0.2
_VISIBLE = ("alive", "private")
_SUCCESS = {"status": "success", "msg": "success"}
_SUSPENDED = {"unavailable": True, "message": "User is suspended", "unavailableReason": "Suspended"}
_UNBILLED = {
    401: ("Unauthorized", "Invalid API key"),
    402: ("Unauthorized", "Credits is not enough.Please recharge"),
    403: ("Forbidden", "API key required. Please include x-api-key in your request header"),
    429: ("Too Many Requests", "For free-tier users, the QPS limit is one request every 5 seconds."),
}
_SNAKE_CASE = {
    "id": "id",
    "name": "name",
    "description": "description",
    "isBlueVerified": "isBlueVerified",
    "userName": "screen_name",
    "followers": "followers_count",
    "following": "following_count",
    "statusesCount": "statuses_count",
    "profilePicture": "profile_image_url_https",
    "coverPicture": "profile_banner_url",
}


class TwitterApi(Provider):
    name = "twitterapi"
    hosts = ("api.twitterapi.io",)

    def read(self, request: Request) -> Errand:
        answer: Callable[[list[str]], Reply]
        match request.path:
            case "/twitter/tweets":
                answer, kind, ids = self._tweets, "x_tweet", request.listed("tweet_ids")
            case "/twitter/user/info":
                answer, kind, ids = self._user_by_name, "x_profile", [request.required("userName").lower()]
            case "/twitter/user/batch_info_by_ids":
                answer, kind, ids = self._users_by_id, "x_user_id", request.listed("userIds")
            case "/twitter/community/info":
                answer, kind, ids = self._community, "x_community", [request.required("community_id")]
            case "/oapi/my/info":
                balance = {"recharge_credits": self._credits, "total_bonus_credits": 0}
                return Errand(partial(json_reply, balance), is_call=False)
            case _:
                return self.unknown_path(request)
        return Errand(partial(answer, ids), kind, ids, ("id",))

    def key(self, request: Request) -> str | None:
        return request.headers.get("x-api-key")

    def deny(self, request: Request) -> Reply | None:
        if not self.key(request):
            return self.error(request, 403)
        return self.error(request, 402) if self._credits <= 0 and request.path != "/oapi/my/info" else None

    def throttle(self, request: Request) -> Reply | None:
        credits = self._credits
        per_second = next((rate for least, rate in _TIERS if credits >= least), _FREE_TIER)
        return self.error(request, 429) if self.too_fast(request, per_second) else None

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        if status in _UNBILLED:
            return json_reply(dict(zip(("error", "message"), _UNBILLED[status], strict=True)), status)
        if status == 200:
            body = {"status": "error", "msg": "the request could not be served"}
        else:
            body = {"message" if status >= 500 else "detail": detail or phrase(status)}
        reply = json_reply(body, status)
        return reply if request.path == "/oapi/my/info" else self._billed(reply)

    @property
    def _credits(self) -> int:
        credits = self.world.options["x_credits"]
        return _ENDLESS_CREDITS if credits is None else credits

    def _billed(self, reply: Reply, items: int = 0, credits_each: int = 0) -> Reply:
        credits = max(items * credits_each, _FLOOR)
        if self.world.options["x_credits"] is not None:
            self.world.options["x_credits"] = self._credits - credits
        reply.items, reply.micros = items, credits * _MICROS_PER_CREDIT
        return reply

    def _tweets(self, ids: list[str]) -> Reply:
        if len(ids) > 50:
            raise BadRequest("max 50 tweet_ids per request, please batch into multiple calls")
        # The order of the reply is not promised, so it is not that of the request.
        found = (x.find_tweet(self.world, tweet_id) for tweet_id in reversed(dict.fromkeys(ids)))
        tweets = [self._tweet(tweet, nested=False) for tweet in found if tweet.state == "alive"]
        return self._billed(json_reply({"tweets": tweets, **_SUCCESS, "code": 0}), len(tweets), 15)

    def _user_by_name(self, handles: list[str]) -> Reply:
        user = x.find_user(self.world, handles[0])
        if user.state == "gone":
            return self._billed(json_reply({"status": "error", "msg": "user not found", "data": None}))
        data = _SUSPENDED if user.state == "suspended" else self._user(user)
        return self._billed(json_reply({**_SUCCESS, "data": data}), 1, 18)

    def _users_by_id(self, ids: list[str]) -> Reply:
        found = (x.find_user_by_id(self.world, user_id) for user_id in dict.fromkeys(ids))
        users = [self._user(user) for user in found if user.state in _VISIBLE]
        return self._billed(json_reply({**_SUCCESS, "users": users}), len(users), 10 if len(ids) >= 100 else 18)

    def _community(self, ids: list[str]) -> Reply:
        fact = self.world.find(Community, ids[0], lambda key, dice: Community(key, snake_case=dice.percent(50)))
        if fact.state != "alive" or not x.is_id(fact.id):
            missing = {"community_info": None, "status": "error", "msg": "community not found"}
            return self._billed(json_reply(missing))
        story = self.world.story(fact, snowflake_time(fact.id))
        creator = self._user(x.find_user(self.world, story.author))
        if fact.snake_case:
            creator = {spelling: creator[name] for name, spelling in _SNAKE_CASE.items()}
        info = {
            "id": fact.id,
            "name": story.title,
            "description": story.text,
            "question": "",
            "member_count": story.views,
            "moderator_count": 1,
            "created_at": iso(story.created, ".000000Z"),
            "join_policy": "Open",
            "invites_policy": "MemberInvitesAllowed",
            "is_nsfw": False,
            "is_pinned": False,
            "role": "NonMember",
            "primary_topic": {"id": "1", "name": "Cryptocurrency"},
            "banner_url": f"https://pbs.twimg.com/community_banner_img/{fact.id}/banner.jpg",
            "search_tags": [],
            "rules": [{"id": "1", "name": "Be kind", "description": ""}],
            "creator": creator,
            "admin": creator,
            "members_preview": [],
        }
        return self._billed(json_reply({"community_info": info, **_SUCCESS}), 1, 20)

    def _tweet(self, tweet: Tweet, nested: bool) -> Json:
        story = x.story_of(self.world, tweet)
        author = self._author(x.find_user(self.world, story.author))
        address = f"{author['userName']}/status/{tweet.id}"
        text, urls = story.text, []
        for link in tweet.links:
            urls.append(_url_entity(link, len(text) + 1))
            text += " " + urls[-1]["url"]
        if tweet.article:
            urls = [_url_entity(x.article_url(self.world, tweet), 0)]
            text = urls[0]["url"]
        retweeted = self._inner(tweet.retweets, nested)
        if retweeted and "author" in retweeted:
            text = f"RT @{retweeted['author']['userName']}: {retweeted['text']}"[:140]
        photo = tweet.photo and {
            "type": "photo",
            "media_url_https": tweet.photo,
            "expanded_url": f"https://x.com/{address}/photo/1",
            "original_info": {"height": 1080, "width": 1080},
        }
        return {
            "type": "tweet",
            "id": tweet.id,
            "url": f"https://x.com/{address}",
            "twitterUrl": f"https://twitter.com/{address}",
            "text": text,
            "source": "",
            "retweetCount": story.shares,
            "replyCount": story.replies,
            "likeCount": story.likes,
            "quoteCount": story.shares // 5,
            "viewCount": story.views,
            "createdAt": x.x_date(story.created),
            "lang": "en",
            "bookmarkCount": story.replies // 2,
            "isReply": False,
            "inReplyToId": "",
            "conversationId": tweet.id,
            "displayTextRange": [0, len(text)],
            "inReplyToUserId": "",
            "inReplyToUsername": "",
            "author": author,
            "extendedEntities": {"media": [photo]} if photo else {},
            "card": None,
            "place": {},
            "entities": {"urls": urls} if urls else {},
            "quoted_tweet": self._inner(tweet.quotes, nested),
            "retweeted_tweet": retweeted,
            "isLimitedReply": False,
            "communityInfo": None,
        }

    def _inner(self, tweet_id: str | None, nested: bool) -> Json | None:
        """Whole at the first level, and a stub below that."""
        if tweet_id is None:
            return None
        if nested:
            return {"type": "tweet", "id": tweet_id}
        tweet = x.find_tweet(self.world, tweet_id)
        return self._tweet(tweet, nested=True) if tweet.state == "alive" else {}

    def _author(self, user: XUser) -> Json:
        profile = x.profile_of(self.world, user)
        author = _user_fields(profile)
        author["type"] = "user"
        author["url"] = f"https://x.com/{profile.handle}"
        author["twitterUrl"] = f"https://twitter.com/{profile.handle}"
        author["createdAt"] = x.x_date(profile.created)
        if not user.embedded_bio:
            author["description"] = ""
        elif user.embedded_link:
            author["profile_bio"] = {"description": profile.bio, "entities": _bio_entities(profile)}
        return author

    def _user(self, user: XUser) -> Json:
        profile = x.profile_of(self.world, user)
        return _user_fields(profile) | {
            "url": x.wrapped(profile.link) if profile.link else None,
            "createdAt": iso(profile.created, ".000000Z"),
            "protected": user.state == "private",
            "canDm": True,
            "pinnedTweetIds": [],
            "entities": _bio_entities(profile),
        }


def _user_fields(profile: Profile) -> Json:
    return {
        "id": profile.id,
        "userName": profile.handle,
        "name": profile.name,
        "description": profile.bio,
        "location": "",
        "profilePicture": x.avatar(profile, "normal"),
        "coverPicture": x.banner(profile),
        "followers": profile.followers,
        "following": profile.following,
        "statusesCount": profile.posts,
        "mediaCount": profile.posts // 4,
        "favouritesCount": profile.posts * 2,
        "isVerified": False,
        "isBlueVerified": profile.followers > 10_000,
        "verifiedType": None,
        "isAutomated": False,
        "automatedBy": None,
    }


def _bio_entities(profile: Profile) -> Json:
    return {"description": {}} | ({"url": {"urls": [_url_entity(profile.link, 0)]}} if profile.link else {})


def _url_entity(link: str, at: int) -> Json:
    return {
        "display_url": x.display(link),
        "expanded_url": link,
        "indices": [at, at + 23],
        "url": x.wrapped(link),
    }
