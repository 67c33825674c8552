"""X's URLs: tweets, profiles, communities, and the searches, intents and trends that need no request."""

import re
from urllib.parse import unquote

from socialrec.platforms import rows
from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import (
    NUMBER,
    fits_64_bits,
    plain_words,
    search_link,
    target_link,
    unsupported,
    with_www,
    without_trackers,
)
from socialrec.platforms.web import urls as web
from socialrec.urls import Url
from socialrec.urls.paths import Shapes, any_of, tidy
from socialrec.urls.url import parse
from socialrec.urls.wrappers import wrapped_url

NAME = "x"
HOME = "https://x.com"
_EMBED_HOSTS = frozenset(
    {f"{service}.{site}.com" for service in ("platform", "publish", "syndication") for site in ("twitter", "x")}
    | {"cdn.syndication.twimg.com"}
)
HOSTS = _EMBED_HOSTS | with_www("""
    x.com m.x.com mobile.x.com pro.x.com twitter.com m.twitter.com mobile.twitter.com pro.twitter.com
    fxtwitter.com d.fxtwitter.com vxtwitter.com d.vxtwitter.com fixupx.com d.fixupx.com fixvx.com twittpr.com
    nitter.net xcancel.com
""")

_RESERVED = any_of("""
    about account accounts articles bookmarks communities compose download explore followers following
    hashtag help home i intent jobs lists login logout mentions messages notifications oauth personalization
    premium privacy rules safety search search-advanced session sessions settings share signin signup status
    statuses tos welcome who_to_follow widgets
""")
_SHAPES = Shapes(
    ("x_tweet", rf"(?:/i/web|/[^/]+)?/status(?:es)?/{NUMBER}"),
    # Under a handle an article has its tweet's id. Under `/i/` it has one of its own.
    ("x_tweet", rf"/(?!i/)[^/]+/articles?/{NUMBER}"),
    ("x_profile", rf"/(?!{_RESERVED})(\w{{1,15}})(?!/{any_of('status statuses article')})"),
    ("x_community", rf"/i/communities/{NUMBER}"),
    ("x_trend", rf"/i/trending/{NUMBER}"),
    ("search", r"/(search)"),
    ("hashtag", r"/hashtag/([^/]+)"),
    ("intent", r"/(intent/(?:post|tweet)|compose/(?:post|tweet)|share)"),
    ("profile_intent", r"/intent/(user|follow)"),
    ("tweet_intent", r"/intent/(like|favorite|retweet|repost)"),
    ("wrapper", r"/(login|i/flow/\w+|i/redirect|account/access|safety/unsafe_link_warning)"),
)
_EMBED_SHAPES = Shapes(
    ("tweet", r"/(embed|tweet-result|tweet)"),
    ("timeline", r"/srv/timeline-profile/screen-name/(\w{1,15})"),
)
_NAMED_BY_PATH = frozenset({"x_tweet", "x_profile", "x_community", "x_trend", "hashtag"})
_TRACKING = frozenset({"s", "t", "src", "lang", "mx", "cxt", "vertical", "original_referer", "prefetchtimestamp"})
_BEFORE_HANDLE = re.compile(r"/(?:(?:www\.)?(?:x|twitter)\.com/)?@?", re.IGNORECASE)
_WORD = re.compile(r"@?\w+", re.ASCII)


def canonical(url: Url) -> str:
    if url.host in _EMBED_HOSTS:
        return web.canonical(url)  # Databases hold these as websites, and a stored URL must stay canonical.
    path = url.path
    if path == "/" and url.fragment.startswith("!/"):
        return HOME + url.fragment[1:]
    path = tidy(path)
    if "@" in path or "." in path:
        path = _BEFORE_HANDLE.sub("/", path, count=1)
    if not url.query:
        return HOME + path
    kind, _ = _SHAPES.find(path)
    if kind in _NAMED_BY_PATH:
        return HOME + path
    return _named_by_query(url, kind) or without_trackers(HOME, url, _TRACKING)


def _named_by_query(url: Url, kind: str) -> str | None:
    if kind == "wrapper":
        return wrapped_url(url, "redirect_after_login", "unsafe_link", "url")
    if kind == "profile_intent" and (handle := _WORD.fullmatch(url.param("screen_name") or "")):
        return f"{HOME}/{handle[0]}"
    if kind == "tweet_intent" and (tweet_id := _WORD.fullmatch(url.param("tweet_id") or "")):
        return f"{HOME}/i/status/{tweet_id[0]}"
    return None


def classify(url: Url) -> Link:
    kind, key = _SHAPES.find(_embedded_path(url) if url.host in _EMBED_HOSTS else url.path)
    match kind:
        case "x_tweet" | "x_community" if fits_64_bits(key):
            return target_link(url, NAME, kind, key)
        case "x_profile":
            return target_link(url, NAME, kind, key.lower())
        case "x_trend":
            return Link(url.text, NAME, kind, key, row=rows.content(NAME, f"trend:{key}", "trend", url=url.text))
        case "search":
            return search_link(url, NAME, "x_tweet_search", url.escaped_param("q"))
        case "hashtag":
            return search_link(url, NAME, "x_tweet_search", "#" + unquote(key))
        case "intent":
            return _intent(url)
    return unsupported(url, NAME)


def _embedded_path(url: Url) -> str:
    """The path on x.com of the tweet or profile that a widget shows."""
    kind, key = _EMBED_SHAPES.find(url.path)
    if kind == "timeline":
        return f"/{key}"
    if kind == "tweet":
        return f"/i/status/{url.escaped_param('id') or ''}"
    shown = parse(wrapped_url(url, "url", "query") or "")
    return tidy(shown.path) if shown and shown.host in HOSTS else "/"


def _intent(url: Url) -> Link:
    """A post that is filled in but not sent. Its row is known by all that the post would say."""
    text, shared = url.escaped_param("text"), url.escaped_param("url")
    key = plain_words(text) or plain_words(shared)
    if not key:
        return unsupported(url, NAME)
    whole = plain_words(f"{text or ''} {shared or ''}")
    row = rows.content(NAME, f"intent:{whole}", "intent", url=url.text, body=text, outbound_urls=[shared])
    return Link(url.text, NAME, "x_intent", key, row=row)
