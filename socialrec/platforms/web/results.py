"""The result that a site's last response comes to."""

from socialrec.model import Result, Status
from socialrec.platforms.links import classify_raw
from socialrec.platforms.web.page import parked_elsewhere, read_page
from socialrec.platforms.web.shown import Fetched, Shown
from socialrec.platforms.web.sites import is_on_site, page_at
from socialrec.platforms.web.verdict import Is, is_wall_url, judge

_NOT_THE_PAGE = {
    Is.WALL: Result(Status.BLOCKED, "wall"),
    Is.CHALLENGE: Result(Status.BLOCKED, "challenge"),
    Is.SUSPENDED: Result(Status.SUSPENDED, "hosting"),
    Is.FORWARD: Result(Status.BLOCKED, "script_redirect"),
}


def of_location(location: str) -> Result:
    return _NOT_THE_PAGE[Is.WALL] if is_wall_url(location) and not _is_target(location) else redirect(location)


def of_page(page: Fetched) -> Result | str:
    """Or the URL that it forwards to."""
    shown = Shown(page)
    kind, to = judge(shown)
    is_on_detour = not ((final := page_at(page.final_url, "")) and is_on_site(final, page.site))
    if kind is Is.PARKED:
        return parked_elsewhere(page) if is_on_detour else read_page(shown, "parked")
    if is_on_detour and kind is not Is.WALL:
        return redirect(page.final_url)
    if kind is not Is.PAGE:
        return to or _NOT_THE_PAGE[kind]
    return read_page(shown) if page.status // 100 == 2 else failure(page.status)


def _is_target(url: str) -> bool:
    """A platform's login page may name what it stands before, and an account may be called `login`."""
    link = classify_raw(url)
    return bool(link and link.target and link.target.kind != "page")


def redirect(url: str) -> Result:
    link = classify_raw(url)
    return Result(Status.OK, redirect=link.url) if link else Result(Status.BLOCKED, "bad_redirect")


def failure(code: int) -> Result:
    is_passing = code in (408, 425, 429) or code // 100 in (3, 5)
    status = Status.NOT_FOUND if code in (404, 410) else Status.ERROR if is_passing else Status.BLOCKED
    return Result(status, f"http_{code}")
