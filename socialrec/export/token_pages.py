"""The pages of a table of tokens. In a long export, helper processes make their share of them."""

import contextlib
from collections import deque
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import NamedTuple

import trio

from actors import Mailbox, plain_errors
from socialrec.export.table import Pages, RowMaker, TokenTable
from socialrec.model import Document
from socialrec.pipeline.helpers.process import Failed, Helper, helpers_allowed
from socialrec.reports.as_of import AsOf
from socialrec.settings import Settings
from socialrec.store import Database
from socialrec.store.tokens import addresses_by_launch, count_launched, read_tokens

_PAGE = 800
"""Tokens and their entries."""
_IN_HAND = 2
"""A helper has its next page before it has finished one."""
_PAGES_AHEAD = 3
"""For each process, so many may wait for an earlier one."""
_WORTH_HELP = 5000
"""Fewer tokens are done by the time that a helper has started."""


class Page(NamedTuple):
    id: str
    addresses: Sequence[str]


class Rows(NamedTuple):
    id: str
    rows: list[Document]


class _Begun(NamedTuple):
    page: Page
    helper: Helper | None
    answers: Mailbox[Rows | Failed]
    asking: contextlib.ExitStack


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

    begun = deque[_Begun]()

    async def finish_first() -> list[Document]:
        with (first := begun.popleft()).asking:
            [answer] = await first.answers.take()
        return await make_here(first.page.addresses) if isinstance(answer, Failed) else answer.rows

    async for addresses in addresses_by_launch(database, period, _PAGE):
        page, asking = Page(addresses[0], addresses), contextlib.ExitStack()
        in_hand = [each.helper for each in begun if not each.answers]
        if helper := next((each for each in helpers if each.is_ready and in_hand.count(each) < _IN_HAND), None):
            answers = asking.enter_context(helper.asked(page))
        else:
            answers = Mailbox[Rows | Failed]()
            answers.post(Rows(page.id, await make_here(addresses)))
        begun.append(_Begun(page, helper, answers, asking))
        while begun and (begun[0].answers or len(begun) > _PAGES_AHEAD * (len(helpers) + 1)):
            yield await finish_first()
    while begun:
        yield await finish_first()
