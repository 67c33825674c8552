"""The requests to FxTwitter, which is free and needs no key."""

from collections.abc import Sequence

from socialrec.model import Result, Target
from socialrec.platforms.contract import Call, Doubt, Provider, Reuse, Route
from socialrec.platforms.replies import dig, raise_for_status
from socialrec.platforms.x.fxtwitter_replies import read_profile, read_tweet
from socialrec.platforms.x.objects import FIRST_TWEET, keep

_BASE = "https://api.fxtwitter.com/2"
_RATE = 5  # Volunteers run it, so we take under a third of its 1,000 a minute.
_ABOUT_THE_TARGET = (401, 404)


def provider() -> Provider:
    return Provider(
        name="fxtwitter",
        routes=(
            Route(kind="x_tweet", fetch=_tweet, leads_to={"x_tweet": (0.02, 2)}),
            Route(kind="x_profile", fetch=_profile, reuse=Reuse.HANDLE),
        ),
        rate=_RATE,
        concurrency=16,
        probe=FIRST_TWEET,
    )


async def _tweet(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    result, extras = read_tweet(target, *await _get(call, f"/status/{target.key}"))
    keep(call, extras)
    return {target: result}


async def _profile(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    return {target: read_profile(target, *await _get(call, f"/profile/{target.key}"))}


async def _get(call: Call, path: str) -> tuple[object, bytes]:
    response = await call.http.get(_BASE + path)
    if response.status not in _ABOUT_THE_TARGET:
        raise_for_status(response, keyed=False)
    reply = response.json()
    # The API repeats the status in its body. One without that came from something in front of it.
    if response.status in _ABOUT_THE_TARGET and dig(reply, "code") != response.status:
        raise Doubt(f"http_{response.status}")
    return reply, response.body
