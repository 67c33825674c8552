"""FxTwitter: version 2 and the old route."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

from socialrec.sandbox.facts import Tweet, XUser
from socialrec.sandbox.provider import Errand, Provider, phrase
from socialrec.sandbox.providers import x
from socialrec.sandbox.wire import Reply, Request, json_reply
from socialrec.sandbox.world import World

_MESSAGES = {401: "PRIVATE_TWEET", 404: "NOT_FOUND", 500: "API_FAIL", 503: "UPSTREAM_UNAVAILABLE"}
_DEEPEST_QUOTE = 8  # Scripted quotes can form a ring.


class FxTwitter(Provider):
    name = "fxtwitter"
    hosts = ("api.fxtwitter.com",)

    def read(self, request: Request) -> Errand:
        match unquote(request.path).strip("/").split("/"):
            case ["2", "status", key]:
                return Errand(partial(self._status, key), "x_tweet", [key], ("id",))
            case ["status", key] | [_, "status", key]:
                return Errand(partial(self._old_status, key), "x_tweet", [key], ("id",))
            case ["2", "profile", key] if key.startswith("id:"):
                return Errand(partial(self._profile, x.find_user_by_id, key[3:]), "x_user_id", [key[3:]], ("id",))
            case ["2", "profile", key]:
                return Errand(partial(self._profile, x.find_user, key), "x_profile", [key.lower()], ("id",))
        return self.unknown_path(request)

    def deny(self, request: Request) -> Reply | None:
        if request.headers.get("user-agent"):
            return None
        return json_reply({"error": "You must identify yourself with a User-Agent header"}, 401)

    def throttle(self, request: Request) -> Reply | None:
        return None if self.quota("minute", 1000, 60).admits(request.at) else self.error(request, 429)

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        return json_reply({"code": status, "message": detail or _MESSAGES.get(status, phrase(status))}, status)

    def _status(self, tweet_id: str) -> Reply:
        tweet = x.find_tweet(self.world, tweet_id)
        code = _code(tweet) if x.is_id(tweet_id) else 400
        status = self._tweet(tweet, "reposts") if tweet.state != "gone" else None
        author = status and status.get("author")
        return json_reply({"code": code, "status": status, "thread": None, "author": author}, code)

    def _old_status(self, tweet_id: str) -> Reply:
        tweet = x.find_tweet(self.world, tweet_id)
        code = _code(tweet)
        body = self._tweet(tweet, "retweets") if code == 200 else None
        return json_reply({"code": code, "message": _MESSAGES.get(code, "OK"), "tweet": body}, code)

    def _profile(self, find: Callable[[World, str], XUser], key: str) -> Reply:
        user = find(self.world, key)
        if user.state == "gone":
            return json_reply({"code": 404, "message": "User not found"}, 404)
        if user.state == "suspended":
            return json_reply({"code": 404, "message": "User is suspended", "reason": "suspended"}, 404)
        return json_reply({"code": 200, "message": "OK", "user": self._user(user)})

    def _tweet(self, tweet: Tweet, shares_field: str, depth: int = 0) -> dict[str, Any]:
        if tweet.state != "alive" or tweet.age_gated:
            reason = {"gone": "deleted", "alive": "unavailable"}.get(tweet.state, tweet.state)
            return {
                "type": "tombstone",
                "reason": reason,
                "message": "This post is unavailable",
                "id": tweet.id,
            }
        story = x.story_of(self.world, tweet)
        author = self._user(x.find_user(self.world, story.author))
        if tweet.retweets and depth < _DEEPEST_QUOTE:
            original = self._tweet(x.find_tweet(self.world, tweet.retweets), shares_field, depth + 1)
            return original | {"reposted_by": author}
        photos = [{"type": "photo", "url": tweet.photo, "width": 1080, "height": 1080}]
        status = {
            "type": "status",
            "url": f"{author['url']}/status/{tweet.id}",
            "id": tweet.id,
            "text": " ".join([story.text, *tweet.links]),
            "raw_text": _raw_text(story.text, tweet),
            "author": author,
            "replies": story.replies,
            shares_field: story.shares,
            "likes": story.likes,
            "bookmarks": story.replies // 2,
            "quotes": story.shares // 5,
            "created_at": x.x_date(story.created),
            "created_timestamp": story.created,
            "views": story.views,
            "lang": "en",
            "replying_to": None,
            "media": {"all": photos, "photos": photos} if tweet.photo else {},
            "provider": "twitter",
            "reposted_by": None,
        }
        if tweet.article:
            link = x.wrapped(x.article_url(self.world, tweet))
            status |= {
                "text": "",
                "raw_text": {"text": link, "display_text_range": [0, len(link)], "facets": []},
                "article": {"id": x.article_id(self.world, tweet), "title": tweet.article, "preview_text": story.text},
            }
        if tweet.quotes and depth < _DEEPEST_QUOTE:
            status["quote"] = self._tweet(x.find_tweet(self.world, tweet.quotes), shares_field, depth + 1)
        return status

    def _user(self, user: XUser) -> dict[str, Any]:
        profile = x.profile_of(self.world, user)
        verified = profile.followers > 10_000
        return {
            "screen_name": profile.handle,
            "url": f"https://x.com/{profile.handle}",
            "id": profile.id,
            "followers": profile.followers,
            "following": profile.following,
            "likes": profile.posts * 2,
            "media_count": profile.posts // 4,
            "statuses": profile.posts,
            "name": profile.name,
            "description": profile.bio,
            "location": "",
            "banner_url": x.banner(profile),
            "avatar_url": x.avatar(profile, "200x200"),
            "joined": x.x_date(profile.created),
            "protected": user.state == "private",
            "website": {"url": profile.link, "display_url": x.display(profile.link)} if profile.link else None,
            "verification": {"verified": verified, "type": "individual" if verified else None},
        }


def _code(tweet: Tweet) -> int:
    return {"alive": 404 if tweet.age_gated else 200, "private": 401}.get(tweet.state, 404)


def _raw_text(text: str, tweet: Tweet) -> dict[str, Any]:
    facets = []
    for link in tweet.links:
        short, at = x.wrapped(link), len(text) + 1
        facet = {"original": short, "replacement": link, "display": x.display(link)}
        facets.append({"type": "url", "indices": [at, at + len(short)], **facet})
        text += " " + short
    return {"text": text, "display_text_range": [0, len(text)], "facets": facets}
