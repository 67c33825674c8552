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
from socialrec.reports.changes import Change, changes
from socialrec.reports.news import News
from socialrec.reports.pasted import address_in
from socialrec.reports.related import RelatedReport, related
from socialrec.reports.spend import Grouping, SpendReport, spend
from socialrec.reports.token import TokenReport, token_report
from socialrec.reports.verify import Verdict, verify
from socialrec.reports.who import WhoReport, who
from socialrec.settings import Settings
from socialrec.store import Database, open_database


class Reader:
    """Made by `open_reader`. Any number of tasks may use it at once."""

    def __init__(self, database: Database) -> None:
        self._opened = database

    @property
    def _database(self) -> Database:
        return self._opened

    async def token(self, address: str, *, as_of: AsOf | str = None) -> TokenReport | None:
        """Its entries, objects and signals, or None if it is not stored. Raises InputError for a bad address.

        It is as the token met its links, or `as_of` a span after its launch such as `"5m"`, a time, or `"now"`.
        """
        return await token_report(self._database, await address_in(self._database, address), to_as_of(as_of))

    async def evidence(self, address: str, file: IO[bytes]) -> Evidence | None:
        """Write every reply behind a token to the file as gzipped WARC. None if it is not stored."""
        return await write_evidence(self._database, to_address(address), file)

    async def who(self, url: str, *, limit: int = 100, after: str | None = None) -> WhoReport:
        """The tokens that link the URL's target. Give the report's `next` as `after` for the next page."""
        return await who(self._database, url, limit=limit, after=after)

    async def changes(self, since: datetime | None = None, *, address: str | None = None) -> AsyncIterator[Change]:
        """The stored changes, oldest first: all from `since` on, or those that concern one token."""
        async for change in changes(self._database, since, address and to_address(address)):
            yield change

    @contextlib.asynccontextmanager
    async def news(self, after: object = None) -> AsyncIterator[News]:
        """Each finished token with its signals, and each change, from now on or from an earlier `position`."""
        yield await News.open(self._database, None if after is None else str(after))

    async def related(self, address: str, *, limit: int = 100) -> RelatedReport | None:
        """The tokens that share a wallet, links or more with it, strongest first. None if it is not stored."""
        return await related(self._database, await address_in(self._database, address), limit=limit)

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
