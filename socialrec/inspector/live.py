"""The live page. The stream only says what is new; rows are made here, where all strangers' text is escaped."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from actors import both
from socialrec.inputs.addresses import is_address
from socialrec.inspector.rendering import Renderer
from socialrec.model.changes import Change
from socialrec.reports.as_of import NEVER
from socialrec.reports.latest import Brief, in_brief
from socialrec.store import Database
from socialrec.store.changes import changes_after, last_change_id
from socialrec.store.sharing import list_latest, list_tokens

_AT_ONCE = 30
_NAMED = 3


class Live:
    def __init__(self, database: Database, renderer: Renderer) -> None:
        self._database = database
        self._render = renderer.page

    async def page(self, _: Request) -> Response:
        latest, last = await both(
            partial(list_latest, self._database, _AT_ONCE), partial(last_change_id, self._database)
        )
        return await self._with_rows("live", [each.address for each in latest], last - _AT_ONCE)

    async def rows(self, request: Request) -> Response:
        """For each `address`, and for the changes from the id `change` on."""
        query = request.query_params
        addresses, change = [each for each in query.getlist("address") if is_address(each)], query.get("change", "")
        after = int(change) - 1 if change.isdecimal() and len(change) < 16 else None
        return await self._with_rows("live_rows", addresses[:_AT_ONCE], after)

    async def _with_rows(self, template: str, addresses: Collection[str], after: int | None) -> Response:
        launches = await in_brief(self._database, addresses)
        changes = [] if after is None else await changes_after(self._database, after, _AT_ONCE)
        rows: list[tuple[datetime, Brief | None, Change | None]] = [
            *((each.token.launched_at or each.token.token.stored_at or NEVER, each, None) for each in launches),
            *((each.at, None, each) for each in changes),
        ]
        return self._render(
            template,
            rows=sorted(rows, key=lambda row: row[0], reverse=True),
            named=await list_tokens(self._database, [a for each in changes for a in each.addresses[:_NAMED]]),
            most_named=_NAMED,
            at_once=_AT_ONCE,
            has_script=template == "live",
        )
