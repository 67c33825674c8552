"""`socialrec show`."""

import sys

import click

from socialrec.cli import EXIT_FAILED
from socialrec.cli.options import json_option, sandbox_option


@click.command()
@click.argument("address")
@sandbox_option
@json_option
def show(address: str, sandbox: bool, as_json: bool) -> None:
    """Show a stored token, what its links lead to, and its signals.

    It makes no request. The exit status is 1 if the token is not stored.
    """
    from socialrec.cli.running import read
    from socialrec.cli.tree import token_tree
    from socialrec.inputs.addresses import to_address
    from socialrec.jsonable import to_json
    from socialrec.reports.token import token_report

    address = to_address(address)
    report = read(sandbox, lambda database: token_report(database, address))
    if report is None:
        advice = (
            f"`socialrec record {address} --sandbox` records it."
            if sandbox
            else f"`socialrec record {address}` records it. For what a --sandbox run stored, add --sandbox."
        )
        click.echo(f"socialrec: {address} is not stored. {advice}", err=True)
        sys.exit(EXIT_FAILED)
    click.echo(to_json(report, indent=2) if as_json else token_tree(report))
