"""What each page reads."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from socialrec.errors import InputError, StoreError
from socialrec.inputs.addresses import ADDRESS
from socialrec.inspector.chart import spend_chart
from socialrec.inspector.picture import pictures, sharers_url
from socialrec.inspector.rendering import Renderer, token_path, who_path
from socialrec.model import utc_now
from socialrec.platforms.links import classify_raw
from socialrec.platforms.traits import TRACKER
from socialrec.reports import overview
from socialrec.reports.neighbours import neighbours
from socialrec.reports.search import MAX_FOUND, by_symbol
from socialrec.reports.token import report_on, token_facts, why_no_links, why_not_stored
from socialrec.reports.who import ACCOUNT, who
from socialrec.settings import Settings
from socialrec.store import Database
from socialrec.store.sharing import list_tokens

if TYPE_CHECKING:
    from socialrec.api.statistics import Statistics

_Page = Callable[[Request], Awaitable[Response]]
_LISTED_EVIDENCE = 10


def routes(database: Database, settings: Settings, statistics: Callable[[], Statistics]) -> list[Route]:
    """To be mounted at `/`. They only read, and they check no credentials."""
    pages = _Pages(database, settings, statistics)
    paths = {
        "/": pages.overview,
        "/search": pages.search,
        "/token/{address}": pages.token,
        "/links": pages.who,
    }
    return [Route(path, pages.with_errors_shown(page), name=page.__name__) for path, page in paths.items()]


class _Pages:
    def __init__(self, database: Database, settings: Settings, statistics: Callable[[], Statistics]) -> None:
        self._database = database
        self._settings = settings
        self._statistics = statistics
        self._render = Renderer().page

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
            chart=spend_chart(found.days),
            paused=self._statistics().paused,
        )

    async def search(self, request: Request) -> Response:
        query = request.query_params.get("q", "").strip()
        if not query:
            return RedirectResponse("/", 303)
        if ADDRESS.fullmatch(query):
            return RedirectResponse(token_path(query), 303)
        tokens = await by_symbol(self._database, query)
        is_url = query.startswith((TRACKER, ACCOUNT, "ipfs://", "ar://")) or classify_raw(query) is not None
        if is_url and not tokens:
            return RedirectResponse(who_path(query), 303)
        return self._render("search", query=query, tokens=tokens, most=MAX_FOUND, is_url=is_url)

    async def token(self, request: Request) -> Response:
        address = request.path_params["address"]
        facts = await token_facts(self._database, address)
        if facts is None:
            text = (
                await why_not_stored(self._database, address) or f"No token with the address {address[:100]} is stored."
            )
            return self._render("message", status=404, title="Not recorded", text=text)
        report = await report_on(self._database, facts)
        named = {
            each for signal in report.signals for each in signal.evidence[:_LISTED_EVIDENCE] if isinstance(each, str)
        }
        return self._render(
            "token",
            token=report,
            pictures=pictures(report, await neighbours(self._database, facts)),
            named=await list_tokens(self._database, named),
            listed_evidence=_LISTED_EVIDENCE,
            sharers_url=sharers_url,
            why_no_links=why_no_links(report),
        )

    async def who(self, request: Request) -> Response:
        url, after = request.query_params.get("url", ""), request.query_params.get("after")
        report = await who(self._database, url, after=after)
        return self._render("who", query=report.url, report=report, is_first_page=after is None)
