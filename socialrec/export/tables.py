"""The tables that can be exported."""

from datetime import UTC, datetime

from socialrec.errors import InputError
from socialrec.export.changes import CHANGES
from socialrec.export.entries import ENTRIES
from socialrec.export.signals import SIGNALS
from socialrec.export.stored import COLLECTIONS
from socialrec.export.table import Pages, Table, TokenTable
from socialrec.export.token_pages import ExportCrew, token_pages
from socialrec.reports.as_of import AsOf
from socialrec.store import Database

TABLES: dict[str, Table | TokenTable] = {"signals": SIGNALS, "entries": ENTRIES, "changes": CHANGES, **COLLECTIONS}


def export_pages(
    database: Database,
    table: str,
    start: datetime | None = None,
    end: datetime | None = None,
    as_of: AsOf = None,
    crew: ExportCrew | None = None,
) -> Pages:
    """The rows from `start` up to but not including `end`. A time with no zone is UTC."""
    if table not in TABLES:
        raise InputError(f"there is no table {table!r}; choose from {', '.join(TABLES)}")
    if table not in ("signals", "entries") and as_of not in (None, "now"):
        raise InputError(f"`{table}` holds the latest of everything; only `signals` and `entries` have an `as of`")
    period = {
        bound: time if time.tzinfo else time.replace(tzinfo=UTC)
        for bound, time in (("$gte", start), ("$lt", end))
        if time
    }
    if start and end and period["$gte"] >= period["$lt"]:
        raise InputError("the start of the period must come before its end")
    if isinstance(chosen := TABLES[table], TokenTable):
        return token_pages(database, chosen, period or None, as_of, crew)
    return chosen.pages(database, period or None, as_of)
