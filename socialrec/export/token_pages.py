"""The pages of a table of tokens. In a long export, helper processes make their share of them."""

import contextlib
import itertools
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import NamedTuple

import trio

from actors import plain_errors, together
from socialrec.export.table import Pages, RowMaker, TokenTable
from socialrec.model import Document
from socialrec.pipeline.helpers.process import Failed, Helper, helpers_allowed
from socialrec.reports.as_of import AsOf
from socialrec.settings import Settings
from socialrec.store import Database
from socialrec.store.tokens import addresses_by_launch, count_launched, read_tokens

_PAGE = 1000
_WORTH_HELP = 5000
"""Fewer tokens are done by the time that a helper has started."""


class Page(NamedTuple):
    id: str
    addresses: Sequence[str]


class Rows(NamedTuple):
    id: str
    rows: list[Document]


class ExportCrew:
    """Made by `open_crew`, for one export."""

    def __init__(self, settings: Settings, nursery: trio.Nursery) -> None:
        self.helpers = [Helper() for _ in range(helpers_allowed(settings))]
        self._settings = settings
        self._nursery = nursery

    def start(self, table: TokenTable, as_of: AsOf) -> None:
        for helper in self.helpers:
            self._nursery.start_soon(helper.run, f"{__package__}.helper", (self._settings, table, as_of))


@contextlib.asynccontextmanager
async def open_crew(settings: Settings) -> AsyncIterator[ExportCrew]:
    with plain_errors():
        async with trio.open_nursery() as nursery:
            yield ExportCrew(settings, nursery)
            nursery.cancel_scope.cancel()


async def rows_of(database: Database, make: RowMaker, addresses: Sequence[str]) -> list[Document]:
    """A token that has been forgotten meanwhile has none."""
    tokens = await read_tokens(database, addresses)
    return await make([tokens[address] for address in addresses if address in tokens])


async def token_pages(
    database: Database, table: TokenTable, period: Document | None, as_of: AsOf, crew: ExportCrew | None
) -> Pages:
    make_here = partial(rows_of, database, table.maker(database, as_of))
    helpers = crew.helpers if crew else []
    if crew and helpers and await count_launched(database, period, _WORTH_HELP) == _WORTH_HELP:
        crew.start(table, as_of)

    async def make_in(helper: Helper, addresses: Sequence[str]) -> list[Document] | None:
        with helper.asked(Page(addresses[0], addresses)) as answers:
            [answer] = await answers.take()
        return None if isinstance(answer, Failed) else answer.rows

    async for addresses in addresses_by_launch(database, period, _PAGE * (1 + len(helpers))):
        own, *others = itertools.batched(addresses, _PAGE, strict=False)
        elsewhere = [partial(make_in, helper, page) for helper, page in zip(helpers, others, strict=False)]
        made = await together(partial(make_here, own), *elsewhere)
        for page, rows in zip((own, *others), made, strict=True):
            yield await make_here(page) if rows is None else rows
