"""What is stored, for a host that runs trio. Nothing here writes or makes a request."""

import contextlib
from collections.abc import AsyncIterator
from datetime import date, datetime
from typing import IO

from socialrec.config import load_settings
from socialrec.export.evidence import Evidence, write_evidence
from socialrec.export.tables import export_pages
from socialrec.inputs.addresses import to_address
from socialrec.model import Document
from socialrec.reports.as_of import AsOf, to_as_of
from socialrec.reports.spend import Grouping, SpendReport, spend
from socialrec.reports.token import TokenReport, token_report
from socialrec.reports.verify import Verdict, verify
from socialrec.reports.who import WhoReport, who
from socialrec.settings import Settings
from socialrec.store import Database, open_database


class Reader:
    """Made by `open_reader`. Any number of tasks may use it at once."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def token(self, address: str, *, as_of: AsOf | str = None) -> TokenReport | None:
        """Its entries, objects and signals, or None if it is not stored. Raises InputError for a bad address.

        It is as the token met its links, or `as_of` a span after its launch such as `"5m"`, a time, or `"now"`.
        """
        return await token_report(self._database, to_address(address), to_as_of(as_of))

    async def evidence(self, address: str, file: IO[bytes]) -> Evidence | None:
        """Write every reply behind a token to the file as gzipped WARC. None if it is not stored."""
        return await write_evidence(self._database, to_address(address), file)

    async def who(self, url: str, *, limit: int = 100, after: str | None = None) -> WhoReport:
        """The tokens that link the URL's target. Give the report's `next` as `after` for the next page."""
        return await who(self._database, url, limit=limit, after=after)

    async def spend(self, *, by: Grouping = "provider", since: date | None = None) -> SpendReport:
        return await spend(self._database, by=by, since=since)

    async def verify(self) -> Verdict:
        return await verify(self._database)

    async def export(
        self,
        table: str = "signals",
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        as_of: AsOf | str = None,
    ) -> AsyncIterator[Document]:
        """The rows of `socialrec export`, streamed, with times as `datetime`."""
        async for page in export_pages(self._database, table, start, end, to_as_of(as_of)):
            for row in page:
                yield row


@contextlib.asynccontextmanager
async def open_reader(settings: Settings | None = None) -> AsyncIterator[Reader]:
    """With no `settings` they are read from the environment and `socialrec.toml`."""
    async with open_database(settings or load_settings()) as database:
        yield Reader(database)
