"""`socialrec verify`."""

import sys

import click
lazy import attrs

from socialrec.cli import EXIT_FAILED
from socialrec.cli.options import json_option, sandbox_option
lazy from socialrec.cli.running import read
lazy from socialrec.cli.text import printable
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.verify import verify as check


@click.command()
@sandbox_option
@json_option
def verify(sandbox: bool, as_json: bool) -> None:
    """Check that the stored graph is whole.

    The exit status is 1 if it is not. Run it while nothing is recording.
    """

    verdict = read(sandbox, check)
    if as_json:
        click.echo(to_json({"clean": verdict.clean, **attrs.asdict(verdict)}, indent=2))
    else:
        click.echo("Checked " + ", ".join(f"{count:,} {name}" for name, count in verdict.rows.items()) + ".")
        for violation in verdict.violations:
            click.echo(f"Broken {violation.count:,} times: {violation.rule}")
            click.echo("\n".join(f"  {printable(example)}" for example in violation.examples))
        if verdict.clean:
            click.echo("Clean.")
        elif verdict.unconverged:
            click.echo("Some tokens are unfinished. If a run was killed, `socialrec retry` completes its writes.")
    if not (sandbox or verdict.rows["tokens"]):
        click.echo("This database is empty. To check what a --sandbox run stored, add --sandbox.", err=True)
    sys.exit(0 if verdict.clean else EXIT_FAILED)
