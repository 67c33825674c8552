"""Reads the replies of FxTwitter, in the shapes of both its API versions."""

from socialrec.model import Document, Result, Row, Status, Target
from socialrec.platforms import rows
from socialrec.platforms.replies import (
    NOT_FOUND,
    dig,
    flag,
    invalid,
    list_at,
    numeric_id,
    object_at,
    string_at,
)
from socialrec.platforms.x.objects import Extras, Tweet, embedded_in, profile_result, user_row

_PRIVATE = Result(Status.BLOCKED, "private")
_GONE = {
    "suspended": Result(Status.SUSPENDED),
    "private": _PRIVATE,
    "blocked": Result(Status.BLOCKED),
    "unavailable": Result(Status.BLOCKED, "unavailable"),  # Also said of live tweets that are for adults only.
}
_VERIFIED_TYPES = {"organization": "business", "government": "government"}


def read_tweet(target: Target, reply: object, body: bytes) -> tuple[Result, Extras]:
    item = object_at(reply, "status") or object_at(reply, "tweet")
    if gone := _gone(reply, item):
        return gone, {}
    tweet = _tweet(item)
    if tweet is None:
        return invalid("no_id", body), {}
    result, extras = tweet.result(), embedded_in(tweet, _tweet)
    if tweet.id == target.key:
        return result, extras
    if item.get("reposted_by"):  # A retweet is answered with the original.
        original = {Target("x_tweet", tweet.id): result}
        return Result(Status.OK, redirect=result.rows[0].fields["url"]), extras | original
    return invalid("other_tweet", body), {}


def read_profile(target: Target, reply: object, body: bytes) -> Result:
    user = object_at(reply, "user")
    if gone := _gone(reply, user):
        return gone
    return profile_result(target, _user(user, embedded=False), body)


def _gone(reply: object, item: Document) -> Result | None:
    code = dig(reply, "code")
    if code == 404 or item.get("type") == "tombstone":
        return _GONE.get(string_at(item, "reason") or string_at(reply, "reason"), NOT_FOUND)
    return _PRIVATE if code == 401 else None


def _tweet(item: Document) -> Tweet | None:
    id, author = numeric_id(item.get("id")), _user(object_at(item, "author"))
    if not (id and author) or item.get("type") == "tombstone":
        return None
    quoted = object_at(item, "quote")
    links = [dig(facet, "replacement") for facet in list_at(item, "raw_text", "facets") if dig(facet, "type") == "url"]
    article = object_at(item, "article")
    if article_id := numeric_id(article.get("id")):  # Its link is taken out of the text.
        links.append(f"https://x.com/i/article/{article_id}")
    return Tweet(
        id=id,
        author=author,
        title=article.get("title"),
        text=string_at(item, "text") or string_at(article, "preview_text"),
        created_at=item.get("created_at") or item.get("created_timestamp"),
        links=links,
        media=[url for one in _media(item) for url in _media_urls(one)],
        metrics={
            "likes": item.get("likes"),
            "replies": item.get("replies"),
            "reposts": item.get("reposts", item.get("retweets")),
            "quotes": item.get("quotes"),
            "views": item.get("views"),
            "bookmarks": item.get("bookmarks"),
        },
        data={
            "lang": rows.text(item.get("lang")),
            "reply_to": numeric_id(dig(item, "replying_to", "status") or item.get("replying_to_status")),
        },
        community_id=numeric_id(dig(item, "community", "id")),
        quoted_id=numeric_id(quoted.get("id")),
        quoted=quoted,
    )


def _media(item: Document) -> list[object]:
    return list_at(item, "media", "all") or list_at(item, "media", "photos") + list_at(item, "media", "videos")


def _media_urls(media: object) -> tuple[str, str]:
    """As X itself writes them, so that a change of provider changes no row."""
    return string_at(media, "thumbnail_url"), string_at(media, "url").removesuffix("?name=orig")


def _user(user: Document, *, embedded: bool = True) -> Row | None:
    id = numeric_id(user.get("id"))
    if not id:
        return None
    return user_row(
        id,
        handle=user.get("screen_name"),
        name=user.get("name"),
        bio=(user.get("description") or None) if embedded else rows.said(user, "description"),
        websites=[dig(user, "website", "url")] if "website" in user else None,
        avatar_url=string_at(user, "avatar_url").replace("_200x200.", "_normal."),
        created_at=user.get("joined"),
        followers=user.get("followers"),
        following=user.get("following"),
        posts=user.get("statuses", user.get("tweets")),
        data={
            "verified": flag(dig(user, "verification", "verified")),
            "verified_type": _VERIFIED_TYPES.get(string_at(user, "verification", "type"))
            or (rows.EMPTY if "verification" in user else None),
            "protected": flag(user.get("protected")),
            "location": rows.text(user.get("location")) or (None if embedded else rows.said(user, "location")),
        },
    )
