"""The requests to t.me, which needs no key."""

import re
from collections.abc import Sequence
from functools import partial

from socialrec.model import Result, Status, Target
from socialrec.platforms.contract import Call, Doubt, Provider, Reuse, Route
from socialrec.platforms.replies import raise_for_status, start_of
from socialrec.platforms.telegram.pages import read_page
from socialrec.settings import Settings

_MAX_BYTES = 8 * 1024 * 1024
_HOME_PAGE = re.compile(r"https?://(?:www\.)?telegram\.org/?")


def providers(settings: Settings) -> Sequence[Provider]:
    # Groups, users and unused names take a second request. Their share is a guess.
    route = Route(kind="tg_channel", fetch=_fetch, reuse=Reuse.NEVER, requests=1.5)
    return (
        Provider(name="telegram", routes=(route,), rate=1, concurrency=112, probe=Target("tg_channel", "telegram")),
    )


async def _fetch(call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    """The feed comes first, because only it shows a portal's button. What has none redirects to its card."""
    [target] = targets
    response = await call.http.get(f"https://t.me/s/{target.key}", max_bytes=_MAX_BYTES, when_large=call.make_room)
    if response.location:
        await call.permit()
        response = await call.http.get(f"https://t.me/{target.key}", max_bytes=_MAX_BYTES, when_large=call.make_room)
    if _HOME_PAGE.fullmatch(response.location or ""):
        return {target: Result(Status.NOT_FOUND, "not_a_name")}
    raise_for_status(response, keyed=False)
    result = await call.parse(len(response.body), partial(read_page, target.key, response.text()))
    if result is None:
        raise Doubt("unknown_page", reply=start_of(response.body))
    return {target: result}
