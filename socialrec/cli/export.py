"""`socialrec export`."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO

import click

from socialrec.cli.options import sandbox_option
from socialrec.cli.text import counted, printable
from socialrec.errors import InputError, ServiceError, UsageError

_TABLES = ("signals", "entries", "tokens", "contents", "accounts", "venues", "token_links", "metric_series")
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
@click.option("--from", "start", metavar="TIME", help="From this time on. ISO 8601; UTC if it has no zone.")
@click.option("--to", "end", metavar="TIME", help="Before this time.")
@sandbox_option
def export(
    table: str, output: Path, format_name: str | None, start: str | None, end: str | None, sandbox: bool
) -> None:
    """Write stored data as JSON Lines, CSV or Parquet.

    TABLE is `signals` (the default: a row for each token), `entries` (a flat row for each link), or a
    collection: tokens, contents, accounts, venues, token_links, metric_series. Tokens and links are filtered by
    launch time, and the others by observation time.
    """
    from socialrec.cli.running import read
    from socialrec.export.formats import FORMATS
    from socialrec.export.tables import TABLES, export_pages
    from socialrec.store import Database

    period = _time("--from", start), _time("--to", end)
    chosen = format_name or _format_of(output)
    if chosen == "parquet" and str(output) == "-" and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal; name a file with --output")

    async def write_all(database: Database) -> int:
        count, pages = 0, export_pages(database, table, *period)
        with _opened(output) as stream, FORMATS[chosen](stream, TABLES[table].columns) as write:
            async for rows in pages:
                write(rows)
                count += len(rows)
        return count

    count = read(sandbox, write_all)
    hint = "" if count or sandbox or any(period) else " For what a --sandbox run stored, add --sandbox."
    click.echo(f"Exported {counted(count, 'row')} of {table}.{hint}", err=True)


def _time(flag: str, text: str | None) -> datetime | None:
    from socialrec.inputs import to_time

    try:
        time = to_time(text)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from error
    if time is None and text is not None:
        raise InputError(f"{flag}: give a time such as 2026-08-26T04:00")
    return time


def _format_of(output: Path) -> str:
    if output.suffix and output.suffix.lower() not in _FORMAT_OF:
        raise UsageError(
            f"{output.name} does not end in .jsonl, .csv or .parquet, so say which with --format"
        )
    return _FORMAT_OF.get(output.suffix.lower(), "jsonl")


class _Terminal(io.BytesIO):
    def write(self, data: bytes) -> int:  # type: ignore[override]
        click.echo(printable(data.decode().replace("\r\n", "\n"), lines=True), nl=False)
        return len(data)


@contextlib.contextmanager
def _opened(output: Path) -> Iterator[IO[bytes]]:
    """A file appears only when it is whole, so a failure neither leaves half of one nor spoils the last."""
    try:
        if str(output) == "-":
            yield _Terminal() if sys.stdout.isatty() else sys.stdout.buffer
            sys.stdout.flush()
        elif output.exists() and not output.is_file():
            with output.open("wb") as pipe:
                yield pipe
        else:
            final = output.resolve()
            draft = final.with_name(f"{final.name}.{os.getpid()}.part")
            try:
                with draft.open("wb") as file:
                    yield file
                draft.replace(final)
            finally:
                draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        failure = UsageError if isinstance(error, FileNotFoundError | PermissionError) else ServiceError
        raise failure(f"{output} cannot be written: {error.strerror}") from error
