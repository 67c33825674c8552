"""`socialrec export`."""

import sys
from datetime import datetime
from pathlib import Path

import click

from socialrec.cli.options import as_of_option, from_option, sandbox_option, to_option
from socialrec.cli.output import opened
from socialrec.errors import UsageError
from socialrec.reports.words import counted
lazy from socialrec.cli.running import run, settings_for
lazy from socialrec.export.formats import FORMATS
lazy from socialrec.export.tables import TABLES, export_pages
lazy from socialrec.export.token_pages import open_crew
lazy from socialrec.reports.as_of import to_as_of
lazy from socialrec.store import open_database

_TABLES = ("signals", "entries", "changes", "tokens", "contents", "accounts", "venues", "token_links", "metric_series")
_FORMAT_OF = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".parquet": "parquet"}


@click.command()
@click.argument("table", type=click.Choice(_TABLES), default="signals", metavar="[TABLE]")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="The file to write.  [default: standard output]",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["jsonl", "csv", "parquet"]),
    help="[default: by the file's ending, else jsonl]",
)
@from_option()
@to_option()
@as_of_option
@sandbox_option
def export(
    table: str,
    output: Path,
    format_name: str | None,
    start: datetime | None,
    end: datetime | None,
    as_of: str | None,
    sandbox: bool,
) -> None:
    """Write stored data as JSON Lines, CSV or Parquet.

    TABLE is `signals` (the default: a row for each token), `entries` (a flat row for each link), `changes`,
    or a collection: tokens, contents, accounts, venues, token_links, metric_series. Tokens and links are
    filtered by launch time, and the others by observation time. The first two show each token as it met
    its links.
    """

    chosen, when = format_name or _format_of(output), to_as_of(as_of)
    if chosen == "parquet" and str(output) == "-" and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal; name a file with --output")

    async def write_all() -> int:
        settings = settings_for(sandbox)
        async with open_database(settings) as database, open_crew(settings) as crew:
            count, pages = 0, export_pages(database, table, start, end, when, crew)
            with opened(output) as stream, FORMATS[chosen](stream, TABLES[table].columns) as write:
                async for rows in pages:
                    write(rows)
                    count += len(rows)
        return count

    count = run(write_all)
    hint = "" if count or sandbox or start or end else " For what a --sandbox run stored, add --sandbox."
    click.echo(f"Exported {counted(count, 'row')} of {table}.{hint}", err=True)


def _format_of(output: Path) -> str:
    if output.suffix and output.suffix.lower() not in _FORMAT_OF:
        raise UsageError(f"{output.name} does not end in .jsonl, .csv or .parquet, so say which with --format")
    return _FORMAT_OF.get(output.suffix.lower(), "jsonl")
