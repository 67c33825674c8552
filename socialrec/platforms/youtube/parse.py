"""From a reply of the YouTube Data API, or a channel's page, to a result."""

import re

from socialrec.model import Document, FollowUp, Result, Status, Target
from socialrec.platforms import markup, rows
from socialrec.platforms.links import to_canonical, urls_in_text
from socialrec.platforms.replies import dig, list_at, object_at, string_at

_CHANNEL_ID = re.compile(r"UC[\w-]{22}", re.ASCII)
_CHANNEL_URL = re.compile(rf"https?://www\.youtube\.com/channel/{_CHANNEL_ID.pattern}", re.ASCII)
_LARGEST_FIRST = ("maxres", "standard", "high", "medium", "default")


def key_of(item: object) -> str:
    return string_at(item, "id")


def is_channel_id(key: str) -> bool:
    return _CHANNEL_ID.fullmatch(key) is not None


def items_of(reply: object) -> list[object] | None:
    """None if this is no list reply. One with no match may have no `items` at all."""
    items = dig(reply, "items")
    if isinstance(items, list):
        return items
    return [] if items is None and dig(reply, "pageInfo", "totalResults") == 0 else None


def read_video(item: Document) -> Result:
    key, snippet, counts = key_of(item), object_at(item, "snippet"), object_at(item, "statistics")
    channel_key = string_at(snippet, "channelId")
    channel = None
    if is_channel_id(channel_key):
        channel = rows.account("yt", channel_key, handle=None, name=snippet.get("channelTitle"))
    video = rows.content(
        "yt",
        key,
        "video",
        url=f"https://www.youtube.com/watch?v={key}",
        title=snippet.get("title"),
        body=snippet.get("description"),
        published_at=snippet.get("publishedAt"),
        creator=channel,
        outbound_urls=urls_in_text(string_at(snippet, "description")),
        media_urls=[_thumbnail(snippet)],
        metrics={
            "views": counts.get("viewCount"),
            "likes": counts.get("likeCount"),
            "replies": counts.get("commentCount"),
        },
        data={
            "duration": string_at(item, "contentDetails", "duration"),
            "live": string_at(snippet, "liveBroadcastContent"),
            "tags": list_at(snippet, "tags") or None,
        },
    )
    if channel is None:
        return Result(Status.OK, rows=(video,))
    follow_up = FollowUp(Target("youtube_channel", channel_key))
    return Result(Status.OK, rows=(video, channel), follow_ups=(follow_up,))


def read_channel(item: Document) -> Result:
    snippet, counts = object_at(item, "snippet"), object_at(item, "statistics")
    name = string_at(snippet, "customUrl")
    is_handle = name.startswith("@")  # Otherwise it is an old custom name, and the handle may be another's.
    channel = rows.account(
        "yt",
        key_of(item),
        handle=name[1:] if is_handle else None,
        name=snippet.get("title"),
        bio=snippet.get("description"),
        avatar_url=_thumbnail(snippet),
        created_at=snippet.get("publishedAt"),
        outbound_urls=urls_in_text(string_at(snippet, "description")),
        metrics={
            "followers": None if counts.get("hiddenSubscriberCount") else counts.get("subscriberCount"),
            "posts": counts.get("videoCount"),
            "views": counts.get("viewCount"),
        },
        data={"country": string_at(snippet, "country"), "custom_name": None if is_handle else name},
    )
    return Result(Status.OK, rows=(channel,))


def channel_url_in(page: str) -> str | None:
    """The canonical URL of the channel whose page this is."""
    link = markup.parse(page).tree.css_first("link[rel=canonical]")
    found = _CHANNEL_URL.fullmatch(link.attributes.get("href") or "") if link else None
    return to_canonical(found[0]) if found else None


def _thumbnail(snippet: Document) -> str | None:
    return next(filter(None, (string_at(snippet, "thumbnails", size, "url") for size in _LARGEST_FIRST)), None)
