"""Requests to strangers' sites. Whatever a site does is that site's state, and never pauses the others."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import attrs

from socialrec.model import Result, Status, Target
from socialrec.net import NoSuchHost, Refused, TooManyRedirects
from socialrec.platforms.contract import Call, Doubt
from socialrec.platforms.links import classify_raw
from socialrec.platforms.markup import Readers
from socialrec.platforms.replies import url_of
from socialrec.platforms.web import feed
from socialrec.platforms.web.page import CHALLENGED, Fetched, read_page
from socialrec.platforms.web.sites import page_at, site_of

if TYPE_CHECKING:
    from socialrec.net import Response

MAX_PAGE_BYTES = 2 * 1024 * 1024
MAX_FILE_BYTES = 128 * 1024
"""For a URL that looks like a file. It may still be a page about one, as on a wiki."""

_FILE = re.compile(r"\.(?:avif|gif|jpe?g|png|webp|mov|mp[34]|webm|pdf|apk|dmg|exe|gz|zip)(?:[?#]|$)", re.IGNORECASE)
_PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en,*;q=0.5"}
_CHALLENGE_HEADERS = ("cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action")
_CHALLENGE_BODY = re.compile(rb"<title>Just a moment|cf-browser-verification|_cf_chl_opt")


@attrs.frozen
class Visitor:
    _readers: Readers = attrs.field(init=False, factory=Readers)

    async def page(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        [target] = targets
        url, site = url_of(target), site_of(target)
        response = await _get(
            call,
            url,
            headers=_PAGE_HEADERS,
            max_bytes=MAX_FILE_BYTES if _FILE.search(url) else MAX_PAGE_BYTES,
            follow=partial(_stays_on, site),
        )
        if isinstance(response, Result):
            return {target: response}
        content_type = response.headers.get("content-type", "")
        fetched = Fetched(target.key, url, response.url, site, content_type, response.body)
        return {target: await self._readers.run(len(response.body), partial(read_page, fetched))}

    async def feed(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        [target] = targets
        response = await _get(call, url_of(target), headers=None, max_bytes=feed.MAX_BYTES, follow=True)
        if isinstance(response, Result):
            return {target: response}
        read = partial(feed.read_feed, response.url, response.headers.get("content-type", ""), response.body)
        return {target: await self._readers.run_in_thread(read)}


def _stays_on(site: str, url: str) -> bool:
    page = page_at(url, "")
    return page is not None and site_of(page) == site


async def _get(
    call: Call,
    url: str,
    *,
    headers: Mapping[str, str] | None,
    max_bytes: int,
    follow: bool | Callable[[str], bool],
) -> Response | Result:
    """A reply that is worth reading, or the result of one that is not."""
    try:
        response = await call.http.get(url, headers=headers, max_bytes=max_bytes, truncate=True, follow=follow)
    except NoSuchHost as error:
        # Names also stop resolving when our own network is lost, so the probe decides.
        raise Doubt(error.reason, Status.NOT_FOUND) from None
    except (Refused, TooManyRedirects) as error:
        return Result(Status.BLOCKED, error.reason)
    status = response.status
    if status != 200 and _is_challenge(response):
        return CHALLENGED
    if 200 <= status < 300:
        return response
    if location := response.location:
        link = classify_raw(location)
        return Result(Status.OK, redirect=link.url) if link else Result(Status.BLOCKED, "bad_redirect")
    if wait := response.retry_after:
        call.slow_down(wait)
    return Result(_status_of(status), f"http_{status}")


def _is_challenge(response: Response) -> bool:
    headers = response.headers
    return any(name in headers for name in _CHALLENGE_HEADERS) or bool(_CHALLENGE_BODY.search(response.body))


def _status_of(http_status: int) -> Status:
    if http_status in (404, 410):
        return Status.NOT_FOUND
    if http_status in (408, 425, 429) or http_status // 100 in (3, 5):
        return Status.ERROR
    return Status.BLOCKED
