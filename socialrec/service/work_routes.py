"""The routes that start work, and so spend money, and the one that polls it."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from socialrec.api.operation import to_reopenable
from socialrec.service.asking import body_of, count_in, names_in, only, time_in
from socialrec.service.data_routes import stored_report
from socialrec.service.jobs import MAX_RUNNING, Work
from socialrec.service.parts import Parts
from socialrec.service.replies import json_reply
from socialrec.sources.chain.history import check_range

_MAX_LIMIT = 10**9


def work_routes(parts: Parts) -> list[Route]:
    context = parts.context

    async def start(kind: str, work: Work) -> Response:
        if job := await parts.jobs.start(kind, work):
            return json_reply(job, 202, {"Location": f"/v1/jobs/{job.id}"})
        raise HTTPException(429, f"{MAX_RUNNING} jobs are running already", {"Retry-After": "30"})

    async def reconcile(request: Request) -> Response:
        body = await body_of(request)
        only(body, "from", "to", "limit")
        first, end, limit = time_in(body, "from"), time_in(body, "to"), count_in(body, "limit", _MAX_LIMIT)
        check_range(first, end)
        return await start("reconcile", lambda operation: operation.backfill(first, end, limit))

    async def retry(request: Request) -> Response:
        body = await body_of(request)
        only(body, "reopen")
        reopen = to_reopenable(names_in(body, "reopen"))
        return await start("retry", lambda operation: operation.retry(reopen))

    async def job(request: Request) -> Response:
        if found := await parts.jobs.read(request.path_params["id"]):
            return json_reply(found)
        raise HTTPException(404, "there is no such job")

    async def record_now(request: Request) -> Response:
        result = await parts.recorder.record(await body_of(request))
        if result.token is None:
            raise HTTPException(404, f"the upstream does not know {result.address}; nothing was stored")
        return json_reply(await stored_report(context.database, result.address))

    routes = [
        Route("/v1/social-reconcile/reconcile", reconcile, methods=["POST"]),
        Route("/v1/social-reconcile/retry", retry, methods=["POST"]),
        Route("/v1/jobs/{id}", job),
    ]
    if context.settings.env != "prod":
        routes.append(Route("/v1/social-record-test", record_now, methods=["POST"]))
    return routes
