"""The commands that change what is stored, with no request: `reparse` and `forget`."""

import sys
from collections.abc import Iterator

import click
lazy import attrs

from socialrec.cli import EXIT_UNDONE
from socialrec.cli.options import json_option, sandbox_option
lazy from socialrec.cli.running import read, settings_for
lazy from socialrec.inputs.addresses import to_address
lazy from socialrec.jsonable import to_json
lazy from socialrec.reports.words import counted
lazy from socialrec.upkeep.forget import forget as forget_tokens
lazy from socialrec.upkeep.reparse import Reparsed
lazy from socialrec.upkeep.reparse import reparse as reparse_all


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@sandbox_option
@json_option
def reparse(dry_run: bool, sandbox: bool, as_json: bool) -> None:
    """Read the stored replies again, and rebuild the graph.

    It makes no request. Run it after an upgrade that mends a parser: what was paid for is read anew, and entries
    that were `invalid` or `pending` are settled where that is now possible. After a stop it goes on from there.
    """
    settings = settings_for(sandbox)
    done = read(sandbox, lambda database: reparse_all(database, settings, dry_run=dry_run), write=not dry_run)
    if as_json:
        click.echo(to_json({"dry_run": dry_run, **attrs.asdict(done)}, indent=2))
    else:
        click.echo("\n".join(_lines(done, dry_run)))


def _lines(done: Reparsed, dry_run: bool) -> Iterator[str]:
    yield f"Read {counted(done.replies, 'reply', 'replies')} again, for {counted(done.tokens, 'token')}."
    for title, changes in (("Observations", done.observations), ("Entries", done.entries), ("Rows", done.rows)):
        if changes:
            yield f"{title} that {'would change' if dry_run else 'changed'}:"
            yield from (f"  {count:>9,}  {what}" for what, count in sorted(changes.items()))
    if not (done.observations or done.entries or done.rows):
        yield "Nothing would change." if dry_run else "Nothing changed."
    if done.unreadable:
        yield f"{counted(done.unreadable, 'observation')} kept the old facts, as today's parsers cannot read the reply."
    if done.unconverged and not dry_run:
        yield f"{counted(done.unconverged, 'token')} still unfinished: `socialrec retry` makes the requests."


@click.command()
@click.argument("addresses", nargs=-1, required=True, metavar="ADDRESS...")
@sandbox_option
@json_option
def forget(addresses: tuple[str, ...], sandbox: bool, as_json: bool) -> None:
    """Remove tokens, their links, and the objects that only they linked.

    What was observed of the targets stays, so recording a token again pays for nothing twice. The exit status is 3
    if one of them was not stored.
    """
    checked = list(dict.fromkeys(map(to_address, addresses)))
    done = read(sandbox, lambda database: forget_tokens(database, checked))
    if as_json:
        click.echo(to_json(attrs.asdict(done), indent=2))
    else:
        tokens, links = counted(done.tokens, "token"), counted(done.links, "link")
        click.echo(f"Forgot {tokens}, {links} and {counted(done.objects, 'object')}.")
        for address in done.not_stored:
            click.echo(f"{address} was not stored.")
    sys.exit(EXIT_UNDONE if done.not_stored else 0)
