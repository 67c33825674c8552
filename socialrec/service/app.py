"""The HTTP application: the API, the inspector, and the routes for supervisors."""

from functools import cache, partial

import trio
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from socialrec import inspector
from socialrec.errors import SocialrecError
from socialrec.service import stream
from socialrec.service.access import OPEN_PATHS, Access
from socialrec.service.data_routes import data_routes
from socialrec.service.metrics import render_metrics
from socialrec.service.openapi import describe
from socialrec.service.parts import Parts
from socialrec.service.replies import error_reply, json_reply, reply_to_error
from socialrec.service.shapes import Health, Readiness
from socialrec.service.work_routes import work_routes
from socialrec.store import Database
from socialrec.store.awaited import count_awaited
from socialrec.store.events import count_owed

_PROBE_SECONDS = 2
_READ_SECONDS = 30


def make_app(parts: Parts, *, on_loopback: bool) -> Starlette:
    database, settings = parts.context.database, parts.context.settings
    routes = [*_status_routes(parts), *data_routes(database), stream.stream_route(database), *work_routes(parts)]
    described = cache(partial(describe, routes))

    async def openapi(_: Request) -> Response:
        return json_reply(described())

    return Starlette(
        routes=[
            *routes,
            Route("/openapi.json", openapi),
            *inspector.routes(database, settings, parts.recorder.statistics),
        ],
        middleware=[
            Middleware(Access, token=settings.api_token, on_loopback=on_loopback),
            Middleware(_Impatient, database=database),
        ],
        exception_handlers={
            404: inspector.with_missing_page(reply_to_error),
            HTTPException: reply_to_error,
            SocialrecError: reply_to_error,
        },
    )


def _status_routes(parts: Parts) -> list[Route]:
    database = parts.context.database

    async def healthz(_: Request) -> Response:
        return json_reply(Health(alive=True))

    async def readyz(_: Request) -> Response:
        with trio.move_on_after(_PROBE_SECONDS) as probe:
            await database.run(lambda db: db.command("ping"))
        checks = {"mongodb": not probe.cancelled_caught}
        checks |= {f"rabbitmq_{connection.name}": connection.is_up for connection in parts.connections}
        return json_reply(Readiness(all(checks.values()), checks), 200 if all(checks.values()) else 503)

    async def metrics(_: Request) -> Response:
        owed = awaited = None
        with trio.move_on_after(_PROBE_SECONDS):
            owed, awaited = await count_owed(database), await count_awaited(database)
        return Response(render_metrics(parts, owed, awaited), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics)]


class _Impatient:
    """The recorder waits out an outage of MongoDB for many minutes, and a caller should not."""

    def __init__(self, app: ASGIApp, *, database: Database) -> None:
        self._app = app
        self._database = database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in (*OPEN_PATHS, "/metrics"):
            await self._app(scope, receive, send)
            return
        if not self._database.away:
            with trio.move_on_after(
                float("inf") if scope["method"] == "POST" or scope["path"] == stream.PATH else _READ_SECONDS
            ):
                await self._app(scope, receive, send)
                return
        await error_reply(503, "MongoDB does not answer", {"Retry-After": "5"})(scope, receive, send)
