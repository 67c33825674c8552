"""`socialrec demo`."""

import sys

import click

from socialrec.cli.options import json_option

_TOKENS = 1000


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Record sample tokens in the sandbox and show the result.

    It needs no key, no server and no money.
    """
    from socialrec.cli.operating import operate
    from socialrec.sandbox.samples import sample_tokens

    click.echo(f"Recording {_TOKENS:,} invented tokens against simulated providers.", err=True)
    sys.exit(
        operate(
            lambda operation: operation.record(sample_tokens(_TOKENS)), "demo", sandbox=True, as_json=as_json
        )
    )
