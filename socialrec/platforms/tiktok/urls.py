"""TikTok's URLs: videos, profiles, short links and searches."""

from urllib.parse import unquote

from socialrec.model import Target
from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import (
    NUMBER,
    by_shape,
    fits_64_bits,
    search_link,
    target_link,
    unsupported,
    with_www,
)
from socialrec.platforms.web import urls as web
from socialrec.urls import Url
from socialrec.urls.paths import Shapes, any_of, tidy
from socialrec.urls.tracking import only_params
from socialrec.urls.url import compose

NAME = "tt"
_HOME = "https://www.tiktok.com"
_SHORT_HOSTS = frozenset({"vm.tiktok.com", "vt.tiktok.com"})
_APP_HOSTS = with_www("tiktokv.com m.tiktokv.com tiktokv.eu tiktokv.us")
HOSTS = (
    _SHORT_HOSTS | _APP_HOSTS | with_www("tiktok.com m.tiktok.com t.tiktok.com us.tiktok.com vxtiktok.com tnktok.com")
)

_CODE = r"([a-z0-9]{1,32})"
_SHAPES = Shapes(
    (
        "tiktok_video",
        rf"/(?:@[^/]*/(?:video|photo)|v|video|share/video|embed(?:/v\d)?|player/v\d)/{NUMBER}(?:\.html)?",
    ),
    ("tiktok_profile", rf"(?:/embed)?/@([\w.]{{0,31}}\w)(?!/{any_of('video photo')})"),
    ("tiktok_shortlink", rf"/t/{_CODE}"),
    ("search", r"/(search)"),
    ("tag", r"/tag/([^/]+)"),
    ("discover", r"/discover/([^/]+)"),
    ("wrapper", r"/(login|signup|link)"),
)
_SHORT_SHAPES = Shapes(("tiktok_shortlink", rf"/{_CODE}$"))
_TRACKING = frozenset({"_r", "_t", "_d", "t", "lang", "is_from_webapp", "is_copy_url", "sender_device", "web_id"})


def canonical(url: Url) -> str:
    if url.host in _APP_HOSTS:
        return web.canonical(url)  # Databases hold these as websites, and a stored URL must stay canonical.
    path = tidy(url.path)
    if url.host in _SHORT_HOSTS:
        return f"https://{url.host}{path}"
    if url.query and _SHAPES.find(path)[0] == "search":
        return compose(_HOME + path, only_params(url.query, ("q",)))
    return by_shape(_HOME, path, url, _SHAPES, wraps=("redirect_url", "target"), tracking=_TRACKING)


def classify(url: Url) -> Link:
    kind, key = (_SHORT_SHAPES if url.host in _SHORT_HOSTS else _SHAPES).find(url.path)
    match kind:
        case "tiktok_video" if fits_64_bits(key):
            return target_link(url, NAME, kind, key)
        case "tiktok_profile":
            return target_link(url, NAME, kind, key.lower())
        case "tiktok_shortlink":
            return Link(url.text, NAME, kind, None, Target(kind, key, url.text + "/"))
        case "search":
            return search_link(url, NAME, "tiktok_search", url.param("q"))
        case "tag":
            return search_link(url, NAME, "tiktok_search", "#" + unquote(key))
        case "discover":
            return search_link(url, NAME, "tiktok_search", unquote(key).replace("-", " "))
    return unsupported(url, NAME)
