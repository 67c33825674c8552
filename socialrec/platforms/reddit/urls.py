"""Reddit's URLs: posts, users, subreddits and share links."""

from socialrec.model import Target
from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import by_shape, target_link, unsupported, with_www
from socialrec.urls import Url
from socialrec.urls.paths import Shapes, any_of, tidy
from socialrec.urls.wrappers import wrapped_url

NAME = "rd"
_HOME = "https://www.reddit.com"
_REDIRECTOR = "out.reddit.com"
_SHORT_HOSTS = with_www("redd.it")
_VIEWS = "amp de embed en es fr i it m new nl np old pay pl pt ru sh ssl us"
HOSTS = (
    with_www("reddit.com rxddit.com vxreddit.com")
    | {f"{view}.reddit.com" for view in _VIEWS.split()}
    | _SHORT_HOSTS
    | {_REDIRECTOR}
)

_PLACE = r"/(?:r|u|user)/[\w.-]+"
_FEEDS = any_of("all popular random friends mod")
_SHAPES = Shapes(
    (
        "reddit_post",
        rf"(?:{_PLACE})?/(?:comments|gallery|duplicates|tb)/0*([a-z1-9][a-z0-9]{{0,11}})(?:\.json)?",
    ),
    ("reddit_share", rf"{_PLACE}/s/([a-z0-9]{{1,32}})"),
    ("reddit_user", r"/(?:u|user)/(?!me(?![^/]))([\w-]{2,20})(?!/(?:s|comments)/)"),
    ("reddit_user", r"/r/u_([\w-]{2,20})(?!/(?:s|comments)/)"),
    ("reddit_subreddit", rf"/r/(?!{_FEEDS})([a-z0-9]\w{{1,20}}|reddit\.com)(?!/(?:s|comments)/)"),
    ("wrapper", r"/(login|register|account/login|over18)"),
)
_TRACKING = frozenset({"js_challenge", "token", "solution", "captcha", "rdt", "share_id", "ref", "ref_source"})


def canonical(url: Url) -> str:
    if url.host == _REDIRECTOR:
        return wrapped_url(url, "url") or f"https://{_REDIRECTOR}/"
    path = tidy(url.path)
    if url.host in _SHORT_HOSTS and path != "/":
        return f"{_HOME}/comments{path}"
    if path.startswith("/u/"):
        path = "/user/" + path.removeprefix("/u/")
    return by_shape(_HOME, path, url, _SHAPES, wraps=("dest",), tracking=_TRACKING)


def classify(url: Url) -> Link:
    kind, key = _SHAPES.find(url.path)
    match kind:
        case "reddit_post" if url.segments[0].lower() == "r" and "." not in url.segments[1]:
            # The scraper is known to take this form, and not known to take one without the subreddit.
            where = f"{_HOME}/r/{url.segments[1]}/comments/{key.lower()}/"
            return Link(url.text, NAME, kind, key.lower(), Target(kind, key.lower(), where))
        case "reddit_post" | "reddit_user" | "reddit_subreddit":
            return target_link(url, NAME, kind, key.lower())
        case "reddit_share":
            return Link(url.text, NAME, kind, None, Target(kind, key, url.text))
    return unsupported(url, NAME)
