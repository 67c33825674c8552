"""`socialrec show`."""

import sys
from collections.abc import Awaitable, Callable

import click

from socialrec.cli import EXIT_FAILED
from socialrec.cli.options import as_of_option, json_option, sandbox_option
lazy from socialrec.cli.running import read
lazy from socialrec.cli.tree import token_tree
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.as_of import to_as_of
lazy from socialrec.reports.pasted import MAY_BE_A_POOL, address_in
lazy from socialrec.reports.token import token_report, why_not_stored
lazy from socialrec.store import Database


@click.command()
@click.argument("address")
@as_of_option
@sandbox_option
@json_option
def show(address: str, as_of: str | None, sandbox: bool, as_json: bool) -> None:
    """Show a stored token, what its links showed, what has changed since, and its signals.

    ADDRESS may be a link or a message that holds one. It makes no request. The exit status is 1 if the token is
    not stored.
    """

    when = to_as_of(as_of)
    report = read_about(address, sandbox, lambda database, found: token_report(database, found, when))
    click.echo(to_json(report, indent=2) if as_json else token_tree(report))


def read_about[T](pasted: str, sandbox: bool, report_on: Callable[[Database, str], Awaitable[T | None]]) -> T:
    """The report on the token that the user means. If it is not stored, the command ends with what would help."""

    async def look(database: Database) -> tuple[str, T | None, str | None]:
        address = await address_in(database, pasted)
        report = await report_on(database, address)
        return address, report, None if report else await why_not_stored(database, address)

    address, report, why = read(sandbox, look)
    if report:
        return report
    if why:
        said = f"{why}. `socialrec retry` asks again now."
    elif sandbox:
        said = f"{address} is not stored. `socialrec record {address} --sandbox` records it."
    else:
        said = f"{address} is not stored. `socialrec record {address}` records it. "
        said += "For what a --sandbox run stored, add --sandbox."
    click.echo(f"socialrec: {said}{f' {MAY_BE_A_POOL}' * ('/' in pasted)}", err=True)
    sys.exit(EXIT_FAILED)
