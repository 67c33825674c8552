"""`socialrec plan`."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any
lazy import contextlib
lazy from collections.abc import Iterator

import click

from socialrec.cli import EXIT_UNDONE
from socialrec.cli.options import column_option, from_option, json_option, policy_options, sandbox_option, to_option
lazy from socialrec.api.planning import plan as price
lazy from socialrec.api.planning import plan_range
lazy from socialrec.cli.arguments import Inputs
lazy from socialrec.cli.output import opened
lazy from socialrec.cli.running import named, providers, run
lazy from socialrec.cli.text import duration, table
lazy from socialrec.config import PREFIX
lazy from socialrec.errors import InputError, UsageError
lazy from socialrec.jsonable import to_json
lazy from socialrec.model import TokenRow
lazy from socialrec.planner import Plan
lazy from socialrec.reports.words import counted, usd
lazy from socialrec.sources.chain.history import RangePlan


@click.command()
@click.argument("inputs", nargs=-1, metavar="[FILE|ADDRESS|-]...")
@from_option(help="With --to and no input: how long `backfill` takes to read this range from the chain.")
@to_option()
@column_option
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the profiles in this file, for `record`.",
)
@click.option("--empty-store", is_flag=True, help="Price it as if nothing were stored. MongoDB is then not needed.")
@policy_options
@sandbox_option
@json_option
def plan(
    inputs: tuple[str, ...],
    start: datetime | None,
    end: datetime | None,
    columns: dict[str, list[str]],
    save: Path | None,
    empty_store: bool,
    sandbox: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Price a run, with no paid call and no write.

    It prices the keys that are set, and says what the others would add. Give it `record`'s options.
    """

    if bool(inputs) == bool(start or end) or bool(start) != bool(end):
        raise UsageError("give files or addresses, or else both --from and --to")
    if start and end:
        ranged = run(partial(_plan_range, start, end, sandbox, flags))
        click.echo(to_json(ranged, indent=2) if as_json else "\n".join(_range_lines(ranged)))
        return
    given = Inputs(inputs, columns, sandbox=sandbox)
    if save == Path("-"):
        raise InputError("--save needs a file, since the plan goes to standard output")
    if save and given.reads(save):
        raise InputError(f"--save would overwrite the input {save}; name another file")

    async def main() -> Plan:
        async with providers(sandbox, **flags) as (settings, _):
            on_row = partial(_save, saved, sandbox) if saved else None
            job = named(settings, f"record {given.name}")
            return await price(given.tokens(), job, empty_store=empty_store, on_row=on_row)

    with opened(save) if save else contextlib.nullcontext() as saved:
        result = run(main)
    if save and sandbox:
        click.echo(
            f"Any links that were added to {save} are the sandbox's, and those rows are read only with --sandbox.",
            err=True,
        )
    click.echo(to_json(result, indent=2) if as_json else "\n".join(_lines(result)))
    sys.exit(EXIT_UNDONE if result.rejected or result.unknown else 0)


async def _plan_range(start: datetime, end: datetime, sandbox: bool, flags: dict[str, Any]) -> RangePlan:
    async with providers(sandbox, **flags) as (settings, _):
        return await plan_range(start, end, settings)


def _range_lines(plan: RangePlan) -> Iterator[str]:
    endpoint = "the public endpoint" if plan.public_endpoint else "your endpoint"
    yield f"About {counted(plan.launches, 'launch', 'launches')} on pump.fun, if they came at today's pace."
    yield (
        f"Reading them takes about {duration(plan.seconds)} on {endpoint}: {counted(plan.listing_requests, 'request')} "
        f"to walk back from now, and one for each launch, at {plan.requests_a_second:g} a second."
    )
    yield "SOCIALREC_SOLANA_RPC_URL with `rates.solana_history`, or a Solana Tracker key, makes it faster."
    yield "What their links cost is known only once they are read, so give `backfill` a --budget."


def _save(file: IO[bytes], sandbox: bool, row: TokenRow) -> None:
    """As a line that reads back as the same token."""

    line: dict[str, object] = {
        "address": row.address,
        "symbol": row.symbol,
        "image": row.image,
        "created_at": row.launched_at,
    }
    details = {"name": row.name, "description": row.description, "creator": row.creator}
    line |= {key: value for key, value in details.items() if value}
    if sandbox and row.source:
        line["invented_by_sandbox"] = True
    if row.links is not None:
        line["links"] = [{"type": field, "url": url} for field, url in row.links]
    file.write(f"{to_json(line)}\n".encode())


def _lines(plan: Plan) -> Iterator[str]:

    rows = [
        (
            name,
            f"{own.lookups:,}",
            f"{own.requests:,}",
            usd(own.expected_usd),
            usd(own.max_usd),
            duration(own.seconds),
        )
        for name, own in plan.providers.items()
    ]
    if rows:
        yield table([("provider", "look-ups", "requests", "expected", "at most", "time"), *rows])
    yield f"{counted(plan.tokens, 'token')}; {counted(plan.reused, 'link')} would be answered by reuse."
    yield f"Expected cost {usd(plan.expected_usd)}, at most {usd(plan.max_usd)}."
    if plan.limited_by:
        yield f"About {duration(plan.seconds)}, set by the limits of {plan.limited_by}."
    if plan.tokens_completed < plan.tokens:
        yield f"{counted(plan.tokens_completed, 'token')} would be completed in this run."
    if plan.needed_usd > plan.expected_usd:
        yield f"The budget stops it early: all of it would cost about {usd(plan.needed_usd)} (see --budget and --cap)."
    for name, own in plan.providers.items():
        if own.over_quota:
            yield f"{counted(own.over_quota, 'request')} to {name} would wait for its quota, and for `socialrec retry`."
    if plan.rejected or plan.unknown:
        yield f"Not counted: {counted(plan.rejected, 'unreadable row')}, {plan.unknown:,} unknown to the upstream."
    if plan.with_keys:
        yield from _key_lines(plan, plan.with_keys)


def _key_lines(plan: Plan, keyed: Plan) -> Iterator[str]:
    yield f"\nWith {', '.join(PREFIX + key.upper() for key in keyed.assumed_keys)} set:"
    for name, own in keyed.providers.items():
        if name not in plan.providers:
            yield f"  {name} would make {counted(own.lookups, 'look-up')}, for {usd(own.expected_usd)}."
    if dropped := [name for name in plan.providers if name not in keyed.providers]:
        yield f"  {', '.join(dropped)} would not be needed."
    yield f"  In all {usd(keyed.expected_usd)}, at most {usd(keyed.max_usd)}, in about {duration(keyed.seconds)}."
    if keyed.needed_usd > keyed.expected_usd:
        yield f"  The budget would stop it early: all of it would cost about {usd(keyed.needed_usd)}."
