"""Requests to strangers' sites. Whatever a site does is that site's state, and never pauses the others."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from socialrec.model import Result, Status, Target
from socialrec.net import ForbiddenAnswer, NoSuchHost, Refused, Response, TooManyRedirects
from socialrec.platforms.contract import Call, Doubt
from socialrec.platforms.replies import url_of
from socialrec.platforms.web.feed import MAX_BYTES as MAX_FEED_BYTES
from socialrec.platforms.web.feed import read_feed
from socialrec.platforms.web.hosts import UNREAD, kind_of
from socialrec.platforms.web.results import failure, of_location, of_page, redirect
from socialrec.platforms.web.shown import Fetched
from socialrec.platforms.web.sites import host_of, is_on_site, page_at, site_of
from socialrec.platforms.web.verdict import is_detour

MAX_PAGE_BYTES = 2 * 1024 * 1024
MAX_FILE_BYTES = 128 * 1024
"""For a URL that looks like a file. It may still be a page about one, as on a wiki."""

_FILE = re.compile(r"\.(?:avif|gif|jpe?g|png|webp|mov|mp[34]|webm|pdf|apk|dmg|exe|gz|zip)(?:[?#]|$)", re.IGNORECASE)
_PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en,*;q=0.5"}
_MOST_FORWARDS = 3


async def page(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    url, site = url_of(target), site_of(target)
    for _ in range(_MOST_FORWARDS):
        most = MAX_FILE_BYTES if _FILE.search(url) else MAX_PAGE_BYTES
        response = await _get(call, url, headers=_PAGE_HEADERS, max_bytes=most, follow=partial(_is_followed, site))
        if isinstance(response, Result):
            return {target: response}
        found = await _read(call, target, response)
        if isinstance(found, Result):
            return {target: found}
        if not _is_followed(site, found):
            return {target: redirect(found)}
        url = found
        await call.permit()
    return {target: Result(Status.BLOCKED, "too_many_redirects")}


async def feed(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    response = await _get(call, url_of(target), headers=None, max_bytes=MAX_FEED_BYTES, follow=True)
    if isinstance(response, Result):
        return {target: response}
    if response.status // 100 != 2:
        return {target: failure(response.status)}
    read = partial(read_feed, response.url, response.headers.get("content-type", ""), response.body)
    return {target: await call.parse(math.inf, read)}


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
        response = await call.http.get(
            url, headers=headers, max_bytes=max_bytes, truncate=True, follow=follow, when_large=call.make_room
        )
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


async def _read(call: Call, target: Target, response: Response) -> Result | str:
    if location := response.location:
        return of_location(location)
    page = Fetched(
        target.key,
        url_of(target),
        response.url,
        site_of(target),
        response.content_type,
        response.body,
        response.charset,
        response.status,
        frozenset(response.headers.keys()),
    )
    return await call.parse(len(page.body), partial(of_page, page))
