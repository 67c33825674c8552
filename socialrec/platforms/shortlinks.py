"""Finds where a short link or a share link leads, without requesting that place."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import attrs

from socialrec.model import Result, Status, Target
from socialrec.platforms import markup
from socialrec.platforms.contract import Call, Link, Provider, Route
from socialrec.platforms.links import classify_raw
from socialrec.platforms.replies import url_of
from socialrec.urls import resolve

if TYPE_CHECKING:
    from socialrec.net import Response

RATE = 3
KNOWN_PAGE = Target("page", "example.com", "https://example.com/")
_READ_BYTES = 8 * 1024
_WALL = re.compile(r"https?://[^/]+/(?:accounts/|i/flow/)?(?:login|challenge|checkpoint)(?:[/?#]|$)", re.IGNORECASE)


def shortlink_provider(
    kind: str,
    *,
    agent: str | None = None,
    is_dead: Callable[[Link], bool] = lambda _: False,
    leads_to: Mapping[str, tuple[float, int]] | None = None,
) -> Provider:
    """The provider of one kind of short link, whose targets have a `url`.

    `agent` replaces our User-Agent, for a service that redirects only some clients. `is_dead` is asked about
    the place that the link leads to, for a service that sends dead links somewhere, such as its home page.
    """
    resolver = _Resolver({"User-Agent": agent} if agent else None, is_dead)
    route = Route(kind=kind, fetch=resolver.fetch, expands=True, leads_to=leads_to or {})
    return Provider(
        name="shortlinks",
        routes=(route,),
        rate=RATE,
        concurrency=48,
        gate=_host,
        shared=False,
        probe=KNOWN_PAGE,
    )


def _host(target: Target) -> str:
    return urlsplit(url_of(target)).netloc


@attrs.frozen
class _Resolver:
    headers: Mapping[str, str] | None
    is_dead: Callable[[Link], bool]

    async def fetch(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        [target] = targets
        response = await self._request(call, "HEAD", target)
        if not response.location and response.status != 429:
            await call.permit()
            response = await self._request(call, "GET", target)
        if place := response.location or _refreshes_to(response):
            return {target: self._arrive(target, place)}
        if response.retry_after:
            call.slow_down(response.retry_after)
        status = Status.NOT_FOUND if response.status in (404, 410) else Status.ERROR
        return {target: Result(status, "no_redirect" if response.status == 200 else f"http_{response.status}")}

    async def _request(self, call: Call, method: str, target: Target) -> Response:
        def is_respelling(place: str) -> bool:
            link = classify_raw(place)
            return link is not None and link.target == target and not _WALL.match(place)

        return await call.http.request(
            method,
            url_of(target),
            headers=self.headers,
            max_bytes=_READ_BYTES,
            truncate=True,
            follow=is_respelling,
        )

    def _arrive(self, target: Target, place: str) -> Result:
        link = classify_raw(place)
        if link is None:
            return Result(Status.BLOCKED, "bad_redirect")
        # A login page that names its destination has been unwrapped, and may have given the link itself.
        if link.target == target or (not (link.target or link.row) and _WALL.match(place)):
            return Result(Status.ERROR, "login_wall" if _WALL.match(place) else "no_redirect")
        if self.is_dead(link):
            return Result(Status.NOT_FOUND, "dead_link")
        return Result(Status.OK, redirect=link.url)


def _refreshes_to(response: Response) -> str | None:
    if response.status != 200:
        return None
    page = markup.parse(markup.decode(response.body, response.headers.get("content-type")), scripting=False)
    meta = page.tree.css_first('meta[http-equiv="refresh" i]')
    place = markup.refresh_target(meta.attrs.sget("content")) if meta else None
    return resolve(response.url, place) if place else None
