"""`socialrec spend`."""

from datetime import datetime
from typing import Any

import click

from socialrec.cli.options import json_option, sandbox_option
lazy from socialrec.cli.running import read
lazy from socialrec.cli.text import table
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.spend import spend as report_on
lazy from socialrec.reports.words import usd

_HEADER = ("provider", "requests", "items", "billed", "spent", "reused", "reuse saved", "batching saved")


@click.command()
@click.option("--by", type=click.Choice(["provider", "day", "run"]), default="provider", show_default=True)
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), metavar="DAY", help="From this UTC day on.")
@sandbox_option
@json_option
def spend(by: Any, since: datetime | None, sandbox: bool, as_json: bool) -> None:
    """Show what was spent, and what reuse and batching saved.

    A request whose outcome is unknown, as after a kill, counts at its highest price.
    """

    report = read(sandbox, lambda database: report_on(database, by=by, since=since.date() if since else None))
    if as_json:
        click.echo(to_json(report, indent=2))
        return
    rows = [(by, *_HEADER)] + [
        (
            line.period or "",
            line.provider or "total",
            *(f"{count:,}" for count in (line.requests, line.items, line.billed_items)),
            usd(line.spent_usd),
            f"{line.reused:,}",
            usd(line.saved_by_reuse_usd),
            usd(line.saved_by_batching_usd),
        )
        for line in (*report.lines, report.total)
    ]
    click.echo(table([row[1:] for row in rows]) if by == "provider" else table(rows, left=2))
    if not (report.lines or sandbox or since):
        click.echo("Nothing was recorded here. For what a --sandbox run spent, add --sandbox.", err=True)
