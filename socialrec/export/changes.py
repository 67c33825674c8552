"""One row for each change."""

import attrs

from socialrec.export.table import Pages, Table, columns
from socialrec.model import Document
from socialrec.reports.as_of import AsOf
from socialrec.store import Database
from socialrec.store.changes import change_pages


async def _pages(database: Database, period: Document | None, as_of: AsOf) -> Pages:
    async for page in change_pages(database, period):
        yield [attrs.asdict(each) | {"kind": each.kind.value, "addresses": list(each.addresses)} for each in page]


CHANGES = Table(columns("id:int kind at:time url before:json after:json token_count:int addresses:json"), _pages)
