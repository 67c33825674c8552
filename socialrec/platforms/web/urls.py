"""The URLs that no other platform owns. Little is cut, since merging two pages cannot be undone."""

import re

from socialrec.model import Target
from socialrec.platforms.contract import Link
from socialrec.platforms.url_rules import with_www
from socialrec.urls import Url
from socialrec.urls.tracking import without_anchor, without_tracking
from socialrec.urls.typed import without_punctuation
from socialrec.urls.url import compose
from socialrec.urls.wrappers import wrapped_url

NAME = "web"

SHORTENERS = with_www("""
    a.co adf.ly aka.ms amzn.to apple.co bit.do bit.ly bitly.com bl.ink buff.ly clck.ru cutt.ly dlvr.it
    dub.sh fb.me g.co goo.gl goo.su ift.tt is.gd j.mp lnkd.in maps.app.goo.gl nyti.ms ow.ly pin.it qrco.de
    rb.gy rebrand.ly reut.rs s.id search.app share.google short.gy shorturl.at surl.li t.co t.ly tiny.cc
    tiny.one tinyurl.com trib.al u.to v.gd
""")

_AMP = frozenset({"amp"})  # X adds it to t.co links.

_GOOGLE = r"google\.(?:com?\.)?[a-z]{2,3}"
# Host and path, and the parameters that may hold the real link.
_WRAPPERS = {
    rf"(?:www\.)?{_GOOGLE}/url": ("url", "q"),
    rf"(?:accounts|consent)\.{_GOOGLE}/.*|www\.{_GOOGLE}/sorry/index": ("continue",),
    r"(?:\w+\.)?(?:facebook|messenger)\.com/(?:l\.php|flx/warn/?)|l\.threads\.(?:com|net)/": ("u",),
    r"(?:\w+\.)?facebook\.com/login(?:\.php|/)?": ("next",),
    r"(?:\w+\.)?linkedin\.com/(?:authwall|redir/redirect|safety/go)/?": ("sessionRedirect", "url"),
    r"[\w.]+\.safelinks\.protection\.outlook\.com/|slack-redir\.net/link": ("url",),
    r"steamcommunity\.com/linkfilter/?": ("url", "u"),
    r"(?:www\.)?bitly\.com/a/(?:warning|blocked)": ("url",),
    r"duckduckgo\.com/l/": ("uddg",),
    r"(?:\w+\.)?vk\.com/away\.php": ("to",),
    r"t\.umblr\.com/redirect": ("z",),
}
_WRAPPER = re.compile("|".join(f"({pattern})" for pattern in _WRAPPERS))
_WRAPPER_PARAMS = list(_WRAPPERS.values())


def canonical(url: Url) -> str:
    wrapper = _WRAPPER.fullmatch(url.host + url.path) if url.query else None
    if wrapper and wrapper.lastindex and (wrapped := wrapped_url(url, *_WRAPPER_PARAMS[wrapper.lastindex - 1])):
        return wrapped
    if url.host in SHORTENERS:
        return compose(url.origin + without_punctuation(url.path), without_tracking(url.query, _AMP))
    if not url.query and not url.fragment:
        # A final full stop or bracket can belong to a page's name. A final comma hardly does.
        return without_punctuation(url.text, ",")
    return compose(url.origin + url.path, without_tracking(url.query), without_anchor(url.fragment))


def page_key(url: Url) -> str:
    """The URL without its scheme, `www.` and trailing slash."""
    site = url.origin.partition("://")[2]
    if site.count(".") > 1:
        site = site.removeprefix("www.")
    return compose(site + url.path.removesuffix("/"), url.query, url.fragment)


def classify(url: Url) -> Link:
    if url.host in SHORTENERS and url.path != "/":
        return Link(url.text, NAME, "shortlink", None, Target("shortlink", page_key(url), url.text))
    return Link(url.text, NAME, "website", None, Target("page", page_key(url), url.text))
