"""Requests to strangers' sites. Whatever a site does is that site's state, and never pauses the others."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import attrs

from socialrec.model import Result, Status, Target
from socialrec.net import ForbiddenAnswer, NoSuchHost, Refused, Response, TooManyRedirects
from socialrec.platforms.contract import Call, Doubt
from socialrec.platforms.links import classify_raw
from socialrec.platforms.markup import Readers
from socialrec.platforms.replies import url_of
from socialrec.platforms.web import feed
from socialrec.platforms.web.hosts import UNREAD, kind_of
from socialrec.platforms.web.page import parked_elsewhere, read_page
from socialrec.platforms.web.shown import Fetched, Shown
from socialrec.platforms.web.sites import host_of, is_on_site, page_at, site_of
from socialrec.platforms.web.verdict import Is, is_detour, is_wall_url, judge

MAX_PAGE_BYTES = 2 * 1024 * 1024
MAX_FILE_BYTES = 128 * 1024
"""For a URL that looks like a file. It may still be a page about one, as on a wiki."""

_FILE = re.compile(r"\.(?:avif|gif|jpe?g|png|webp|mov|mp[34]|webm|pdf|apk|dmg|exe|gz|zip)(?:[?#]|$)", re.IGNORECASE)
_PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en,*;q=0.5"}
_MOST_FORWARDS = 3
_NOT_THE_PAGE = {
    Is.WALL: Result(Status.BLOCKED, "wall"),
    Is.CHALLENGE: Result(Status.BLOCKED, "challenge"),
    Is.SUSPENDED: Result(Status.SUSPENDED, "hosting"),
    Is.FORWARD: Result(Status.BLOCKED, "script_redirect"),
}


@attrs.frozen
class Visitor:
    _readers: Readers = attrs.field(init=False, factory=Readers)

    async def page(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        [target] = targets
        url, site = url_of(target), site_of(target)
        for _ in range(_MOST_FORWARDS):
            most = MAX_FILE_BYTES if _FILE.search(url) else MAX_PAGE_BYTES
            response = await _get(call, url, headers=_PAGE_HEADERS, max_bytes=most, follow=partial(_is_followed, site))
            if isinstance(response, Result):
                return {target: response}
            found = await self._readers.run(len(response.body), partial(_read, target, response))
            if isinstance(found, Result):
                return {target: found}
            if not _is_followed(site, found):
                return {target: _redirect(found)}
            url = found
            await call.permit()
        return {target: Result(Status.BLOCKED, "too_many_redirects")}

    async def feed(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        [target] = targets
        response = await _get(call, url_of(target), headers=None, max_bytes=feed.MAX_BYTES, follow=True)
        if isinstance(response, Result):
            return {target: response}
        if response.status // 100 != 2:
            return {target: _failure(response)}
        read = partial(feed.read_feed, response.url, response.headers.get("content-type", ""), response.body)
        return {target: await self._readers.run_in_thread(read)}


def _is_followed(site: str, url: str) -> bool:
    """Any other place is a target of its own, which all that lead there share."""
    page = page_at(url, "")
    if page is None:
        return False
    return is_on_site(page, site) or (kind_of(host_of(page), {}) not in UNREAD and is_detour(url, site))


async def _get(
    call: Call,
    url: str,
    *,
    headers: Mapping[str, str] | None,
    max_bytes: int,
    follow: bool | Callable[[str], bool],
) -> Response | Result:
    try:
        response = await call.http.get(url, headers=headers, max_bytes=max_bytes, truncate=True, follow=follow)
    except NoSuchHost as error:
        # Names also stop resolving when our own network is lost, so a control decides.
        raise Doubt(error.reason, Status.NOT_FOUND) from None
    except ForbiddenAnswer as error:
        # Our own proxy may answer so for every name, and a DNS filter for this one alone.
        raise Doubt(error.reason, Status.ERROR if error.reason == "null_address" else Status.BLOCKED) from None
    except (Refused, TooManyRedirects) as error:
        return Result(Status.BLOCKED, error.reason)
    if response.status >= 400 and (wait := response.retry_after):
        call.slow_down(wait)
    return response


def _read(target: Target, response: Response) -> Result | str:
    """Or the URL that it forwards to."""
    if location := response.location:
        return _NOT_THE_PAGE[Is.WALL] if is_wall_url(location) and not _is_target(location) else _redirect(location)
    site = site_of(target)
    page = Fetched(
        target.key,
        url_of(target),
        response.url,
        site,
        response.content_type,
        response.body,
        response.charset,
        response.status,
        frozenset(response.headers.keys()),
    )
    shown = Shown(page)
    kind, to = judge(shown)
    is_on_detour = not ((final := page_at(response.url, "")) and is_on_site(final, site))
    if kind is Is.PARKED:
        return parked_elsewhere(page) if is_on_detour else read_page(shown, "parked")
    if is_on_detour and kind is not Is.WALL:
        return _redirect(response.url)
    if kind is not Is.PAGE:
        return to or _NOT_THE_PAGE[kind]
    return read_page(shown) if response.status // 100 == 2 else _failure(response)


def _is_target(url: str) -> bool:
    """A platform's login page may name what it stands before, and an account may be called `login`."""
    link = classify_raw(url)
    return bool(link and link.target and link.target.kind != "page")


def _redirect(url: str) -> Result:
    link = classify_raw(url)
    return Result(Status.OK, redirect=link.url) if link else Result(Status.BLOCKED, "bad_redirect")


def _failure(response: Response) -> Result:
    code = response.status
    is_passing = code in (408, 425, 429) or code // 100 in (3, 5)
    status = Status.NOT_FOUND if code in (404, 410) else Status.ERROR if is_passing else Status.BLOCKED
    return Result(status, f"http_{code}")
