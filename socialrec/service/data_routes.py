"""The routes that read the store."""

from datetime import UTC, datetime

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from socialrec.inputs.addresses import to_address
from socialrec.reports.as_of import AsOf, to_as_of
from socialrec.reports.related import related
from socialrec.reports.token import TokenReport, token_report, why_not_stored
from socialrec.reports.who import who
from socialrec.service.asking import DEFAULT_PAGE, MAX_PAGE, count_in, only, position_in, time_in, to_cursor
from socialrec.service.replies import json_reply
from socialrec.service.shapes import ListedToken, TokenPage
from socialrec.store import Database
from socialrec.store.events import recorded_page
from socialrec.store.tokens import to_token

_FIRST, _LAST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


async def stored_report(database: Database, address: str, as_of: AsOf = None) -> TokenReport:
    if report := await token_report(database, address, as_of):
        return report
    raise await _not_stored(database, address)


async def _not_stored(database: Database, address: str) -> HTTPException:
    return HTTPException(404, await why_not_stored(database, address) or f"{address} is not recorded")


def data_routes(database: Database) -> list[Route]:
    async def one_token(request: Request) -> Response:
        only(request.query_params, "as_of")
        address, as_of = to_address(request.path_params["address"]), to_as_of(request.query_params.get("as_of"))
        return json_reply(await stored_report(database, address, as_of))

    async def tokens(request: Request) -> Response:
        query = request.query_params
        only(query, "from", "to", "limit", "after")
        start, end = time_in(query, "from", _FIRST), time_in(query, "to", _LAST)
        limit = count_in(query, "limit", MAX_PAGE) or DEFAULT_PAGE
        found = await recorded_page(database, start, end, position_in(query, "after"), limit + 1)
        last = found[limit - 1] if len(found) > limit else None
        listed = tuple(ListedToken.of(to_token(document)) for document in found[:limit])
        return json_reply(TokenPage(listed, to_cursor((last["social_recorded_at"], last["_id"])) if last else None))

    async def linkers(request: Request) -> Response:
        query = request.query_params
        only(query, "url", "limit", "after")
        limit = count_in(query, "limit", MAX_PAGE) or DEFAULT_PAGE
        return json_reply(await who(database, query.get("url", ""), limit=limit, after=query.get("after")))

    async def relatives(request: Request) -> Response:
        only(request.query_params, "limit")
        address, limit = to_address(request.path_params["address"]), count_in(request.query_params, "limit", MAX_PAGE)
        if report := await related(database, address, limit=limit or DEFAULT_PAGE):
            return json_reply(report)
        raise await _not_stored(database, address)

    return [
        Route("/v1/tokens", tokens),
        Route("/v1/tokens/{address}", one_token),
        Route("/v1/tokens/{address}/related", relatives),
        Route("/v1/who", linkers),
    ]
