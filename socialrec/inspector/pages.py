"""The routes, and the pages of the whole store and of one token."""

import io
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from actors import both
from socialrec.errors import InputError, StoreError
from socialrec.export.evidence import write_evidence
from socialrec.inspector.chart import spend_chart
from socialrec.inspector.lists import Lists
from socialrec.inspector.live import Live
from socialrec.inspector.picture import pictures
from socialrec.inspector.rendering import Renderer, download, token_path
from socialrec.model import utc_now
from socialrec.reports import overview, timeline
from socialrec.reports.headline import headline
from socialrec.reports.pasted import read_pasted, stored_token_in
from socialrec.reports.related import related_to
from socialrec.reports.things import things_of
from socialrec.reports.token import report_on, token_facts, why_no_links
from socialrec.settings import Settings
from socialrec.store import Database
from socialrec.store.replies import read_replies
from socialrec.store.sharing import list_tokens

if TYPE_CHECKING:
    from socialrec.api.statistics import Statistics

_Page = Callable[[Request], Awaitable[Response]]
_Handler = Callable[[Request, Exception], Awaitable[Response]]
_LISTED_EVIDENCE = 10
_LISTED_RELATED = 50


def routes(database: Database, settings: Settings, statistics: Callable[[], Statistics]) -> list[Route]:
    """To be mounted at `/`. They only read, and they check no credentials."""
    renderer = Renderer()
    lists, live = Lists(database, renderer), Live(database, renderer)
    pages = _Pages(database, settings, statistics, renderer, lists)
    paths = {
        "/": pages.overview,
        "/live": live.page,
        "/live/rows": live.rows,
        "/search": lists.search,
        "/links": lists.links,
        "/status": lists.by_status,
        "/unfinished": lists.unfinished,
        "/token/{address}": pages.token,
        "/token/{address}/evidence": pages.evidence,
        "/reply/{id}/{place}": pages.reply,
    }
    return [Route(path, pages.with_errors_shown(page), name=path) for path, page in paths.items()]


def with_missing_page(otherwise: _Handler) -> _Handler:
    """A handler of 404 that gives a browser a page, and leaves the API's errors as they are."""
    renderer = Renderer()

    async def handle(request: Request, error: Exception) -> Response:
        if request.url.path.startswith("/v1/") or "text/html" not in request.headers.get("accept", ""):
            return await otherwise(request, error)
        text = f"There is nothing at {request.url.path[:200]}."
        return renderer.page("message", status=404, title="No such page", text=text)

    return handle


class _Pages:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        statistics: Callable[[], Statistics],
        renderer: Renderer,
        lists: Lists,
    ) -> None:
        self._database = database
        self._settings = settings
        self._statistics = statistics
        self._render = renderer.page
        self._lists = lists

    def with_errors_shown(self, page: _Page) -> _Page:
        async def endpoint(request: Request) -> Response:
            try:
                return await page(request)
            except InputError as error:
                return self._render("message", status=400, title="That cannot be looked up", text=str(error))
            except StoreError as error:
                return self._render("message", status=503, title="The store is away", text=str(error))

        return endpoint

    async def overview(self, _: Request) -> Response:
        found = await overview.overview(self._database, utc_now(), self._settings.policy.daily_budget)
        return self._render(
            "overview",
            overview=found,
            window=overview.WINDOW,
            why_unfinished=overview.why_unfinished,
            chart=spend_chart(found.days),
            paused=self._statistics().paused,
        )

    async def token(self, request: Request) -> Response:
        database, address = self._database, request.path_params["address"]
        if (facts := await token_facts(database, address)) is None:
            pasted = read_pasted(address)
            meant = await stored_token_in(database, pasted)
            return RedirectResponse(token_path(meant), 303) if meant else await self._lists.not_recorded(pasted)
        report, related = await both(
            partial(report_on, database, facts), partial(related_to, database, facts, _LISTED_RELATED)
        )
        named = {
            each for signal in report.signals for each in signal.evidence[:_LISTED_EVIDENCE] if isinstance(each, str)
        }
        return self._render(
            "token",
            token=report,
            headline=headline(facts, report.signals),
            related=related,
            pictures=pictures(related, facts.launched_at),
            timeline=await timeline.timeline(database, facts),
            looks_shown=timeline.LOOKS,
            named=await list_tokens(database, named),
            listed_evidence=_LISTED_EVIDENCE,
            queries={(each.signal, each.entry_url, each.trait.subject): each.query for each in things_of(facts)},
            why_no_links=why_no_links(report),
        )

    async def evidence(self, request: Request) -> Response:
        address, file = request.path_params["address"], io.BytesIO()
        if await write_evidence(self._database, address, file) is None:
            return await self._lists.not_recorded(read_pasted(address))
        return download(file.getvalue(), f"{address}.warc.gz")

    async def reply(self, request: Request) -> Response:
        id, place = request.path_params["id"], request.path_params["place"]
        for reply in await read_replies(self._database, [id] if id.isascii() and id.isalnum() else []):
            for number, exchange in enumerate(reply.exchanges):
                if place == str(number):
                    # As text, a stranger's page does not run when the saved file is opened either.
                    return download(exchange.body, f"reply-{id}-{number}.txt")
        return self._render("message", status=404, title="No such reply", text="It is not stored, or it was pruned.")
