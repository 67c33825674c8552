"""GitHub's REST API, with or without a token."""

import time
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from socialrec.model import Hold, Result, Status, Target
from socialrec.net import BadJson, Response
from socialrec.platforms import rows
from socialrec.platforms.contract import Call, Doubt, Paused, Provider, Quota, Reuse, Route
from socialrec.platforms.github import parse
from socialrec.platforms.replies import NOT_FOUND, dig, invalid, raise_for_status, string_at
from socialrec.settings import Settings

API = "https://api.github.com/"
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_WINDOW_SECONDS = 3600
_UNTOLD_WAIT_SECONDS = 60
_ENDPOINTS = {"github_repo": ("repos", parse.read_repo), "github_owner": ("users", parse.read_owner)}


def providers(settings: Settings) -> Sequence[Provider]:
    token = settings.github_token
    fetch = partial(_fetch, token)
    provider = Provider(
        name="github",
        routes=(
            Route(
                kind="github_repo",
                fetch=fetch,
                probe=Target("github_repo", "octocat/hello-world"),
                reuse=Reuse.NAME,
                leads_to={"github_owner": (1.0, 1)},
            ),
            Route(kind="github_owner", fetch=fetch, probe=Target("github_owner", "octocat"), reuse=Reuse.HANDLE),
        ),
        rate=10,
        concurrency=8,
        quota=Quota(requests=5000 if token else 60, seconds=_WINDOW_SECONDS),
        advice=None if token else "With a GitHub token, which is free, 60 requests an hour become 5,000.",
    )
    return [provider]


async def _fetch(token: str | None, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    [target] = targets
    collection, read = _ENDPOINTS[target.kind]
    response = await call.http.get(
        f"{API}{collection}/{quote(target.key)}",
        headers=_HEADERS,
        secrets={"Authorization": f"Bearer {token}"} if token else None,
        follow=lambda url: url.startswith(API),  # A renamed repository.
    )
    if (wait := _wait_for_quota(response)) is not None:
        call.slow_down(wait)  # Asking while limited risks a ban.
    if response.status != 200:
        return {target: _failure(response, keyed=bool(token))}
    reply = response.json()
    if dig(reply, "private") or dig(reply, "total_private_repos") is not None:  # The second is our own account.
        call.withhold()
    result = read(reply) or invalid("no_id", response.body)
    name_now = string_at(reply, "full_name").lower()
    if result.status is Status.OK and name_now not in ("", target.key):
        call.also(Target("github_repo", name_now), result)
    return {target: result}


def _wait_for_quota(response: Response) -> float | None:
    """Seconds until the hour's quota is back, if it is spent."""
    if response.headers.get("x-ratelimit-remaining") != "0":
        return None
    wait = (rows.count(response.headers.get("x-ratelimit-reset")) or 0) + 1 - time.time()
    return min(wait, _WINDOW_SECONDS + 1) if wait > 0 else _UNTOLD_WAIT_SECONDS


def _failure(response: Response, *, keyed: bool) -> Result:
    """The target's own state. Any other trouble raises."""
    if response.status == 404:
        return NOT_FOUND
    try:
        reply = response.json()
    except BadJson:
        reply = None
    if response.status == 451:
        return Result(Status.BLOCKED, "legal")
    if response.status == 403 and dig(reply, "block"):
        return Result(Status.BLOCKED, "tos")
    if response.status in (403, 429):
        wait = response.retry_after or _wait_for_quota(response)
        if wait or response.status == 429 or "rate limit" in string_at(reply, "message").lower():
            raise Paused(Hold.QUOTA, "the rate limit was reached", wait or _UNTOLD_WAIT_SECONDS)
    # One organisation can refuse a good token with 403, so that is for the probe to judge.
    raise_for_status(response, keyed=keyed and response.status == 401)
    raise Doubt(f"http_{response.status}")
