"""`socialrec show`."""

import sys

import click

from socialrec.cli import EXIT_FAILED
from socialrec.cli.options import as_of_option, json_option, sandbox_option
lazy from socialrec.cli.running import read
lazy from socialrec.cli.tree import token_tree
lazy from socialrec.inputs.addresses import to_address
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.as_of import to_as_of
lazy from socialrec.reports.token import TokenReport, token_report, why_not_stored
lazy from socialrec.store import Database


@click.command()
@click.argument("address")
@as_of_option
@sandbox_option
@json_option
def show(address: str, as_of: str | None, sandbox: bool, as_json: bool) -> None:
    """Show a stored token, what its links showed, what has changed since, and its signals.

    It makes no request. The exit status is 1 if the token is not stored.
    """

    async def look(database: Database) -> TokenReport | str | None:
        return await token_report(database, address, when) or await why_not_stored(database, address)

    address, when = to_address(address), to_as_of(as_of)
    report = read(sandbox, look)
    if isinstance(report, str):
        click.echo(f"socialrec: {report}. `socialrec retry` asks again now.", err=True)
        sys.exit(EXIT_FAILED)
    if report is None:
        advice = (
            f"`socialrec record {address} --sandbox` records it."
            if sandbox
            else f"`socialrec record {address}` records it. For what a --sandbox run stored, add --sandbox."
        )
        click.echo(f"socialrec: {address} is not stored. {advice}", err=True)
        sys.exit(EXIT_FAILED)
    click.echo(to_json(report, indent=2) if as_json else token_tree(report))
