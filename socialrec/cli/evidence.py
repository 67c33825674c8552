"""`socialrec evidence`."""

import sys
from pathlib import Path

import click
lazy import attrs

from socialrec.cli.options import json_option, sandbox_option
from socialrec.cli.output import opened
from socialrec.errors import ServiceError, UsageError
lazy from socialrec.cli.running import read
lazy from socialrec.export.evidence import Evidence, write_evidence
lazy from socialrec.inputs.addresses import to_address
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.words import counted
lazy from socialrec.store import Database


@click.command()
@click.argument("address")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The file to write. It is gzipped unless it ends in .warc.  [default: ADDRESS.warc.gz]",
)
@sandbox_option
@json_option
def evidence(address: str, output: Path | None, sandbox: bool, as_json: bool) -> None:
    """Write every reply behind a token to a WARC file.

    It makes no request. The exit status is 1 if the token is not stored.
    """
    address = to_address(address)
    path = output or Path(f"{address}.warc.gz")
    if str(path) == "-" and (as_json or sys.stdout.isatty()):
        raise UsageError("a WARC file is not for a terminal, nor to go with --json; name a file with --output")

    async def write(database: Database) -> Evidence:
        with opened(path) as file:
            if written := await write_evidence(database, address, file, gzip=path.suffix != ".warc"):
                return written
            hint = "" if sandbox else " For what a --sandbox run stored, add --sandbox."
            raise ServiceError(f"{address} is not stored.{hint}")

    written = read(sandbox, write)
    if as_json:
        click.echo(to_json({"file": str(path), **attrs.asdict(written)}, indent=2))
        return
    lacking = f" {counted(written.without_reply, 'observation')} had no stored reply." if written.without_reply else ""
    click.echo(f"Wrote {counted(written.replies, 'reply', 'replies')} to {path}.{lacking}", err=True)
