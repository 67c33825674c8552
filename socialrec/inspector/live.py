"""The live page. The stream only says what is new; rows are made here, where all strangers' text is escaped."""

from collections.abc import Collection

from starlette.requests import Request
from starlette.responses import Response

from socialrec.inputs.addresses import is_address
from socialrec.inspector.rendering import Renderer
from socialrec.reports.as_of import NEVER
from socialrec.reports.latest import in_brief
from socialrec.store import Database
from socialrec.store.sharing import list_latest

_AT_ONCE = 30


class Live:
    def __init__(self, database: Database, renderer: Renderer) -> None:
        self._database = database
        self._render = renderer.page

    async def page(self, _: Request) -> Response:
        latest = await list_latest(self._database, _AT_ONCE)
        return await self._with_rows("live", [each.address for each in latest], with_changes=True)

    async def rows(self, request: Request) -> Response:
        addresses = [each for each in request.query_params.getlist("address") if is_address(each)][:_AT_ONCE]
        return await self._with_rows("live_rows", addresses, with_changes="changes" in request.query_params)

    async def _with_rows(self, template: str, addresses: Collection[str], *, with_changes: bool) -> Response:
        launches = await in_brief(self._database, addresses)
        rows = [(each.token.launched_at or each.token.token.stored_at or NEVER, each, None) for each in launches]
        rows.sort(key=lambda row: row[0], reverse=True)
        return self._render(template, rows=rows, at_once=_AT_ONCE, has_script=template == "live")
