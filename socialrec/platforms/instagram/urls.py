"""Instagram's URLs: posts, profiles, stories and share links."""

from socialrec.model import Target
from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import by_shape, target_link, unsupported, with_www
from socialrec.urls import Url
from socialrec.urls.paths import Shapes, any_of, tidy
from socialrec.urls.wrappers import wrapped_url

NAME = "ig"
_HOME = "https://www.instagram.com"
_REDIRECTOR = "l.instagram.com"
HOSTS = with_www("instagram.com m.instagram.com instagr.am ddinstagram.com kkinstagram.com") | {_REDIRECTOR}

_RESERVED = any_of("""
    _n _u about accounts api ar challenge channel consent create developer direct directory download emails
    explore graphql help highlights invites legal lite locations login nametag oauth p popular press privacy
    qr reel reels s session share static stories terms threads tv web your_activity
""")
_HANDLE = rf"(?!{_RESERVED})(\w(?:[\w.]{{0,28}}\w)?)"
_SHAPES = Shapes(
    # A share code looks like a shortcode but is not one, and `share` looks like a handle.
    ("instagram_share", r"/share(?:/(?:p|reels?))?/(?!(?:p|reels?)$)([\w-]{1,64})"),
    ("instagram_post", r"(?:/[^/]+)??/(?:p|tv|reels?(?:/videos)?)/(?!audio(?![^/]))([\w-]{1,64})"),
    ("instagram_story", rf"/stories/{_HANDLE}"),
    ("instagram_profile", rf"(?:/_u)?/{_HANDLE}(?!/(?:p|reel|tv)/)"),
    ("wrapper", r"/(accounts|challenge)"),
)
_TRACKING = frozenset({"hl", "ig_rid", "ig_mid"})


def canonical(url: Url) -> str:
    if url.host == _REDIRECTOR:
        return wrapped_url(url, "u") or f"https://{_REDIRECTOR}/"
    path = tidy(url.path)
    if path.startswith("/@"):
        path = "/" + path.lstrip("/@")
    return by_shape(_HOME, path, url, _SHAPES, wraps=("next",), tracking=_TRACKING)


def classify(url: Url) -> Link:
    kind, key = _SHAPES.find(url.path)
    match kind:
        case "instagram_post":
            return target_link(url, NAME, kind, key)
        case "instagram_profile" | "instagram_story":
            handle = key.lower()
            return Link(url.text, NAME, kind, handle, Target("instagram_profile", handle))
        case "instagram_share":
            return Link(url.text, NAME, kind, None, Target(kind, key, url.text + "/"))
    return unsupported(url, NAME)
