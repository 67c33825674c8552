"""The YouTube Data API v3. Each request costs one unit of the day's quota."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, time, timedelta
from functools import partial
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from socialrec.model import Document, Hold, Result, Status, Target, utc_now
from socialrec.net import BadJson, Response
from socialrec.platforms.contract import Call, Fetch, Paused, Provider, Quota, Reuse, Route
from socialrec.platforms.replies import (
    NOT_FOUND,
    invalid,
    list_at,
    match_batch,
    object_at,
    raise_for_status,
    string_at,
    unreadable,
)
from socialrec.platforms.youtube import parse
from socialrec.settings import Settings

API = "https://www.googleapis.com/youtube/v3"
SITE = "https://www.youtube.com/"
BATCH = 50
_PARTS = {"videos": "snippet,statistics,contentDetails", "channels": "snippet,statistics"}
_FIRST_VIDEO = Target("youtube_video", "jNQXAC9IVRw")
_GOOGLE = Target("youtube_handle", "google")
_GOOGLES_CHANNEL = Target("youtube_channel", "UCK8sQmJBp8GCxrOtXWBpyEA")
_GOOGLES_PAGE = Target("youtube_custom", "google", f"{SITE}google")
_SPENT = frozenset({"quotaExceeded", "dailyLimitExceeded"})
_TOO_FAST = frozenset({"rateLimitExceeded", "userRateLimitExceeded"})
_BAD_KEY = frozenset({"keyInvalid", "keyExpired", "API_KEY_INVALID"})


def providers(settings: Settings) -> Sequence[Provider]:
    key = settings.youtube_api_key or ""
    videos = partial(_by_id, key, "videos", parse.read_video)
    channels = partial(_by_id, key, "channels", parse.read_channel)
    its_channel = {"youtube_channel": (1.0, 1)}
    routes = (
        _batched(_FIRST_VIDEO, videos, its_channel),
        Route(kind="youtube_custom", fetch=_by_page, probe=_GOOGLES_PAGE, reuse=Reuse.NAME, leads_to=its_channel),
        Route(kind="youtube_handle", fetch=partial(_by_name, key, "forHandle"), probe=_GOOGLE, reuse=Reuse.HANDLE),
        # The same endpoint as for a handle.
        Route(kind="youtube_user", fetch=partial(_by_name, key, "forUsername"), probe=_GOOGLE, reuse=Reuse.NAME),
        _batched(_GOOGLES_CHANNEL, channels, {}),
    )
    provider = Provider(
        name="youtube",
        routes=routes,
        rate=10,
        concurrency=8,
        quota=Quota(requests=10_000, seconds=86_400),
        missing_key=None if key else "youtube_api_key",
        advice=None if key else "With a YouTube API key, which is free, videos and channels are recorded.",
    )
    return [provider]


def seconds_to_reset(now: datetime) -> float:
    """The quota comes back at midnight, Pacific time."""
    pacific = ZoneInfo("America/Los_Angeles")
    tomorrow = now.astimezone(pacific).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), pacific).timestamp() - now.timestamp()


def _batched(probe: Target, fetch: Fetch, leads_to: Mapping[str, tuple[float, int]]) -> Route:
    return Route(kind=probe.kind, fetch=fetch, probe=probe, batch=BATCH, linger=2, live_linger=0.005, leads_to=leads_to)


async def _by_id(
    key: str, resource: str, read: Callable[[Document], Result], call: Call, targets: Sequence[Target]
) -> dict[Target, Result]:
    query = {"id": ",".join(target.key for target in targets)}
    if resource == "channels":
        query["maxResults"] = str(BATCH)
    items, body = await _list(key, resource, call, query)
    return match_batch(targets, items, body, key_of=parse.key_of, read=read)


async def _by_name(key: str, parameter: str, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    items, body = await _list(key, "channels", call, {parameter: target.key})
    if not items:
        return {target: NOT_FOUND}
    item = object_at(items[0])
    if not parse.is_channel_id(parse.key_of(item)):
        return {target: invalid("no_id", body)}
    result = parse.read_channel(item)
    call.also(Target("youtube_channel", parse.key_of(item)), result)
    return {target: result}


async def _by_page(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    """The API cannot find a custom name, and the handle of that name may be someone else's."""
    [target] = targets
    response = await call.http.get(
        target.url or f"{SITE}c/{target.key}",
        headers={"Cookie": "SOCS=CAI"},  # Skips the consent page shown in Europe.
        follow=lambda url: url.startswith(SITE),
        max_bytes=4 * 2**20,
        truncate=True,
        when_large=call.make_room,
    )
    if response.status == 404:
        return {target: NOT_FOUND}
    if response.status != 200:  # The site's trouble says nothing about the API, so it pauses nothing.
        return {target: Result(Status.ERROR, f"http_{response.status}")}
    url = parse.channel_url_in(response.text())
    return {target: Result(Status.OK, redirect=url) if url else invalid("no_channel_link", response.body)}


async def _list(key: str, resource: str, call: Call, query: Mapping[str, str]) -> tuple[list[object], bytes]:
    url = f"{API}/{resource}?{urlencode({'part': _PARTS[resource], **query}, safe=',')}"
    response = await call.http.get(url, secrets={"X-Goog-Api-Key": key})
    if response.status != 200:
        _raise_for_reason(response)
        raise_for_status(response)
    items = parse.items_of(response.json())
    if items is None:
        raise unreadable("no_items", response.body)
    return items, response.body


def _raise_for_reason(response: Response) -> None:
    """The status misleads: a spent quota is 403, and a bad key is 400."""
    try:
        error = object_at(response.json(), "error")
    except BadJson:
        return
    reasons = {string_at(each, "reason") for each in list_at(error, "errors") + list_at(error, "details")}
    if reasons & _SPENT:
        raise Paused(Hold.QUOTA, "the day's quota is spent", seconds_to_reset(utc_now()))
    if reasons & _TOO_FAST:
        raise Paused(Hold.QUOTA, "the rate limit was reached", response.retry_after)
    if reasons & _BAD_KEY:
        raise Paused(Hold.CREDENTIALS, "the key is not valid")
    if "accessNotConfigured" in reasons:
        raise Paused(Hold.CREDENTIALS, "the YouTube Data API is not enabled for the key's project")
