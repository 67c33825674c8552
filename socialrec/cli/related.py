"""`socialrec related`."""

import click

from socialrec.cli.options import json_option, sandbox_option
from socialrec.cli.show import read_about
lazy from socialrec.cli.text import printable
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports import related as reports
lazy from socialrec.reports.words import counted, moment, outcome, shortened


@click.command()
@click.argument("address")
@click.option("--limit", type=int, default=100, show_default=True, help="The most tokens to list.")
@sandbox_option
@json_option
def related(address: str, limit: int, sandbox: bool, as_json: bool) -> None:
    """List the tokens that share a wallet, an account, a site or more with a token, strongest first.

    It goes three hops. What a crowd links ties nobody, and is named once. ADDRESS may be a link or a message that
    holds one. The exit status is 1 if the token is not stored.
    """

    report = read_about(address, sandbox, lambda database, found: reports.related(database, found, limit=limit))
    click.echo(to_json(report, indent=2) if as_json else related_lines(report))


def related_lines(report: reports.RelatedReport) -> str:
    names = {each.address: f"{shortened(each.symbol or '', 16)} {each.address[:4]}…" for each in report.related}
    count = counted(len(report.related), "related token") + (", and there may be more" if report.more else "")
    lines = [f"{shortened(report.symbol or '(no symbol)', 24)}  {report.address}: {count}"]
    for each in report.related:
        launched = moment(each.launched_at) if each.launched_at else "launch time unknown"
        ended = "" if each.graduated is None else f", {outcome(each.graduated)}"
        ended += ", may be a copy" * each.may_be_copy
        lines.append(f"{each.strength:.2f}  {each.address}  {shortened(each.symbol or '', 16)}  {launched}{ended}")
        for tie in each.reasons:
            before = each.path[:-1] if tie == each.path[-1] else ()
            steps = [
                f"{_named(step)} → {names.get(next.shared_with, next.shared_with)}"
                for step, next in zip(before, each.path[1:], strict=False)
            ]
            lines.append("      " + " → ".join([*steps, f"{_named(tie)} ({counted(tie.tokens, 'token')})"]))
    lines += [
        f"A crowd, which ties nobody: {_named(crowd)} ({'famous, ' * crowd.famous}{counted(crowd.tokens, 'token')})"
        for crowd in report.crowds
    ]
    if report.unchecked:
        lines.append(f"Not known or not read, so ties may be missing: {', '.join(report.unchecked)}")
    return "\n".join(map(printable, [*lines, *[reports.CAVEAT] * bool(report.related)]))


def _named(thing: reports.Tie | reports.Crowd) -> str:
    return f"{thing.kind} {shortened(thing.name, 48)}"
