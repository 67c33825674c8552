"""The helper process that makes pages of an export."""

import contextlib
from collections.abc import AsyncIterator

import trio

from socialrec.export.table import TokenTable
from socialrec.export.token_pages import Page, Rows, rows_of
from socialrec.pipeline.helpers.process import Hear, serve
from socialrec.pipeline.helpers.wire import Wire
from socialrec.reports.as_of import AsOf
from socialrec.settings import Settings
from socialrec.store import open_database


@contextlib.asynccontextmanager
async def _open(setup: tuple[Settings, TokenTable, AsOf], wire: Wire, nursery: trio.Nursery) -> AsyncIterator[Hear]:
    async def answer(page: Page) -> None:
        wire.post(Rows(page.id, await rows_of(database, make, page.addresses)))

    settings, table, as_of = setup
    async with open_database(settings) as database:
        make = table.maker(database, as_of)
        yield lambda page: nursery.start_soon(answer, page)


if __name__ == "__main__":
    serve(_open)
