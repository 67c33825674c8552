"""The YouTube Data API, oEmbed, and the channel pages that resolve a custom name."""

import re
from functools import partial
from html import escape
from typing import Any
from urllib.parse import unquote

from socialrec.sandbox.facts import YouTubeChannel, YouTubeVideo
from socialrec.sandbox.invent import DAY, Dice, iso
from socialrec.sandbox.provider import Errand, Provider, phrase
from socialrec.sandbox.wire import JSON, BadRequest, Reply, Request, json_reply, text_reply
from socialrec.sandbox.world import Profile

Json = dict[str, Any]

_API_HOSTS = ("www.googleapis.com", "youtube.googleapis.com")
_FILTERS = {"id": "youtube_channel", "forHandle": "youtube_handle", "forUsername": "youtube_user"}
_VIDEO_IN_URL = re.compile(r"(?:v=|youtu\.be/|/shorts/)([\w-]{11})")
_QUOTA_MESSAGE = 'You have exceeded your <a href="/youtube/v3/getting-started#quota">quota</a>.'
_ERRORS = {
    400: ("usageLimits", "keyInvalid", "Bad Request"),
    403: ("youtube.quota", "quotaExceeded", _QUOTA_MESSAGE),
    429: ("usageLimits", "rateLimitExceeded", "Rate Limit Exceeded"),
}


class YouTube(Provider):
    name = "youtube"
    hosts = (*_API_HOSTS, "www.youtube.com", "youtube.com")

    def read(self, request: Request) -> Errand:
        if request.host not in _API_HOSTS:
            return self._read_site(request)
        if request.path == "/youtube/v3/videos":
            ids = request.listed("id")
            return Errand(partial(self._videos, request, ids), "youtube_video", ids, ("id",))
        if request.path != "/youtube/v3/channels":
            return self.unknown_path(request)
        match [name for name in _FILTERS if name in request.query]:
            case ["id" as name]:
                ids = request.listed(name)
            case [name]:
                ids = [request.query[name].removeprefix("@").lower()]
            case _:
                raise BadRequest("Give exactly one of id, forHandle and forUsername.")
        return Errand(partial(self._channels, request, ids, name == "id"), _FILTERS[name], ids, ("id",))

    def _read_site(self, request: Request) -> Errand:
        match unquote(request.path).strip("/").split("/"):
            case ["oembed"] if video := _VIDEO_IN_URL.search(request.required("url")):
                return Errand(partial(self._oembed, video[1]), "youtube_video", [video[1]], ("title",))
            case ["c" | "user", name, *_] | [name] if name not in ("", "oembed"):
                name = name.removeprefix("@").lower()
                return Errand(partial(self._page, request, name), "youtube_custom", [name], ("canonical",))
        return self.unknown_path(request)

    def key(self, request: Request) -> str | None:
        return request.headers.get("x-goog-api-key") or request.query.get("key")

    def deny(self, request: Request) -> Reply | None:
        if request.host in _API_HOSTS and not self.key(request):
            return _api_error(403, "global", "forbidden", "The request is missing a valid API key.")
        return None

    def throttle(self, request: Request) -> Reply | None:
        spent = request.host in _API_HOSTS and not self.quota("day", 10_000, DAY).admits(request.at)
        return self.error(request, 403) if spent else None

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        if request.host not in _API_HOSTS:
            return super().error(request, status)
        if detail:
            return _api_error(status, "youtube.parameter", "invalidFilters", detail)
        return _api_error(status, *_ERRORS.get(status, ("global", "backendError", phrase(status))))

    def _find_video(self, video_id: str) -> YouTubeVideo:
        return self.world.find(YouTubeVideo, video_id, _varied_video)

    def _find_channel(self, handle: str) -> tuple[YouTubeChannel, Profile]:
        channel = self.world.find(YouTubeChannel, handle.lower(), _varied_channel)
        return channel, self.world.profile(channel, lambda dice: f"UC{dice.code(21)}A")

    def _videos(self, request: Request, ids: list[str]) -> Reply:
        found = map(self._find_video, reversed(dict.fromkeys(ids)))
        return _listing(request, "video", ids, [self._video(video) for video in found if video.state == "alive"])

    def _channels(self, request: Request, keys: list[str], by_id: bool) -> Reply:
        shown = [key for key in keys if not self.world.hides(key)]
        handles = [self.world.handle_of(YouTubeChannel, key) for key in shown] if by_id else shown
        found = map(self._find_channel, reversed(dict.fromkeys(handles)))
        items = [_channel(channel, profile) for channel, profile in found if channel.state == "alive"]
        return _listing(request, "channel", keys, items[: int(request.number("maxResults", 5))])

    def _video(self, video: YouTubeVideo) -> Json:
        story = self.world.story(video)
        _, channel = self._find_channel(story.author)
        counts = {"viewCount": story.views, "likeCount": story.likes, "commentCount": story.replies}
        return {
            "id": video.id,
            "snippet": {
                "publishedAt": iso(story.created),
                "channelId": channel.id,
                "title": story.title,
                "description": story.text,
                "thumbnails": _thumbnails(f"https://i.ytimg.com/vi/{video.id}"),
                "channelTitle": channel.name,
                "categoryId": "24",
                "liveBroadcastContent": "none",
            },
            "contentDetails": {"duration": f"PT{1 + story.created % 20}M{story.created % 59 + 1}S"},
            "statistics": {name: str(n) for name, n in counts.items() if n >= 0} | {"favoriteCount": "0"},
        }

    def _oembed(self, video_id: str) -> Reply:
        video = self._find_video(video_id)
        if video.state != "alive":
            status = 403 if video.state == "private" else 404
            return text_reply(phrase(status), status, JSON)
        story = self.world.story(video)
        _, channel = self._find_channel(story.author)
        return json_reply(
            {
                "title": story.title,
                "author_name": channel.name,
                "author_url": f"https://www.youtube.com/@{channel.handle}",
                "type": "video",
                "version": "1.0",
                "provider_name": "YouTube",
                "provider_url": "https://www.youtube.com/",
                "thumbnail_url": f"https://i.ytimg.com/vi/{video_id}/hqdefault.jpg",
            }
        )

    def _page(self, request: Request, name: str) -> Reply:
        channel, profile = self._find_channel(name)
        if channel.state != "alive":
            return self.error(request, 404)
        return text_reply(f"""<!DOCTYPE html><html>
<head><title>{escape(profile.name)} - YouTube</title></head>
<body><link rel="canonical" href="https://www.youtube.com/channel/{escape(profile.id)}"></body></html>""")


def _varied_video(video_id: str, dice: Dice) -> YouTubeVideo:
    return YouTubeVideo(video_id, likes=-1 if dice.percent(5) else None)


def _varied_channel(handle: str, dice: Dice) -> YouTubeChannel:
    return YouTubeChannel(handle, hidden_subscribers=dice.percent(5))


def _api_error(status: int, domain: str, reason: str, message: str) -> Reply:
    errors = [{"domain": domain, "reason": reason, "message": message}]
    return json_reply({"error": {"code": status, "message": message, "errors": errors}}, status)


def _listing(request: Request, kind: str, ids: list[str], items: list[Json]) -> Reply:
    if len(ids) > 50:
        raise BadRequest("The request names more than 50 ids.")
    parts = {"id", *request.listed("part")}
    body: Json = {
        "kind": f"youtube#{kind}ListResponse",
        "etag": "sandbox",
        "pageInfo": {"totalResults": len(items), "resultsPerPage": len(items)},
    }
    if items or kind == "video":
        body["items"] = [
            {"kind": f"youtube#{kind}", **{part: value for part, value in item.items() if part in parts}}
            for item in items
        ]
    return json_reply(body)


def _thumbnails(base: str) -> Json:
    sizes = (("default", "", 120, 90), ("medium", "mq", 320, 180), ("high", "hq", 480, 360))
    return {name: {"url": f"{base}/{mark}default.jpg", "width": w, "height": h} for name, mark, w, h in sizes}


def _channel(channel: YouTubeChannel, profile: Profile) -> Json:
    digits = str(profile.followers)
    return {
        "id": profile.id,
        "snippet": {
            "title": profile.name,
            "description": f"{profile.bio}\n{profile.link}".strip(),
            "customUrl": f"@{channel.key}",
            "publishedAt": iso(profile.created),
            "thumbnails": _thumbnails(f"https://yt3.ggpht.com/ytc/{profile.id}"),
        },
        "statistics": {
            "viewCount": str(profile.followers * 90),
            "subscriberCount": "0" if channel.hidden_subscribers else digits[:3].ljust(len(digits), "0"),
            "hiddenSubscriberCount": channel.hidden_subscribers,
            "videoCount": str(profile.posts),
        },
    }
