"""`socialrec who`."""

import click

from socialrec.cli.options import json_option, sandbox_option
lazy from socialrec.cli.running import read
lazy from socialrec.cli.text import printable, table
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports import who as reports
lazy from socialrec.reports.words import counted, moment, shortened


@click.command()
@click.argument("url")
@click.option("--limit", type=int, default=1000, show_default=True, help="Tokens to a page.")
@click.option("--after", metavar="ADDRESS", help="Go on after this token, the last of the page before.")
@sandbox_option
@json_option
def who(url: str, limit: int, after: str | None, sandbox: bool, as_json: bool) -> None:
    """List the recorded tokens that link a URL, in any spelling.

    A profile also finds its account under other handles, and tokens that link its posts. A site's home page
    finds its other pages. @name, $SYMBOL, a wallet, an image's URL and tracker:ID work too.
    """

    report = read(sandbox, lambda database: reports.who(database, url, limit=limit, after=after))
    if as_json:
        click.echo(to_json(report, indent=2))
        return
    click.echo(f"{printable(report.url)}: {counted(report.total, 'recorded token')}")
    rows = [
        (
            moment(token.launched_at) if token.launched_at else "launch time unknown",
            token.address,
            printable(shortened(token.symbol or "", 16)),
            printable("; ".join(": ".join(filter(None, (reports.HOW[w.how], w.entry_url))) for w in token.links)),
        )
        for token in report.tokens
    ]
    if rows:
        click.echo(table(rows, left=4))
    if report.next:
        click.echo(f"There are more: add --after {report.next}", err=True)
