"""YouTube's URLs: videos, and the four ways to name a channel."""

import re
from urllib.parse import unquote

from socialrec.model import Target
from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import target_link, unsupported, with_www, without_trackers
from socialrec.urls import Url
from socialrec.urls.paths import Shapes, any_of, tidy
from socialrec.urls.tracking import only_params
from socialrec.urls.url import compose
from socialrec.urls.wrappers import wrapped_url

NAME = "yt"
_HOME = "https://www.youtube.com"
_SHORT_HOSTS = with_www("youtu.be")
_CONSENT_HOST = "consent.youtube.com"
HOSTS = (
    with_www("youtube.com m.youtube.com music.youtube.com gaming.youtube.com youtube-nocookie.com")
    | _SHORT_HOSTS
    | {_CONSENT_HOST}
)

_RESERVED = any_of("""
    about account ads attribution_link browse c channel channels clip create creators dashboard e embed feed
    gaming hashtag howyoutubeworks kids live live_chat logout movies music new news oembed paid_memberships
    playables playlist podcasts post premium redirect reporthistory results search shorts signin source
    subscription_center supported_browsers t trending tv upload user v view_play_list watch watch_popup
    watch_videos yt
""")
_VIDEO_ID = r"[\w-]{11}"
_SHAPES = Shapes(
    ("youtube_video", rf"/(?:shorts|live|embed|v|e|watch)/(?!videoseries|live_stream)({_VIDEO_ID})"),
    ("watch", r"/(watch|watch_popup)"),
    ("youtube_channel", r"/channel/((?-i:UC)[\w-]{22})"),
    ("youtube_handle", r"/@([^/]+)"),
    ("youtube_user", r"/user/([^/]+)"),
    ("youtube_custom", r"/c/([^/]+)"),
    ("wrapper", r"/(redirect|attribution_link|signin|supported_browsers)"),
    ("youtube_custom", rf"/(?!{_RESERVED})([\w%-]+)"),
)
_VIDEO_PARAM = re.compile(rf"(?:^|&)v=({_VIDEO_ID})(?![\w-])", re.ASCII)
# Only `classify` knows these spellings: databases hold them as they are, and a stored URL must stay canonical.
_ODD_VIDEO_PARAM = re.compile(rf"(?:^|&)(?:amp(?:;|%3[Bb]))*vi?=({_VIDEO_ID})(?![\w-])", re.ASCII)
_SHORT_PATH = re.compile(rf"/({_VIDEO_ID})(?![\w-])", re.ASCII)
# Names may be in any script. What is refused is ASCII punctuation, white space and undecodable bytes.
_CHANNEL_NAME = re.compile(r"(?:[\w.·-]|[^\0-\xbf\s\ufffd]){1,100}")
_TRACKING = frozenset({"si", "feature", "pp", "app", "ab_channel", "cbrd", "ucbcb"})


def canonical(url: Url) -> str:
    if url.host == _CONSENT_HOST:
        return wrapped_url(url, "continue") or _HOME + "/"
    path = tidy(url.path)
    if url.host in _SHORT_HOSTS and (video := _SHORT_PATH.match(path)):
        return _watch(video[1], url)
    if url.host in _SHORT_HOSTS and path != "/watch":
        return f"https://youtu.be{path}"
    if not url.query:
        return _HOME + path
    kind, _ = _SHAPES.find(path)
    if kind == "watch" and (video := _VIDEO_PARAM.search(url.query)):
        return _watch(video[1], url)
    if kind == "youtube_video":
        return compose(_HOME + path, only_params(url.query, ("t",)))
    if kind == "wrapper" and (wrapped := wrapped_url(url, "q", "u", "next", "next_url")):
        return wrapped
    return _HOME + path if kind.startswith("youtube_") else without_trackers(_HOME, url, _TRACKING)


def _watch(video_id: str, url: Url) -> str:
    """The start time stays: it is often the very moment that a token is about."""
    start = only_params(url.query, ("t",)) if "t=" in url.query else ""
    return f"{_HOME}/watch?v={video_id}&{start}" if start else f"{_HOME}/watch?v={video_id}"


def classify(url: Url) -> Link:
    if url.host in _SHORT_HOSTS:
        return unsupported(url, NAME)
    kind, key = _SHAPES.find(url.path)
    match kind:
        case "watch" if video := _ODD_VIDEO_PARAM.search(url.query):
            return target_link(url, NAME, "youtube_video", video[1])
        case "youtube_video" | "youtube_channel":
            return target_link(url, NAME, kind, key)
        case "youtube_handle" | "youtube_user" | "youtube_custom" if name := _channel_name(key):
            page = _custom_page(url, key) if kind == "youtube_custom" else None
            return Link(url.text, NAME, "youtube_channel", name, Target(kind, name, page))
    return unsupported(url, NAME)


def _channel_name(segment: str) -> str | None:
    name = unquote(segment).lower()
    return name if _CHANNEL_NAME.fullmatch(name) and name.isprintable() else None


def _custom_page(url: Url, name: str) -> str:
    """The channel's own page, without a tab such as `/videos`."""
    return f"{_HOME}/c/{name}" if url.path.lower().startswith("/c/") else f"{_HOME}/{name}"
