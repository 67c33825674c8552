"""From an item of the TikTok actor to a result. An item is a video; a profile is the author of one."""

import re

from socialrec.model import Document, Result, Row, Status
from socialrec.platforms import rows
from socialrec.platforms.apify import broken
from socialrec.platforms.links import urls_in_text
from socialrec.platforms.replies import NOT_FOUND, dig, flag, list_at, numeric_id, object_at, string_at

_VIDEO_IN_URL = re.compile(r"/(?:video|photo)/(\d+)")
_HANDLE_IN_URL = re.compile(r"/@([^/?#]+)")
_EMPTY_PROFILE = Result(Status.BLOCKED, "empty_profile")
_FAILURES = {
    "NOT_FOUND": NOT_FOUND,
    "POST_NOT_FOUND_OR_PRIVATE": Result(Status.NOT_FOUND, "gone_or_private"),
    "POST_SENSITIVE": Result(Status.BLOCKED, "sensitive"),
    "PROFILE_PRIVATE": Result(Status.BLOCKED, "private"),
    "PROFILE_EMPTY": _EMPTY_PROFILE,
}


def video_key(item: Document) -> str | None:
    in_url = _VIDEO_IN_URL.search(string_at(item, "submittedVideoUrl") or string_at(item, "url"))
    return numeric_id(item.get("id")) or (in_url[1] if in_url else None)


def profile_key(item: Document) -> str | None:
    in_url = _HANDLE_IN_URL.search(string_at(item, "url"))
    handle = string_at(item, "input") or string_at(item, "authorMeta", "name") or (in_url and in_url[1])
    return handle.lower() if handle else None


def read_video(item: Document) -> Result:
    author = _author(item)
    video = _video(item, author)
    if video is None:
        return _failure(item) or broken(item)
    return Result(Status.OK, rows=(video, author) if author else (video,))


def read_profile(item: Document) -> Result:
    author = _author(item)
    if author is None:
        return _failure(item) or (_EMPTY_PROFILE if "note" in item else broken(item))
    video = _video(item, author)
    return Result(Status.OK, rows=(author, video) if video else (author,))


def _failure(item: Document) -> Result | None:
    if item.get("error") or item.get("errorCode"):
        return _FAILURES.get(string_at(item, "errorCode"), Result(Status.ERROR, "actor_error"))
    return None


def _video(item: Document, author: Row | None) -> Row | None:
    key = numeric_id(item.get("id"))
    if key is None:
        return None
    handle = string_at(item, "authorMeta", "name")
    slides = [dig(slide, "tiktokLink") for slide in list_at(item, "slideshowImageLinks")]
    return rows.content(
        "tt",
        key,
        "photo" if item.get("isSlideshow") else "video",
        url=item.get("webVideoUrl") or f"https://www.tiktok.com/@{handle}/video/{key}",
        body=item.get("text"),
        published_at=item.get("createTimeISO") or item.get("createTime"),
        creator=author,
        outbound_urls=urls_in_text(string_at(item, "text")),
        media_urls=slides or [dig(item, "videoMeta", "coverUrl")],
        metrics={
            "views": item.get("playCount"),
            "likes": item.get("diggCount"),
            "replies": item.get("commentCount"),
            "reposts": item.get("shareCount"),
            "bookmarks": item.get("collectCount"),
        },
        data={
            "author": handle,
            "language": string_at(item, "textLanguage"),
            "seconds": rows.count(dig(item, "videoMeta", "duration")) or None,
            "hashtags": [string_at(tag, "name") for tag in list_at(item, "hashtags")] or None,
            "music": string_at(item, "musicMeta", "musicName"),
            "ad": flag(item.get("isAd")),
        },
    )


def _author(item: Document) -> Row | None:
    author = object_at(item, "authorMeta")
    key = numeric_id(author.get("id"))
    if key is None:
        return None
    return rows.account(
        "tt",
        key,
        handle=author.get("name"),
        name=author.get("nickName"),
        bio=rows.said(author, "signature"),
        avatar_url=author.get("avatar"),
        outbound_urls=[author.get("bioLink"), *urls_in_text(string_at(author, "signature"))],
        metrics={
            "followers": author.get("fans"),
            "following": author.get("following"),
            "posts": author.get("video"),
            "likes": author.get("heart"),
        },
        data={"verified": flag(author.get("verified")), "private": flag(author.get("privateAccount"))},
    )
