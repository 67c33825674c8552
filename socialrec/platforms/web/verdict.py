"""Decides what a site's reply is: the page, a forward, a wall, a challenge, or a parked or suspended site.

Words alone decide nothing, since a coin can be named after any of them. They count only on a page that shows little
else, and has neither a token's address nor a link to a platform.
"""

import functools
import re
import tomllib
from enum import Enum, auto
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from socialrec.platforms import markup
from socialrec.platforms.links import classify_raw
from socialrec.platforms.web import marks
from socialrec.platforms.web.shown import Shown
from socialrec.platforms.web.urls import NAME
from socialrec.urls import resolve


class Is(Enum):
    PAGE = auto()
    FORWARD = auto()
    WALL = auto()
    CHALLENGE = auto()
    PARKED = auto()
    SUSPENDED = auto()


class Verdict(NamedTuple):
    kind: Is
    to: str | None = None
    """Where a forward leads, unless only running its script would tell."""


_NEXT_TO_NOTHING, _LITTLE, _SHORT = 200, 600, 1500
_SMALL_SCRIPT = 4096
_AT_ONCE, _SOON = 1, 10

_CHALLENGE_TITLE = re.compile(
    r"(?:just a moment|one moment,? please|attention required|pardon our interruption|client challenge|ddos-guard"
    r"|(?:\w+ )?security (?:check(?:point)?|verification)|(?:bot|human|browser) (?:check|verification)|robot challenge"
    r" screen|access (?:to this page has been )?denied|you have been blocked)\W*(?:\| cloudflare)?"
)
_CHALLENGE_WORDS = re.compile(
    r"(?:checking|verifying) (?:that )?(?:your (?:browser|connection)|if the site connection)"
    r"|(?:verify(?:ing)?|confirm|prove|mak(?:e|ing) sure) (?:that )?you(?: are|.re) (?:a |not a )?(?:human|robot|bot)"
    r"|(?:request|browser) is being (?:verified|checked)|enable (?:javascript|js) and (?:cookies|disable)"
    r"|complete the (?:security check|captcha)|unusual traffic|ddos protection by"
)
_SETS_COOKIE = re.compile(rb"document\.cookie\s{0,9}=")
_RELOADS = re.compile(rb"location(?:\.href)?\s{0,9}=[^=]|location\.(?:reload|replace|assign)\(")
_GOES_TO = re.compile(
    rb"""\blocation(?:(?:\.href)?\s{0,9}=|\.(?:replace|assign)\()\s{0,9}(["'`])([^"'`\s$]{1,2000})\1(?!\s{0,9}\+)"""
)
_ON_CONDITION = re.compile(rb"click|keydown|submit|touch|\bif\s{0,9}\(")
_FORWARD_WORDS = re.compile(r"(?:you are being )?(?:redirect(?:ing|ed)?|forwarding)\W*")
_FOR_SALE = re.compile(
    r"domain (?:name )?(?:(?:is|may be) (?:for sale|parked|available for)|(?:has|is) expired|parking|for sale)"
    r"|(?:buy|purchase|get|make an offer (?:on|for)) this domain|parked (?:domain|free)|recently been registered with"
)
_SITE_FOR_SALE = r"(?:^|\W)%s (?:is|may be) (?:available )?for sale"
_IS_SUSPENDED = re.compile(
    r"\b(?:account|website|site|hosting|deployment) (?:has (?:been )?|is |was )?(?:currently |temporarily )?"
    r"(?:suspended|expired|deactivated|paused|disabled)\b"
)
_WALL_STEP = re.compile(
    r"(?:log[-_]?in|sign[-_]?(?:in|on)|sso(?:-api)?|auth(?:wall|orize)?|oauth2?|(?:\w*[-_]?)consent|guce|password"
    r"|checkpoint|wp-login|servicelogin|myprivacy|privacy-?(?:gate|wall)|cookie-?wall)(?:\.\w{2,4})?"
)
_WALL_TITLE = re.compile(
    r"(?:^|[|:·–-] )(?:log ?in(?:to)?|sign ?in|password (?:protected|required)|protected (?:page|site)|authentication"
    r" required|before you continue|your privacy choices|we value your privacy|cookie consent)\b"
)


@functools.cache
def _vendors() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__package__).joinpath("vendors.toml").read_text(encoding="utf-8"))


def judge(shown: Shown) -> Verdict:
    page, vendors = shown.page, _vendors()
    was_sent_on = page.final_url != page.url
    if was_sent_on and not _is_within(page.final_url, page.site) and _is_for_sale_there(shown):
        return Verdict(Is.PARKED)
    if was_sent_on and is_wall_url(page.final_url) and not is_wall_url(page.url):
        is_own_page = _is_within(page.final_url, page.site) and not _is_thin(shown, _SHORT)
        if not is_own_page or _names(page.final_url, page.site):
            return Verdict(Is.WALL)
    if page.header_names.intersection(vendors["challenge"]["headers"]) and (page.status != 200 or _is_thin(shown)):
        return Verdict(Is.CHALLENGE)
    if "for sale" in (heading := shown.heading.lower()) and re.search(_SITE_FOR_SALE % re.escape(page.site), heading):
        return Verdict(Is.PARKED)
    if len(shown.text) < _SHORT and (kind := _of_short_page(shown)):
        return Verdict(kind)
    return _forward(shown) or Verdict(Is.PAGE)


def is_detour(url: str, site: str) -> bool:
    """Whether a redirect that leaves the site may be a wall, a marketplace or a way back, which only going tells."""
    return is_wall_url(url) or _is_marketplace(url) or _names(url, site)


def is_wall_url(url: str) -> bool:
    parts = urlsplit(url.lower())
    steps = [*(parts.hostname or "").split(".")[:-2], *parts.path.split("/")[:5]]
    return any(_WALL_STEP.fullmatch(step) for step in steps if len(step) < 40)


def _is_within(url: str, site: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith(f".{site}")


def _is_marketplace(url: str) -> bool:
    return any(_is_within(url, host) for host in _vendors()["parked"]["hosts"])


def _names(url: str, site: str) -> bool:
    parts = urlsplit(url)
    return site in unquote(f"{parts.path}?{parts.query}").lower()


def _is_for_sale_there(shown: Shown) -> bool:
    words = f"{shown.heading} {shown.text}".lower()
    is_offered = _FOR_SALE.search(words) or "for sale" in shown.heading.lower()
    return _is_marketplace(shown.page.final_url) or bool(is_offered and not marks.addresses(shown.visible))


def _is_thin(shown: Shown, most: int = _LITTLE) -> bool:
    if len(shown.text) >= most or marks.addresses(shown.visible):
        return False
    return not any((link := classify_raw(url)) and link.platform != NAME for url in shown.outbound)


def _of_short_page(shown: Shown) -> Is | None:
    page, vendors = shown.page, _vendors()
    heading, source = shown.heading.lower(), (shown.visible + shown.scripts).lower()
    words = f"{heading} {shown.text.lower()}"

    def has(vendor_marks: list[str]) -> bool:
        return any(mark.encode() in source for mark in vendor_marks)

    if has(vendors["parked"]["marks"]) and not marks.addresses(shown.visible):
        return Is.PARKED
    if urlsplit(page.final_url).path in vendors["suspended"]["paths"]:
        return Is.SUSPENDED
    if not _is_thin(shown, _SHORT):
        return None
    is_little, is_blank = len(shown.text) < _LITTLE or page.status != 200, not (heading or shown.text)
    if _CHALLENGE_TITLE.fullmatch(heading) or (
        is_little and (_CHALLENGE_WORDS.search(words) or has(vendors["challenge"]["marks"]))
    ):
        return Is.CHALLENGE
    if is_blank and (
        has(vendors["challenge"]["shared_marks"]) or (_SETS_COOKIE.search(source) and _RELOADS.search(source))
    ):
        return Is.CHALLENGE
    if _FOR_SALE.search(words):
        return Is.PARKED
    if is_little and _IS_SUSPENDED.search(f"{heading} | {shown.text_of('h1', _LITTLE).lower() or words}"):
        return Is.SUSPENDED
    if is_wall_url(page.url) or not shown.tree.css_first("form, input"):
        return None
    asks_password = shown.tree.css_first('input[type="password" i]') is not None
    is_only_that = page.final_url != page.url or len(shown.text) < _NEXT_TO_NOTHING
    return Is.WALL if _WALL_TITLE.search(heading) or (asks_password and is_only_that) else None


def _forward(shown: Shown) -> Verdict | None:
    page = shown.page
    if page.status // 100 != 2:
        return None
    refresh, shows_nothing = shown.meta.get("refresh", ""), len(shown.text) < _NEXT_TO_NOTHING
    place = None
    if (delay := markup.refresh_delay(refresh)) <= _AT_ONCE or (delay <= _SOON and shows_nothing):
        place = markup.refresh_target(refresh)
    if not place and shows_nothing:
        place = _framed(shown) or _scripted(shown)
    if place and (to := resolve(page.final_url, place)) and to.partition("#")[0] != page.final_url.partition("#")[0]:
        return Verdict(Is.FORWARD, to)
    is_stub = shows_nothing and shown.scripts and _FORWARD_WORDS.fullmatch((shown.heading or shown.text).lower())
    return Verdict(Is.FORWARD) if is_stub else None


def _framed(shown: Shown) -> str | None:
    """A registrar's masked forwarding."""
    places = [place for frame in shown.tree.css("frameset frame[src]") if (place := frame.attrs.sget("src"))]
    return places[0] if len(places) == 1 else None


def _scripted(shown: Shown) -> str | None:
    """Only a script that goes to one fixed place, and waits for nothing."""
    scripts = shown.scripts
    if (
        len(scripts) > _SMALL_SCRIPT
        or _ON_CONDITION.search(scripts)
        or shown.tree.css_first("button, input, [onclick]")
    ):
        return None
    places = {found[2] for found in _GOES_TO.finditer(scripts)}
    return places.pop().decode(errors="replace").replace("\\/", "/") if len(places) == 1 else None
