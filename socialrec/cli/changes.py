"""`socialrec changes` and `socialrec rules`."""

from datetime import datetime

import click

from socialrec.cli.options import json_option, jsonl_option, sandbox_option, since_option
from socialrec.errors import SettingsError, UsageError
from socialrec.reports.words import counted
lazy from socialrec.alerts.trial import try_rules
lazy from socialrec.cli.news import line_of, print_news
lazy from socialrec.cli.running import read, settings_for, until_signal
lazy from socialrec.cli.text import printable
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.changes import changes as stored_changes
lazy from socialrec.reports.news import News
lazy from socialrec.store import Database


@click.command()
@since_option
@click.option("--follow", is_flag=True, help="Then print new ones as they come, until Ctrl-C.")
@json_option
@jsonl_option
@sandbox_option
def changes(since: datetime | None, follow: bool, as_json: bool, as_jsonl: bool, sandbox: bool) -> None:
    """List what has changed: links added, posts deleted, accounts renamed, sites gone.

    Changes are found by the second looks of `watch` and `serve`, by `refresh`, and by later tokens with the same link.
    """

    if as_json and follow:
        raise UsageError("--follow never ends, so it cannot print one document; use --jsonl")

    async def main(database: Database) -> None:
        if as_json:
            click.echo(to_json({"changes": [each async for each in stored_changes(database, since)]}, indent=2))
            return
        news, count = await News.open(database, launches=False), 0
        async for change in stored_changes(database, since, up_to=news.position.change):
            click.echo(line_of(change, as_json=as_jsonl, dated=True))
            count += 1
        if follow:
            async with until_signal():
                await print_news(news, as_json=as_jsonl, dated=True)
        elif not count:
            click.echo("No change has been seen.", err=True)

    read(sandbox, main)


@click.group()
def rules() -> None:
    """Work with the [[rules]] of socialrec.toml."""


@rules.command()
@json_option
@sandbox_option
def test(as_json: bool, sandbox: bool) -> None:
    """Check the rules, and count what each would have matched among the stored tokens. Nothing is sent."""
    if not (given := settings_for(sandbox).rules):
        raise SettingsError("there are no [[rules]] in socialrec.toml")
    trials = read(sandbox, lambda database: try_rules(database, given))
    if as_json:
        click.echo(to_json({"rules": trials}, indent=2))
        return
    for trial in trials:
        click.echo(f"{printable(trial.name)}: {counted(trial.tokens, 'token')}, {counted(trial.changes, 'change')}")
        for address in trial.latest:
            click.echo(f"  {address}")
