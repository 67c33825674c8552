"""`GET /v1/stream`: finished tokens and changes as server-sent events."""

import contextlib
from collections.abc import AsyncIterator

import trio
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from socialrec.errors import StoreError
from socialrec.jsonable import to_json
from socialrec.reports.news import News, as_document
from socialrec.service.asking import MAX_PAGE, count_in, only
from socialrec.service.replies import SAFE_HEADERS
from socialrec.store import Database

PATH = "/v1/stream"
_QUIET_SECONDS = 15


def stream_route(database: Database) -> Route:
    async def stream(request: Request) -> Response:
        query = request.query_params
        only(query, "after", "last")
        after = request.headers.get("last-event-id") or query.get("after")
        news = await News.open(database, after, last=count_in(query, "last", MAX_PAGE) or 0)
        headers = SAFE_HEADERS | {"X-Accel-Buffering": "no"}
        return StreamingResponse(_Events(news), headers=headers, media_type="text/event-stream")

    return Route(PATH, stream)


class _Events(AsyncIterator[str]):
    """The first has only an id, so that a reader which loses its connection before any news misses none."""

    def __init__(self, news: News) -> None:
        self._news = news
        self._has_begun = False

    async def __anext__(self) -> str:
        if not self._has_begun:
            self._has_begun = True
            return f"id: {self._news.position}\n\n"
        with contextlib.suppress(StoreError):
            with trio.move_on_after(_QUIET_SECONDS):
                data = as_document(await anext(self._news))
                return f"id: {self._news.position}\nevent: {data['type']}\ndata: {to_json(data)}\n\n"
            return ": still here\n\n"
        raise StopAsyncIteration
