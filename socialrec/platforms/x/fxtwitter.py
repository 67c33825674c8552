"""The requests to FxTwitter, which is free and needs no key."""

from collections.abc import Sequence
from functools import partial

from socialrec.model import Result, Target
from socialrec.platforms.contract import Call, Doubt, Misses, Provider, Reuse, Route
from socialrec.platforms.replies import dig, raise_for_status
from socialrec.platforms.x.fxtwitter_replies import read_profile, read_tweet
from socialrec.platforms.x.objects import FIRST_TWEET, ITS_AUTHOR, ITS_AUTHORS_ID, keep

_BASE = "https://api.fxtwitter.com/2"
_RATE = 5  # Volunteers run it, so we take under a third of its 1,000 a minute.
_ABOUT_THE_TARGET = (401, 404)


def provider() -> Provider:
    route = partial(Route, misses=Misses.FOR_A_MOMENT)  # It says 404 whenever its own request to X fails.
    return Provider(
        name="fxtwitter",
        routes=(
            route(kind="x_tweet", fetch=_tweet, probe=FIRST_TWEET, leads_to={"x_tweet": (0.02, 2)}),
            route(kind="x_profile", fetch=_profile, probe=ITS_AUTHOR, reuse=Reuse.HANDLE),
            route(kind="x_user", fetch=_profile, probe=ITS_AUTHORS_ID),
        ),
        rate=_RATE,
        concurrency=16,
    )


async def _tweet(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    result, extras = read_tweet(target, *await _get(call, f"/status/{target.key}"))
    keep(call, extras)
    return {target: result}


async def _profile(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    name = f"id:{target.key}" if target.kind == "x_user" else target.key
    return {target: read_profile(target, *await _get(call, f"/profile/{name}"))}


async def _get(call: Call, path: str) -> tuple[object, bytes]:
    response = await call.http.get(_BASE + path)
    if response.status not in _ABOUT_THE_TARGET:
        raise_for_status(response, keyed=False)
    reply = response.json()
    # The API repeats the status in its body. One without that came from something in front of it.
    if response.status in _ABOUT_THE_TARGET and dig(reply, "code") != response.status:
        raise Doubt(f"http_{response.status}")
    return reply, response.body
