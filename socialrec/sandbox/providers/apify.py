"""The Apify platform: starting, finding, reading and aborting runs."""

import secrets
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from urllib.parse import unquote

from socialrec.sandbox.bad_days import Effect, actors_playing
from socialrec.sandbox.invent import Dice
from socialrec.sandbox.ledger import Ledger
from socialrec.sandbox.provider import Errand, Mishap, Provider, bearer, phrase
from socialrec.sandbox.providers import instagram, reddit, tiktok
from socialrec.sandbox.providers.actor import IDENTITY, Job
from socialrec.sandbox.providers.apify_mishaps import FALSE_ITEMS, falsified
from socialrec.sandbox.providers.apify_runs import Run, cap_of, memory_of
from socialrec.sandbox.reports import ApifyRun
from socialrec.sandbox.wire import JSON, BadRequest, Reply, Request, json_reply, redirect, text_reply
from socialrec.sandbox.world import World

_ACTORS = {
    "clockworks~tiktok-scraper": tiktok.SCRAPER,
    "apify~instagram-scraper": instagram.SCRAPER,
    "apify~instagram-profile-scraper": instagram.PROFILE_SCRAPER,
    "trudax~reddit-scraper-lite": reddit.SCRAPER,
}
_SYNC = "run-sync-get-dataset-items"
_STORAGE = "apify-storage.example.com"
_RUN_EFFECTS: tuple[Effect, ...] = (*FALSE_ITEMS, "failed_run", "endless_run", "ignored_memory")
_ERRORS = {
    400: ("invalid-input", "Input is not valid"),
    401: ("invalid-token", "Authentication token is not valid"),
    402: ("not-enough-usage-to-run-paid-actor", "Not enough usage is left to run this Actor"),
    403: ("platform-feature-disabled", "Monthly usage hard limit exceeded"),
    404: ("record-not-found", "The requested resource was not found"),
    408: ("run-timeout-exceeded", "Actor run exceeded the timeout of 300 seconds"),
    429: ("rate-limit-exceeded", "You have exceeded the rate limit"),
}


class Apify(Provider):
    name = "apify"
    hosts = ("api.apify.com", _STORAGE)

    def __init__(self, world: World, ledger: Callable[[], Ledger]) -> None:
        super().__init__(world)
        self._ledger = ledger
        self._runs: dict[str, Run] = {}
        self._unsettled: list[Run] = []

    def settle(self) -> None:
        """Brings the bill up to what the runs have charged by now."""
        self._unsettled = [run for run in self._unsettled if not run.settle(self._ledger())]

    def report(self) -> list[ApifyRun]:
        return [run.report() for run in self._runs.values()]

    def read(self, request: Request) -> Errand:
        if request.host == _STORAGE:
            return self._read_storage(request)
        match request.method, unquote(request.path).strip("/").split("/"):
            case "POST", ["v2", "acts" | "actors", name, way] if name in _ACTORS and way in ("runs", _SYNC):
                fields = _ACTORS[name].jobs(self.world, request.json())
                jobs = [job for listed in fields.values() for job in listed]
                start = partial(self._start, request, name, fields)
                ids, kinds = [job.id for job in jobs], [job.kind for job in jobs]
                plays = {str(effect): start for effect in _RUN_EFFECTS if name in actors_playing(effect)}
                return Errand(partial(start, None), ids=ids, kinds=kinds, actor=name, plays=plays)
            case "GET", ["v2", "acts" | "actors", name, "runs"] if name in _ACTORS:
                return Errand(partial(self._list, request, name), is_call=False, actor=name)
            case "GET", ["v2", "users", "me", "limits"]:
                return Errand(self._limits, is_call=False)
            case _, ["v2", "actor-runs", run_id, *rest] if run_id in self._runs:
                return self._read_run(request, self._runs[run_id], rest)
            case _, ["v2", "datasets", store, *rest] if store[1:] in self._runs:
                return self._read_run(request, self._runs[store[1:]], ["dataset", *rest])
            case _, ["v2", "key-value-stores", store, *rest] if store[1:] in self._runs:
                return self._read_run(request, self._runs[store[1:]], ["key-value-store", *rest])
        return Errand(partial(self.error, request, 404), is_call=False)

    def _read_run(self, request: Request, run: Run, path: list[str]) -> Errand:
        errand = partial(Errand, ids=run.ids, is_call=False, actor=run.actor_name)
        match request.method, path:
            case "GET", []:
                return errand(partial(_polled, request, run, 200))
            case "GET", ["dataset", "items"]:
                answer, empty = partial(_items, request, run, 200), partial(_no_items, request, run)
                return errand(answer, identity=IDENTITY, kinds=run.kinds, plays={"empty_dataset": empty})
            case "GET", ["key-value-store", "records", "INPUT"]:
                elsewhere = redirect(f"https://{_STORAGE}{_signed_input(run.id)}", 302)
                return errand(partial(_input, run), plays={"input_redirect": lambda _: elsewhere})
            case "POST", ["abort"]:
                return errand(partial(self._abort, run))
        return errand(partial(self.error, request, 404))

    def _read_storage(self, request: Request) -> Errand:
        run = self._runs.get(request.path.removeprefix("/S").removesuffix("/INPUT"))
        if run and request.target == _signed_input(run.id):
            return Errand(partial(_input, run), ids=run.ids, is_call=False, actor=run.actor_name)
        return Errand(partial(text_reply, "The signature is not valid", 403), is_call=False)

    def key(self, request: Request) -> str | None:
        return bearer(request) or request.query.get("token")

    def deny(self, request: Request) -> Reply | None:
        if self.key(request) or request.host == _STORAGE:
            return None
        return _error(402, "x402-payment-required", "Payment or a token is required")

    def throttle(self, request: Request) -> Reply | None:
        if request.method != "POST" or not request.path.endswith(("/runs", _SYNC)) or not self._is_limited:
            return None
        most_runs, most_gb = self._plan
        active = self._running()
        if len(active) >= most_runs:
            return _error(402, "concurrent-runs-limit-exceeded", f"At most {most_runs} runs can be under way")
        actor = _ACTORS.get(unquote(request.path).split("/")[-2])
        if actor and sum(run.memory for run in active) + memory_of(request, actor) > most_gb * 1024:
            return _error(402, "actor-memory-limit-exceeded", f"Runs can use {most_gb} GB together")
        return None

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        kind, message = _ERRORS.get(status, ("internal-server-error", phrase(status)))
        return _error(status, kind, detail or message)

    @property
    def _is_limited(self) -> bool:
        return self.scale is not None or self.name in self.world.options["quotas"]

    @property
    def _plan(self) -> tuple[int, int]:
        """Runs and gigabytes at once: the free plan under real limits, else the largest."""
        runs, gigabytes = (256, 512) if self.scale is None else (25, 16)
        return self.world.options["quotas"].get(self.name, runs), gigabytes

    def _running(self) -> list[Run]:
        self.settle()
        return self._unsettled

    def _start(self, request: Request, name: str, fields: Mapping[str, list[Job]], mishap: Mishap | None) -> Reply:
        actor = _ACTORS[name]
        memory = memory_of(request, actor)
        for field, listed in fields.items():
            if positions := ",".join(str(at) for at, job in enumerate(listed) if job.refused):
                where = f"Values in input.{field} at positions [{positions}]"
                raise BadRequest(f"Input is not valid: {where} must match the pattern")
        if not (jobs := [job for listed in fields.values() for job in listed]):
            raise BadRequest(f"Input is not valid: input.{' or '.join(fields)} is required")
        if memory < 128 or memory.bit_count() != 1:
            raise BadRequest("memory must be a power of two, from 128")
        if cap_of(request) < actor.lowest_cap:
            message = f"Maximum cost per run is less than the allowed minimum of ${actor.lowest_cap / 1e6:.2f}"
            refusal = _error(400, "max-total-charge-usd-below-minimum", message)
            refusal.unanswered = None
            return refusal

        if mishap and mishap.effect in FALSE_ITEMS:
            jobs = falsified(self.world, actor, request.json(), fields, mishap)
        run = Run(self.world, secrets.token_hex(9)[:17], name, actor, request, jobs, mishap)
        if request.path.endswith(_SYNC):
            reply = Reply(201, later=partial(self._run_through, request, run))
        elif request.number("waitForFinish", 0):
            reply = _polled(request, run, 201)
        else:
            reply = json_reply({"data": run.just_started()}, 201)
        self._runs[run.id] = run
        self._unsettled.append(run)
        self.settle()
        reply.starts_run = True
        return reply

    async def _run_through(self, request: Request, run: Run) -> Reply:
        await run.wait_finished(300)
        if not run.finished:
            return self.error(request, 408)
        if run.status != "SUCCEEDED":
            return _error(400, "run-failed", f"Actor run did not succeed (run ID: {run.id}, status: {run.status})")
        return _items(request, run, 201)

    def _abort(self, run: Run) -> Reply:
        run.abort()
        return json_reply({"data": run.details()})

    def _list(self, request: Request, name: str) -> Reply:
        try:
            after = datetime.fromisoformat(request.query.get("startedAfter", "1970-01-01T00:00Z")).timestamp()
        except ValueError:
            raise BadRequest("startedAfter must be an ISO 8601 time") from None
        statuses = request.listed("status") if "status" in request.query else None
        runs = [
            run
            for run in self._runs.values()
            if run.actor_name == name and run.request.at >= after and (not statuses or run.status in statuses)
        ]
        descending = request.query.get("desc") in ("1", "true")
        offset, limit = int(request.number("offset", 0)), int(min(request.number("limit", 1000), 1000))
        items = [run.summary() for run in (runs[::-1] if descending else runs)[offset : offset + limit]]
        page = {"total": len(runs), "offset": offset, "limit": limit, "desc": descending, "count": len(items)}
        return json_reply({"data": page | {"items": items}})

    def _limits(self) -> Reply:
        most_runs, most_gb = self._plan
        spent = sum(run.price(len(run.items_so_far())) for run in self._runs.values())
        limits = {
            "maxMonthlyUsageUsd": 10_000,
            "maxConcurrentActorJobs": most_runs,
            "maxActorMemoryGbytes": most_gb,
        }
        current = {"monthlyUsageUsd": spent / 1_000_000, "activeActorJobCount": len(self._running())}
        return json_reply({"data": {"limits": limits, "current": current}})


def _error(status: int, kind: str, message: str) -> Reply:
    return json_reply({"error": {"type": kind, "message": message}}, status)


def _polled(request: Request, run: Run, status: int) -> Reply:
    seconds = min(request.number("waitForFinish", 0), 60)
    if run.finished or not seconds:
        return json_reply({"data": run.details()}, status)

    async def after_waiting() -> Reply:
        await run.wait_finished(seconds)
        return json_reply({"data": run.details()}, status)

    return Reply(status, later=after_waiting)


def _input(run: Run) -> Reply:
    return Reply(200, run.request.body, JSON)


def _signed_input(run_id: str) -> str:
    return f"/S{run_id}/INPUT?signature={Dice(0, 'signature', run_id).code(30)}"


def _items(request: Request, run: Run, status: int) -> Reply:
    return _page(request, run.items_so_far(), status)


def _no_items(request: Request, run: Run, _: Mishap) -> Reply:
    reply = _page(request, [], 200)
    reply.unanswered = set(run.ids)
    return reply


def _page(request: Request, items: list[str], status: int) -> Reply:
    offset, limit = int(request.number("offset", 0)), int(request.number("limit", 999_999_999_999))
    page = items[offset : offset + limit]
    paging = {"Offset": offset, "Limit": limit, "Count": len(page), "Total": len(items)}
    reply = text_reply(f"[{','.join(page)}]", status, JSON)
    return reply.with_headers({f"X-Apify-Pagination-{name}": value for name, value in paging.items()})
