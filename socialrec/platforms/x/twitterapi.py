"""The requests to twitterapi.io, and what each of them costs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from socialrec.model import Price, Result, Target
from socialrec.net import NetError
from socialrec.platforms.contract import Call, Doubt, Provider, Reuse, Route
from socialrec.platforms.replies import (
    NOT_FOUND,
    dig,
    raise_for_status,
    start_of,
    string_at,
    unreadable,
)
from socialrec.platforms.x.objects import FIRST_TWEET, ITS_AUTHOR, ITS_AUTHORS_ID, as_profile, keep
from socialrec.platforms.x.twitterapi_replies import read_community, read_profile, read_tweets

if TYPE_CHECKING:
    from socialrec.net import Http

_BASE = "https://api.twitterapi.io"
_FLOOR = 150
_USER_PRICE = Price(item=180, minimum=_FLOOR)
_USER_PATHS = {"x_profile": "info?userName=", "x_user": "batch_info_by_ids?userIds="}
_TURNED_AWAY = (401, 402, 403, 429)
_TIERS = ((50_000, 20), (10_000, 10), (5_000, 6), (1_000, 3))
"""(bought credits, requests a second)"""
_FREE_RATE = 1 / 5


def provider(key: str | None) -> Provider:
    api = _Api({"x-api-key": key or ""})
    return Provider(
        name="twitterapi",
        routes=(
            Route(
                kind="x_tweet",
                fetch=api.tweets,
                probe=FIRST_TWEET,
                price=Price(item=150, minimum=_FLOOR),
                batch=50,
                linger=2,
                live_linger=0.005,
                # Quoted tweets come with the reply. Only a stub needs a look-up of its own.
                leads_to={"x_tweet": (0.02, 2)},
            ),
            Route(
                kind="x_community",
                fetch=api.community,
                price=Price(item=200, minimum=_FLOOR),
                leads_to={"x_profile": (0.5, 1)},
            ),
            Route(kind="x_profile", fetch=api.profile, probe=ITS_AUTHOR, reuse=Reuse.HANDLE, price=_USER_PRICE),
            Route(kind="x_user", fetch=api.profile, probe=ITS_AUTHORS_ID, price=_USER_PRICE),
        ),
        rate=_TIERS[0][1],
        concurrency=144,
        missing_key=None if key else "x_api_key",
        advice=None if key else "A twitterapi.io key adds X communities, and reads tweets 50 to a request.",
        read_rate=api.read_rate if key else None,
    )


@attrs.frozen
class _Api:
    secrets: dict[str, str] = attrs.field(repr=False)

    async def tweets(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        ids = ",".join(target.key for target in targets)
        reply, body = await self._get(call, f"/twitter/tweets?tweet_ids={ids}")
        if _is_not_found(call, reply, body):
            if len(targets) > 1:
                raise Doubt("batch_refused")
            return {targets[0]: NOT_FOUND}
        items = dig(reply, "tweets")
        if not isinstance(items, list):
            raise unreadable("no_tweets", body)
        call.charge(len(items))
        results, extras = read_tweets(targets, items, body)
        keep(call, extras)
        return results

    async def profile(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        [target] = targets
        reply, body = await self._get(call, f"/twitter/user/{_USER_PATHS[target.kind]}{target.key}")
        if _is_not_found(call, reply, body):
            return {target: NOT_FOUND}
        result = read_profile(target, reply, body)
        call.charge(0 if result is NOT_FOUND else 1)
        if target.kind == "x_user" and result.rows:
            keep(call, as_profile(result.rows[0]))
        return {target: result}

    async def community(self, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
        [target] = targets
        reply, body = await self._get(call, f"/twitter/community/info?community_id={target.key}")
        if _is_not_found(call, reply, body):
            return {target: NOT_FOUND}
        result, extras = read_community(target, reply, body)
        call.charge(0 if result is NOT_FOUND else 1)
        keep(call, extras)
        return {target: result}

    async def read_rate(self, http: Http) -> float | None:
        try:
            response = await http.get(f"{_BASE}/oapi/my/info", secrets=self.secrets)
            credits = dig(response.json(), "recharge_credits")
        except NetError:
            return None
        if not isinstance(credits, int | float):
            return None
        return next((rate for least, rate in _TIERS if credits >= least), _FREE_RATE)

    async def _get(self, call: Call, path: str) -> tuple[object, bytes]:
        response = await call.http.get(_BASE + path, secrets=self.secrets)
        # The API itself always answers in JSON. A page comes from something in front of it, which bills nothing.
        if response.status in _TURNED_AWAY or response.body.lstrip().startswith(b"<"):
            call.waive()
        elif response.status != 200:
            call.charge(0)
        raise_for_status(response)
        return response.json(), response.body


def _is_not_found(call: Call, reply: object, body: bytes) -> bool:
    """Refusals come with HTTP 200 and cost the floor. Only one that says so means that nothing is there."""
    if dig(reply, "status") != "error":
        return False
    call.charge(0)
    if "not found" not in string_at(reply, "msg").lower():
        raise Doubt("refused", reply=start_of(body))
    return True
