"""The pages that list tokens: by what they share, by symbol, and by what became of their links."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from socialrec.errors import InputError
from socialrec.inputs.addresses import to_address
from socialrec.inspector.rendering import Renderer, token_path, who_path
from socialrec.model import Status, Token
from socialrec.reports.overview import WINDOW, why_unfinished
from socialrec.reports.pasted import MAY_BE_A_POOL, Pasted, read_pasted, stored_token_in
from socialrec.reports.token import why_not_stored
from socialrec.reports.who import Sought, Way, WhoReport, as_symbol, list_chosen, seek
from socialrec.reports.words import status_words
from socialrec.store import Database
from socialrec.store.listing import Choice, at_addresses, has_any
from socialrec.store.standing import Wait, latest_with_status, waiting_for

PAGE = 100


class Page(NamedTuple):
    report: WhoReport
    number: int
    latest_first: bool

    @property
    def pages(self) -> int:
        return math.ceil(self.report.total / PAGE)

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE + 1


class Lists:
    def __init__(self, database: Database, renderer: Renderer) -> None:
        self._database = database
        self._render = renderer.page

    async def search(self, request: Request) -> Response:
        pasted = read_pasted(request.query_params.get("q", ""))
        if not pasted.text:
            return RedirectResponse("/", 303)
        if address := await stored_token_in(self._database, pasted):
            return RedirectResponse(token_path(address), 303)
        if pasted.is_about_an_address:
            return await self.not_recorded(pasted)
        symbol, is_link = as_symbol(pasted.text), bool(pasted.key or pasted.urls or pasted.image)
        page = await self._page(request, symbol.choice, symbol.ways_of)
        if is_link and not page.report.total:
            return RedirectResponse(who_path(pasted.text), 303)
        # A bare word may be a handle too.
        other = pasted if is_link else read_pasted("@" + pasted.text)
        also = other.text if (is_link or other.handle) and await self._has_any(other) else None
        if also and not page.report.total:
            return RedirectResponse(who_path(also), 303)
        return self._list(request, page, sought=symbol, query=pasted.text, also=also, advice=_fault_of(pasted.text))

    async def not_recorded(self, pasted: Pasted) -> Response:
        """For an address that is no stored token's. It may be a wallet's."""
        address = next(iter((*pasted.addresses, *pasted.uncased)), pasted.text)
        if pasted.addresses and await self._has_any(read_pasted(address)):
            return RedirectResponse(who_path(address), 303)
        text = await why_not_stored(self._database, address)
        text = text or f"No recorded token has the address {address[:100]}, and none came from such a wallet."
        advice = MAY_BE_A_POOL if pasted.urls else f"`socialrec record {address}` records a token."
        advice = advice if pasted.addresses or pasted.urls else _fault_of(address) or ""
        return self._render("message", status=404, title="Not recorded", text=text, advice=advice, query=pasted.text)

    async def links(self, request: Request) -> Response:
        sought = await seek(self._database, read_pasted(request.query_params.get("url", "")))
        page = await self._page(request, sought.choice, sought.ways_of)
        return self._list(request, page, sought=sought, query=sought.query)

    async def by_status(self, request: Request) -> Response:
        status = request.query_params.get("status", "")
        if status not in Status:
            raise InputError(f"the status must be one of {', '.join(Status)}")
        choice = at_addresses(await latest_with_status(self._database, status, WINDOW))
        page = await self._page(request, choice, lambda token: _entries(token, status))
        advice = f"Among the latest {WINDOW:,} launches."
        return self._list(request, page, title=f"Tokens by link: {status_words(status)}", advice=advice)

    async def unfinished(self, request: Request) -> Response:
        wait = Wait(*(request.query_params.get(name) or None for name in Wait._fields))
        choice = at_addresses(await waiting_for(self._database, wait, WINDOW))
        page = await self._page(request, choice, lambda token: _entries(token, wait.status))
        title, advice = why_unfinished(wait)
        return self._list(request, page, title=title, advice=advice)

    async def _has_any(self, pasted: Pasted) -> bool:
        return await has_any(self._database, (await seek(self._database, pasted)).choice)

    async def _page(self, request: Request, choice: Choice, ways_of: Callable[[Token], Iterable[Way]]) -> Page:
        digits, latest_first = request.query_params.get("page", "1"), request.query_params.get("order") == "latest"
        if not (digits.isdecimal() and len(digits) < 8 and (number := int(digits))):
            raise InputError("`page` must be a whole number from 1")
        skip = (number - 1) * PAGE
        report = await list_chosen(self._database, "", choice, ways_of, PAGE, skip=skip, latest_first=latest_first)
        return Page(report, number, latest_first)

    def _list(self, request: Request, page: Page, *, sought: Sought | None = None, **values: str | None) -> Response:
        def here(**changes: object) -> str:
            return f"{request.url.path}?{request.url.include_query_params(**changes).query}"

        shown = {"title": None, "also": None} | values
        return self._render("list", status=200, has_script=False, page=page, sought=sought, here=here, **shown)


def _entries(token: Token, status: str | None) -> list[Way]:
    return [Way("link", each.url, each.status.value, each.reason) for each in token.entries if each.status == status]


def _fault_of(text: str) -> str | None:
    """What is wrong with something that was meant as an address."""
    if len(text) > 24 or text.startswith("0x") or "…" in text or "..." in text:
        try:
            to_address(text)
        except InputError as error:
            return f"{error}."
    return None
