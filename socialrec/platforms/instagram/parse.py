"""From an item of the Instagram actors to a result. Comments are other people's data and are never read."""

import re

from socialrec.model import Document, FollowUp, Result, Row, Status, Target
from socialrec.platforms import rows
from socialrec.platforms.apify import broken
from socialrec.platforms.links import urls_in_text
from socialrec.platforms.replies import NOT_FOUND, dig, flag, list_at, numeric_id, string_at

_CODE_IN_URL = re.compile(r"/(?:p|reels?|tv)/([\w-]+)")
_HANDLE_IN_URL = re.compile(r"instagram\.com/([\w.]+)")
_HANDLE = re.compile(r"[A-Za-z0-9._]{1,30}")
_SUBTYPES = {"clips": "reel", "igtv": "tv"}
_WITH_COMMENTS = frozenset({"firstComment", "latestComments", "childPosts", "latestPosts"})
_AGE_LIMIT = re.compile(r"\b(?:age|years old|\d\d\+)", re.IGNORECASE)


def post_url(code: str) -> str:
    return f"https://www.instagram.com/p/{code}/"


def post_key(item: Document) -> str | None:
    code, asked = string_at(item, "shortCode"), _in_url(_CODE_IN_URL, item)
    # Some shared links have the short code with a tail, which the reply drops.
    return asked if asked.startswith(code) else code


def profile_key(item: Document) -> str | None:
    return (string_at(item, "username") or _in_url(_HANDLE_IN_URL, item)).lower()


def read_post(item: Document) -> Result:
    key = numeric_id(item.get("id"))
    if key is None:
        return _failure(item)
    handle = string_at(item, "ownerUsername")
    owner_key = numeric_id(item.get("ownerId"))
    if owner_key is None:
        return Result(Status.OK, rows=(_post(key, item, None),))
    owner = rows.account("ig", owner_key, handle=handle, name=item.get("ownerFullName") or None)
    profile = FollowUp(Target("instagram_profile", handle.lower()), expect=owner.id)
    follow_ups = (profile,) if _HANDLE.fullmatch(handle) else ()
    return Result(Status.OK, rows=(_post(key, item, owner), owner), follow_ups=follow_ups)


def read_profile(item: Document) -> Result:
    key = numeric_id(item.get("id"))
    if key is None:
        return _failure(item)
    links = [dig(link, "url") for link in list_at(item, "externalUrls")]
    account = rows.account(
        "ig",
        key,
        handle=item.get("username"),
        name=rows.said(item, "fullName"),
        bio=rows.said(item, "biography"),
        avatar_url=item.get("profilePicUrlHD") or item.get("profilePicUrl"),
        outbound_urls=[item.get("externalUrl"), *links, *urls_in_text(string_at(item, "biography"))],
        metrics={
            "followers": item.get("followersCount"),
            "following": item.get("followsCount"),
            "posts": item.get("postsCount"),
        },
        data={
            "verified": flag(item.get("verified")),
            "private": flag(item.get("private")),
            "business": flag(item.get("isBusinessAccount")),
            "category": string_at(item, "businessCategoryName"),
            "joined_recently": flag(item.get("joinedRecently")),
        },
    )
    return Result(Status.OK, rows=(account,))


def _in_url(pattern: re.Pattern[str], item: Document) -> str:
    found = pattern.search(string_at(item, "inputUrl")) or pattern.search(string_at(item, "url"))
    return found[1] if found else ""


def _failure(item: Document) -> Result:
    """Instagram blocks the scraper in waves, which the actor reports as a private or a restricted post."""
    match item.get("error"):
        case "not_found":
            return NOT_FOUND
        case "no_items" if item.get("requestErrorMessages"):
            return Result(Status.ERROR, "scraper_blocked")
        case "no_items":
            return Result(Status.BLOCKED, "private_or_empty")
        case "restricted_page":
            said = f"{string_at(item, 'errorDescription')} {string_at(item, 'restrictionReason')}"
            return Result(Status.BLOCKED if _AGE_LIMIT.search(said) else Status.ERROR, "restricted")
        case error if error:
            return Result(Status.ERROR, "actor_error")
    return broken({name: value for name, value in item.items() if name not in _WITH_COMMENTS})


def _post(key: str, item: Document, owner: Row | None) -> Row:
    code = string_at(item, "shortCode") or _in_url(_CODE_IN_URL, item)
    plays = rows.count(item.get("videoPlayCount"))
    return rows.content(
        "ig",
        key,
        _SUBTYPES.get(string_at(item, "productType"), "post"),
        url=post_url(code),
        body=item.get("caption"),
        published_at=item.get("timestamp"),
        creator=owner,
        outbound_urls=urls_in_text(string_at(item, "caption")),
        media_urls=[item.get("displayUrl"), item.get("videoUrl"), *list_at(item, "images")],
        metrics={
            "likes": item.get("likesCount"),
            "replies": item.get("commentsCount"),
            "views": item.get("videoViewCount") if plays is None else plays,
        },
        data={
            "code": code,
            "author": string_at(item, "ownerUsername"),
            "alt": string_at(item, "alt"),
            "hashtags": list_at(item, "hashtags") or None,
            "mentions": list_at(item, "mentions") or None,
        },
    )
