"""`socialrec doctor`."""

import sys
from pathlib import Path
from typing import Any
lazy import contextlib
lazy import logging
lazy from collections.abc import Iterator, Mapping
lazy from decimal import Decimal

import click
lazy import attrs

from socialrec.cli import EXIT_FAILED, EXIT_UNDONE
from socialrec.cli.options import json_option, policy_options, sandbox_option
lazy from socialrec.cli.output import opened
lazy from socialrec.cli.running import named, providers, run, until_signal
lazy from socialrec.cli.text import printable, table
lazy from socialrec.config import PREFIX
lazy from socialrec.doctor import Diagnosis, diagnose, live_prices
lazy from socialrec.doctor.findings import State
lazy from socialrec.doctor.report import bug_report
lazy from socialrec.errors import UsageError
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.words import usd


@click.command()
@click.option("--live", is_flag=True, help="Look up one well-known target on each route. Some are paid.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="With --live: keep the replies in this file, without secrets, for a bug report.",
)
@policy_options
@sandbox_option
@json_option
def doctor(live: bool, save: Path | None, sandbox: bool, as_json: bool, **flags: Any) -> None:
    """Say what is ready, and what each missing key would bring.

    Run it with --live before a large job, to find a bad key or a changed API. That states its price first,
    is paid from the budget, and stores no result.

    The exit status is 1 if a check failed, and 3 if the budget held one back. A missing key is no failure.
    """

    if save and (not live or save == Path("-")):
        raise UsageError("--save needs --live and the name of a file")
    logging.getLogger("socialrec.pipeline").setLevel(logging.WARNING)  # It resumes no unfinished token.

    async def main() -> int:
        async with providers(sandbox, **flags) as (settings, _), until_signal() as interruption:
            if live:
                click.echo(_price_line(live_prices(settings), sandbox), err=True)
            diagnosis = await diagnose(named(settings, "doctor"), live=live)
        if interruption.signal:
            return 128 + interruption.signal
        if saved:
            saved.write(bug_report(diagnosis, settings).encode())
        states = {finding.state for finding in diagnosis.findings}
        status = EXIT_FAILED if State.FAILED in states else EXIT_UNDONE if State.HELD in states else 0
        if as_json:
            shown = attrs.asdict(diagnosis, filter=attrs.filters.exclude("replies"))
            click.echo(to_json({"healthy": not status, **shown}, indent=2))
            return status
        click.echo("\n".join(_lines(diagnosis)))
        if not live:
            click.echo("\nNo provider was called and no key was tried. `socialrec doctor --live` does that.")
        elif diagnosis.servers[0].state is State.FAILED:
            click.echo("\nNo provider was called, since the budget and the rate limits are kept in MongoDB.")
        else:
            click.echo(f"\nSpent {usd(diagnosis.spent_usd)}{' in the sandbox' if sandbox else ''}.")
        return status

    # The file is opened first, so that a wrong path is found before anything is paid.
    with opened(save) if save else contextlib.nullcontext() as saved:
        if (status := run(main)) > 128:
            sys.exit(status)
    if save:
        click.echo(f"The replies are in {save}, without keys. Read it before you share it.", err=True)
    sys.exit(status)


def _price_line(prices: Mapping[str, Decimal], sandbox: bool) -> str:

    if not prices:
        return "These live checks are free."
    parts = ", ".join(f"{name} {usd(price)}" for name, price in prices.items())
    money = " of simulated money" if sandbox else ""
    return f"These live checks cost at most {usd(sum(prices.values(), Decimal()))}{money}: {parts}."


def _lines(diagnosis: Diagnosis) -> Iterator[str]:

    rows = []
    for title, findings in (
        ("Servers", diagnosis.servers),
        ("Providers", diagnosis.providers),
        ("Upstreams", diagnosis.upstreams),
    ):
        rows.append((title, "", "", ""))
        for finding in findings:
            detail = f"set {PREFIX}{finding.missing_key.upper()}" if finding.missing_key else finding.detail
            state = finding.state.replace("_", " ")
            rows.append((f"  {finding.name}", ",".join(finding.platforms), state, printable(detail or "")))
    yield table(rows, left=4)
    notes = [
        f"  {name}: {printable(note)}"
        for finding in diagnosis.findings
        for name, each in [(finding.name, finding), *((f"{finding.name} {r.name}", r) for r in finding.routes)]
        for note in (*([each.detail] if each is not finding and each.state is not State.OK else ()), *each.differences)
        if note
    ]
    if notes:
        yield "\nRoutes that were not read, and fields that differ from what we expect"
        yield from notes
    if advice := {finding.name: finding.advice for finding in diagnosis.findings if finding.advice}:
        yield "\nKeys that are not set"
        yield table([(f"  {name}", text) for name, text in advice.items()], left=2)
