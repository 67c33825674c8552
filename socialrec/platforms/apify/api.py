"""Apify's HTTP interface. No `NetError` leaves it: as a Doubt, one would have the targets run again."""

import logging
import math
import re
import time
from collections.abc import Mapping
from urllib.parse import quote, urlencode

import attrs
import trio

from socialrec.model import Document, Hold, to_micro
from socialrec.net import Http, NetError, Response
from socialrec.platforms.contract import Paused
from socialrec.platforms.replies import dig, object_at, string_at
from socialrec.platforms.rows import count

log = logging.getLogger(__name__)

BASE = "https://api.apify.com/v2"
PAGE_ITEMS = 100
_PAGE_BYTES = 64 * 2**20  # An Instagram profile comes with twelve whole posts.
_LONG_POLL_SECONDS = 60
_MOST_USD = 10**6
_UNDER_WAY = frozenset({"READY", "RUNNING", "TIMING-OUT", "ABORTING"})
_FINAL = frozenset({"SUCCEEDED", "FAILED", "TIMED-OUT", "ABORTED"})

_BAD_TOKEN = (Hold.CREDENTIALS, "the token was refused", None)
_NO_CREDIT = (Hold.QUOTA, "the account has no credit left", None)
_TOO_MANY_RUNS = (Hold.QUOTA, "too many runs are under way", 10)
_TOO_FAST = (Hold.QUOTA, "the rate limit was reached", 1)
_OUTAGE = (Hold.OUTAGE, "the request failed", None)
# The type comes first: 402 may mean "later", and 403 may mean "no credit".
_TROUBLE: Mapping[str | int, tuple[Hold, str, float | None]] = {
    "invalid-token": _BAD_TOKEN,
    "user-or-token-not-found": _BAD_TOKEN,
    "token-not-provided": _BAD_TOKEN,
    "x402-payment-required": _NO_CREDIT,
    "not-enough-usage-to-run-paid-actor": _NO_CREDIT,
    "platform-feature-disabled": _NO_CREDIT,
    "actor-memory-limit-exceeded": _TOO_MANY_RUNS,
    "concurrent-runs-limit-exceeded": _TOO_MANY_RUNS,
    "rate-limit-exceeded": _TOO_FAST,
    401: _BAD_TOKEN,
    402: _NO_CREDIT,
    403: _BAD_TOKEN,
    429: _TOO_FAST,
}


class InputRefused(Exception):
    """The actor's schema refused the input, so no run started."""

    def __init__(self, message: str, body: bytes) -> None:
        named = re.search(r"positions \[([\d, ]{1,4000})\]", message)
        self.positions = frozenset(map(int, re.findall(r"\d+", named[1]))) if named else frozenset()
        self.body = body


class CapTooLow(Exception):
    """The actor wants a higher cost cap, so no run started."""

    def __init__(self, lowest: int) -> None:
        self.lowest = lowest


@attrs.frozen
class Ended:
    """A run that has ended, however it did."""

    status: str
    items: list[object]
    billed_items: int
    micro_usd: int | None
    """Its own charge, if it gave one that covers its items."""

    @property
    def succeeded(self) -> bool:
        return self.status == "SUCCEEDED"


@attrs.frozen
class Listed:
    """A run in a list. The time is Apify's own, as it wrote it."""

    id: str
    started_at: str


@attrs.frozen
class Api:
    """Trouble raises Paused."""

    _http: Http
    _token: str = attrs.field(repr=False)

    async def start(self, actor: str, input: Document, options: Mapping[str, object]) -> str | None:
        """The new run's id, or None when the reply does not tell. An exception means that none started."""
        url = f"{BASE}{_runs_of(actor)}?{urlencode(options)}"
        try:
            response = await self._http.request("POST", url, secrets=self._secrets, json=input)
        except NetError as error:
            if error.sent:
                return None
            raise _unreachable(error) from error
        if 400 <= response.status < 500 and response.status != 408:
            raise _refusal(response)
        return string_at(_json(response), "data", "id") or None

    async def newest_run(self, actor: str) -> Listed | None:
        return next(iter(await self._list_runs(actor, {"desc": 1, "limit": 1})), None)

    async def runs_after(self, actor: str, earlier: Listed | None) -> list[Listed]:
        """The first thousand, oldest first."""
        query = {"startedAfter": earlier.started_at} if earlier else {}
        return [run for run in await self._list_runs(actor, query) if run != earlier]

    async def input_of(self, run_id: str) -> object:
        return await self._get(f"{_run(run_id)}/key-value-store/records/INPUT")

    async def wait_for_end(self, run_id: str, overdue_at: float) -> Ended | None:
        """None when the run or its dataset does not exist. One that is still going at that Unix time is aborted."""
        is_aborted = False
        while True:
            next_poll = trio.current_time() + 1  # In case the server does not hold the request.
            hold = math.ceil(min(_LONG_POLL_SECONDS, max(overdue_at - time.time(), 1)))
            reply = await self._get(f"{_run(run_id)}?waitForFinish={hold}", seconds=hold + 30)
            if reply is None:
                return None
            run = object_at(reply, "data")
            if string_at(run, "status") in _FINAL:
                items = await self._items(run_id)
                return None if items is None else _ended(run, items)
            if string_at(run, "status") not in _UNDER_WAY:
                raise _garbled("a run")
            if time.time() >= overdue_at:
                if is_aborted:
                    raise Paused(Hold.OUTAGE, f"run {run_id!r:.40} does not end, though it was aborted")
                log.warning("Apify run %.40r has outlasted its time limit. It is aborted, and its items read.", run_id)
                await self._ask("POST", f"{_run(run_id)}/abort")
                is_aborted, overdue_at = True, time.time() + _LONG_POLL_SECONDS
            await trio.sleep_until(next_poll)

    async def _items(self, run_id: str) -> list[object] | None:
        items: list[object] = []
        while True:
            page = await self._get(f"{_run(run_id)}/dataset/items?offset={len(items)}&limit={PAGE_ITEMS}")
            if page is None:
                return None
            if not isinstance(page, list):
                raise _garbled("a dataset")
            items += page
            if len(page) != PAGE_ITEMS:
                return items

    async def _list_runs(self, actor: str, query: Mapping[str, object]) -> list[Listed]:
        reply = await self._get(f"{_runs_of(actor)}?{urlencode(query)}")
        if reply is None:
            raise Paused(Hold.CREDENTIALS, f"there is no actor {actor}; check apify_actors")
        items = dig(reply, "data", "items")
        if isinstance(items, list):
            runs = [Listed(string_at(item, "id"), string_at(item, "startedAt")) for item in items]
            if all(run.id and run.started_at for run in runs):
                return runs
        raise _garbled("a list of runs")

    async def _get(self, path: str, seconds: float | None = None) -> object:
        """The JSON at a path, or None when Apify itself says that there is no such record."""
        response = await self._ask("GET", path, seconds)
        if response.status == 404 and _error_type(response).endswith("not-found"):
            return None
        if response.status != 200:
            raise _trouble(response)
        if (reply := _json(response)) is None:
            raise _garbled("JSON")
        return reply

    async def _ask(self, method: str, path: str, seconds: float | None = None) -> Response:
        """A record may be served from a signed URL, to which the token does not follow."""
        try:
            return await self._http.request(
                method, BASE + path, secrets=self._secrets, seconds=seconds, max_bytes=_PAGE_BYTES, follow=True
            )
        except NetError as error:
            raise _unreachable(error) from error

    @property
    def _secrets(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"}


def _ended(run: Document, items: list[object]) -> Ended:
    events = {name: count(times) or 0 for name, times in object_at(run, "chargedEventCounts").items()}
    billed = max((times for name, times in events.items() if "start" not in name), default=0)
    usd = run.get("usageTotalUsd")
    # The figures can lag the end of a run, and then fall short of the items.
    is_whole = billed >= len(items) if events else bool(usd)
    is_amount = isinstance(usd, int | float) and 0 <= usd < _MOST_USD
    return Ended(
        run["status"], items, billed, round(usd * 10**6) if usd is not None and is_amount and is_whole else None
    )


def _runs_of(actor: str) -> str:
    return f"/actors/{quote(actor.replace('/', '~'), safe='')}/runs"


def _run(run_id: str) -> str:
    return f"/actor-runs/{quote(run_id, safe='')}"


def _json(response: Response) -> object:
    try:
        return response.json()
    except NetError:
        return None


def _error_type(response: Response) -> str:
    kind = string_at(_json(response), "error", "type")
    return kind if re.fullmatch(r"[a-z0-9-]{1,80}", kind) else ""


def _refusal(response: Response) -> Exception:
    kind = _error_type(response)
    message = string_at(_json(response), "error", "message")
    if kind == "invalid-input":
        return InputRefused(message, response.body)
    if kind == "max-total-charge-usd-below-minimum" and (usd := re.search(r"\$(\d+(?:\.\d+)?)", message)):
        return CapTooLow(to_micro(usd[1]))
    return _trouble(response)


def _trouble(response: Response) -> Paused:
    kind = _error_type(response)
    hold, what, wait = _TROUBLE.get(kind) or _TROUBLE.get(response.status, _OUTAGE)
    cause = f"HTTP {response.status} {kind}".strip()
    return Paused(hold, f"{what} ({cause})", response.retry_after or wait)


def _unreachable(error: NetError) -> Paused:
    return Paused(Hold.OUTAGE, f"the request failed ({error.reason})")


def _garbled(expected: str) -> Paused:
    # Reading again is free, whereas `invalid` would throw away what was paid for.
    return Paused(Hold.OUTAGE, f"the reply is not {expected}")
