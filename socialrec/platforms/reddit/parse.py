"""From an item of the Reddit actor to a result."""

import html
import re

from socialrec.model import Document, Result, Status
from socialrec.platforms import rows
from socialrec.platforms.apify import broken
from socialrec.platforms.links import urls_in_text
from socialrec.platforms.replies import flag, list_at, string_at

_ID = re.compile(r"(?:t\d_)?([a-z0-9]{1,20})")
_POST_IN_URL = re.compile(r"/comments/([a-z0-9]+)")
_SUBREDDIT_IN_URL = re.compile(r"/r/([\w.]+)")


def post_key(item: Document) -> str | None:
    if item.get("dataType") != "post":  # A comment's URL holds the post's id too.
        return None
    return _id(item) or _in_url(_POST_IN_URL, item)


def user_key(item: Document) -> str | None:
    return string_at(item, "username").lower() if item.get("dataType") == "user" else None


def subreddit_key(item: Document) -> str | None:
    """The name, as a post gives no other way to find its subreddit, and a subreddit is never renamed."""
    return _in_url(_SUBREDDIT_IN_URL, item).lower() if item.get("dataType") == "community" else None


def read_post(item: Document) -> Result:
    key = _id(item)
    if key is None:
        return broken(item)
    subreddit = string_at(item, "parsedCommunityName") or string_at(item, "communityName").removeprefix("r/")
    body, link = _text(item, "body"), _url(item.get("link"))
    own_link = f"/comments/{key}" in link
    post = rows.content(
        "rd",
        key,
        "post",
        url=item.get("url") or f"https://www.reddit.com/comments/{key}",
        title=_text(item, "title") or None,
        body=body if "body" in item else None,
        published_at=item.get("createdAt"),
        venue_key=rows.text(subreddit.lower()),
        outbound_urls=[None if own_link else link, *urls_in_text(body)],
        media_urls=[url for url in map(_url, list_at(item, "imageUrls")) if "/communityIcon_" not in url],
        metrics={"likes": item.get("upVotes"), "replies": item.get("numberOfComments")},
        data={
            "author": string_at(item, "username"),
            "subreddit": subreddit,
            "upvote_ratio": item.get("upVoteRatio"),
            "content_type": string_at(item, "contentType"),
            "nsfw": flag(item.get("over18")),
        },
    )
    return Result(Status.OK, rows=(post,))


def read_user(item: Document) -> Result:
    key = _id(item)
    if key is None:
        return broken(item)
    bio = _text(item, "description")
    account = rows.account(
        "rd",
        key,
        handle=item.get("username"),
        bio=bio if "description" in item else None,
        avatar_url=_url(item.get("userIcon")),
        created_at=item.get("createdAt"),
        outbound_urls=urls_in_text(bio),
        # Karma can be negative, which a metric cannot.
        data={
            "post_karma": item.get("postKarma"),
            "comment_karma": item.get("commentKarma"),
            "nsfw": flag(item.get("over18")),
        },
    )
    return Result(Status.OK, rows=(account,))


def read_subreddit(item: Document) -> Result:
    name = _in_url(_SUBREDDIT_IN_URL, item)
    description = _text(item, "description")
    venue = rows.venue(
        "rd",
        name.lower(),
        "subreddit",
        url=item.get("url"),
        title=_text(item, "title") or None,
        description=description if "description" in item else None,
        created_at=item.get("createdAt"),
        outbound_urls=urls_in_text(description),
        metrics={"members": item.get("numberOfMembers")},
        data={"id": _id(item), "name": name, "nsfw": flag(item.get("over18"))},
    )
    return Result(Status.OK, rows=(venue,))


def _id(item: Document) -> str | None:
    found = _ID.fullmatch(string_at(item, "parsedId") or string_at(item, "id"))
    return found[1] if found else None


def _in_url(pattern: re.Pattern[str], item: Document) -> str:
    found = pattern.search(string_at(item, "url"))
    return found[1] if found else ""


def _text(item: Document, name: str) -> str:
    """Only whole entities are decoded: `html.unescape` alone would damage a URL such as `?a=1&copy=2`."""
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), string_at(item, name))


def _url(value: object) -> str:
    return value.replace("&amp;", "&") if isinstance(value, str) else ""
