"""The ways in: `record`, `backfill`, `watch`, `retry` and `refresh`."""

import sys
from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from socialrec.cli.options import (
    bad_day_option,
    column_option,
    from_option,
    inputs_argument,
    json_option,
    jsonl_option,
    policy_options,
    sandbox_option,
    to_option,
)
lazy from socialrec.cli import distributing
lazy from socialrec.cli.arguments import Inputs
lazy from socialrec.cli.operating import operate

_REOPENABLE = (
    "not_found",
    "suspended",
    "blocked",
    "invalid",
    "exhausted",
    "error",
    "unsupported",
    "skipped_paid",
)

_distribute_option = click.option(
    "--distribute", is_flag=True, help="Put the tokens on RabbitMQ, for `socialrec serve` workers to record."
)


def _runner(distribute: bool) -> Callable[..., int]:
    if distribute:
        return distributing.distribute

    return operate


@click.command()
@inputs_argument
@column_option
@_distribute_option
@policy_options
@sandbox_option
@bad_day_option
@json_option
def record(inputs: tuple[str, ...], columns: dict[str, list[str]], distribute: bool, **options: Any) -> None:
    """Record tokens from files, addresses or standard input.

    A file may be JSON, CSV, TSV, a list of addresses, Parquet or xlsx. A token with no link columns is read
    from an upstream. Ctrl-C stops cleanly, and the same command goes on from there.
    """

    given, operate = Inputs(inputs, columns, sandbox=options["sandbox"]), _runner(distribute)
    sys.exit(operate(lambda operation: operation.record(given.tokens()), f"record {given.name}", **options))


@click.command()
@from_option(required=True)
@to_option(required=True)
@click.option("--limit", type=click.IntRange(min=1), help="Stop after this many tokens that were not stored yet.")
@_distribute_option
@policy_options
@sandbox_option
@bad_day_option
@json_option
def backfill(start: datetime, end: datetime, limit: int | None, distribute: bool, **options: Any) -> None:
    """Record the launches of a time range.

    With no key it reads pump.fun's launches from the chain, and `plan --from --to` says how long that takes. With
    SOCIALREC_SOLANA_TRACKER_API_KEY it lists those of every launchpad.
    """
    job, operate = f"backfill {start.isoformat()} {end.isoformat()}", _runner(distribute)
    sys.exit(operate(lambda operation: operation.backfill(start, end, limit), job, **options))


@click.command()
@policy_options
@sandbox_option
@bad_day_option
@json_option
@jsonl_option
def watch(**options: Any) -> None:
    """Record new launches as they come, until Ctrl-C.

    It needs no key and no broker. pump.fun's come from the chain, and a gap since the last run is filled.

    It prints a line for each finished token and for each change that a second look finds, and fires the rules.
    """

    sys.exit(operate(lambda operation: operation.watch(), "watch", endless=True, **options))


@click.command()
@click.option(
    "--reopen",
    multiple=True,
    type=click.Choice(_REOPENABLE),
    help="Also look up entries with this status, at once.",
)
@policy_options
@sandbox_option
@bad_day_option
@json_option
def retry(reopen: tuple[str, ...], **options: Any) -> None:
    """Take up what is unfinished on all stored tokens.

    That is pending entries, failures that are due, skipped links that have become possible, and the owed parts
    of sites. Each token is charged to the budget that it was recorded under, unless --budget is given.
    """

    sys.exit(operate(lambda operation: operation.retry(reopen), " ".join(["retry", *sorted(reopen)]), **options))


@click.command()
@inputs_argument
@column_option
@policy_options
@sandbox_option
@bad_day_option
@json_option
def refresh(inputs: tuple[str, ...], columns: dict[str, list[str]], **options: Any) -> None:
    """Look at stored tokens again, and pay again.

    Their profiles are read for added links, and their `ok` targets are observed anew. Nothing is overwritten.
    After a cap, Ctrl-C or a kill, the same command goes on from there.
    """

    given = Inputs(inputs, columns, sandbox=options["sandbox"])
    sys.exit(operate(lambda operation: operation.refresh(given.tokens()), f"refresh {given.name}", **options))
