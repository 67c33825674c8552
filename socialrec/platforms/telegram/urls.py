"""Telegram's URLs: public names and invites."""

import re

from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import target_link, unsupported, with_www
from socialrec.urls import Url
from socialrec.urls.paths import Shapes, any_of, tidy
from socialrec.urls.tracking import only_params, without_tracking
from socialrec.urls.url import compose

NAME = "tg"
HOME = "https://t.me"
_WEB_APP = "web.telegram.org"
_SUBDOMAINS = ".t.me"
HOSTS = with_www("t.me telegram.me telegram.dog") | {_SUBDOMAINS, _WEB_APP}

_RESERVED = any_of("""
    addemoji addlist addstickers addtheme auth boost call confirmphone contact giftcode invoice joinchat login
    proxy setlanguage share socks
""")
_NAME = rf"(?!{_RESERVED})([a-z]\w{{3,31}})"
_SHAPES = Shapes(
    ("tg_channel", rf"(?:/s)?/{_NAME}"),
    ("boost", rf"/boost/{_NAME}"),
    # `+` and digits alone is a phone number.
    ("tg_guard_group", r"/(?:\+(?!\d+(?![^/]))|joinchat/)([\w-]{1,64})"),
)
_BEFORE_NAME = re.compile(r"/(?:t\.me/)?(?:s/)?@?", re.IGNORECASE)
_POST = re.compile(r"(?:/s)?(?:/\d+)+")
_NOT_A_NAME = ("www.t.me", "http.t.me", "https.t.me")
_IN_WEB_APP = re.compile(r"@(\w+)", re.ASCII)
_APP_LINK = re.compile(r"(?:resolve/?\?(?:.*&)?domain=(\w+)|join/?\?(?:.*&)?invite=([\w-]+))", re.ASCII)
# What a bot is started with says which chat it guards or whose referral it is.
_BOT_PARAMS = ("start", "startapp", "startgroup")


def canonical(url: Url) -> str:
    if url.host == _WEB_APP:
        name = _IN_WEB_APP.fullmatch(url.fragment)
        return f"{HOME}/{name[1]}" if name else compose(f"https://{_WEB_APP}{url.path}", "", url.fragment)
    path = url.path
    if url.host.endswith(_SUBDOMAINS) and url.host not in _NOT_A_NAME:
        path = f"/{url.host.removesuffix(_SUBDOMAINS).removeprefix('www.')}{path}"
    path = tidy(path)
    if "@" in path or "." in path:
        path = _BEFORE_NAME.sub("/", path, count=1)
    kind, key = _SHAPES.find(path)
    if kind == "tg_guard_group":
        return f"{HOME}/joinchat/{key}" if key.isdigit() else f"{HOME}/+{key}"
    if kind != "tg_channel":
        return compose(HOME + path, without_tracking(url.query))
    mini_app = path[path.index(f"/{key}") + len(key) + 1 :]
    if mini_app and _POST.fullmatch(mini_app):
        mini_app = ""
    return compose(f"{HOME}/{key}{mini_app}", url.query and only_params(url.query, _BOT_PARAMS))


def from_app_link(rest: str) -> str | None:
    """For `tg://resolve?domain=NAME` and `tg://join?invite=HASH`."""
    found = _APP_LINK.match(rest)
    if found is None:
        return None
    return f"{HOME}/{found[1]}?{rest.partition('?')[2]}" if found[1] else f"{HOME}/joinchat/{found[2]}"


def classify(url: Url) -> Link:
    kind, key = _SHAPES.find(url.path)
    if not kind or url.host == _WEB_APP:
        return unsupported(url, NAME)
    if kind == "tg_guard_group":
        return Link(url.text, NAME, kind, key)
    return target_link(url, NAME, "tg_channel", key.lower())
