"""`socialrec demo`."""

import contextlib
import sys

import click

from socialrec.cli.options import json_option
lazy from socialrec.cli import EXIT_UNDONE
lazy from socialrec.cli.operating import operate
lazy from socialrec.cli.running import read, settings_for
lazy from socialrec.cli.tree import token_tree
lazy from socialrec.local.server import using
lazy from socialrec.reports.token import most_telling
lazy from socialrec.sandbox.samples import sample_tokens

_TOKENS = 1000


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Record sample tokens in the sandbox and show the result.

    It needs no key, no server and no money.
    """

    click.echo(f"Recording {_TOKENS:,} invented tokens against simulated providers.", err=True)
    settings, tokens = settings_for(sandbox=True), list(sample_tokens(_TOKENS))
    # The built-in MongoDB would stop after the recording, only to be started again.
    with contextlib.nullcontext() if settings.mongo_uri else using(settings.home):
        status = operate(lambda operation: operation.record(tokens), "demo", sandbox=True, as_json=as_json)
        if status in (0, EXIT_UNDONE) and not as_json:
            _show_one([token["address"] for token in tokens])
    sys.exit(status)


def _show_one(addresses: list[str]) -> None:

    report = read(True, lambda database: most_telling(database, addresses))
    click.echo(f"\nOne of them, as `socialrec show {report.address} --sandbox` shows it:\n")
    click.echo(token_tree(report))
    click.echo("\nTo browse them all in the inspector, run `socialrec serve --sandbox` and open http://127.0.0.1:8787/")
