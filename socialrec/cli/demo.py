"""`socialrec demo`."""

import contextlib
import sys
from datetime import timedelta
from functools import partial

import click

from socialrec.cli.options import json_option
lazy from actors import both
lazy from socialrec.api.recorder import open_recorder
lazy from socialrec.cli import EXIT_UNDONE
lazy from socialrec.cli.operating import operate
lazy from socialrec.cli.related import related_lines
lazy from socialrec.cli.running import providers, read, run, settings_for
lazy from socialrec.cli.tree import token_tree
lazy from socialrec.local.server import using
lazy from socialrec.model import utc_now
lazy from socialrec.reports.related import related
lazy from socialrec.reports.token import token_report
lazy from socialrec.sandbox import story
lazy from socialrec.sandbox.samples import sample_tokens
lazy from socialrec.store.tokens import read_token

_TOKENS = 1000


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Record sample tokens in the sandbox and show the result.

    It needs no key, no server and no money.
    """

    click.echo(f"Recording {_TOKENS:,} invented tokens against simulated providers.", err=True)
    settings, tokens = settings_for(sandbox=True), list(sample_tokens(_TOKENS))
    # The built-in MongoDB would stop after the recording, only to be started again.
    with contextlib.nullcontext() if settings.mongo_uri else using(settings.home):
        run(_play_story)
        status = operate(lambda operation: operation.record(tokens), "demo", sandbox=True, as_json=as_json)
        if status in (0, EXIT_UNDONE) and not as_json:
            _show_one()
    sys.exit(status)


async def _play_story() -> None:
    """Each launch is recorded by a clock that is set just after it, and looked at again when its links have changed."""
    ahead = timedelta()
    async with (
        providers(sandbox=True) as (settings, sandbox),
        open_recorder(settings, clock=lambda: utc_now() + ahead) as recorder,
    ):
        if await read_token(recorder.engine.context.database, story.HERO):
            return
        assert sandbox
        await sandbox.configure(plain=True)
        await sandbox.script(*story.AT_LAUNCH)
        for launch in story.LAUNCHES:
            assert launch.created_at
            ahead = launch.created_at + timedelta(seconds=2) - utc_now()
            await recorder.record(launch.id)
        await recorder.retry()  # Their first transactions, which a later sandbox would invent anew.
        await sandbox.script(*story.LATER)
        ahead = story.LATER_AT - utc_now()
        await recorder.refresh([launch.id for launch in story.LAUNCHES[-2:]])


def _show_one() -> None:
    token, relatives = read(
        True, lambda database: both(partial(token_report, database, story.HERO), partial(related, database, story.HERO))
    )
    assert token and relatives
    click.echo(f"\n{len(story.LAUNCHES)} more tell a story. `socialrec show {story.HERO} --sandbox` shows one:\n")
    click.echo(token_tree(token))
    click.echo("\n`socialrec related` says what ties it to others:\n")
    click.echo(related_lines(relatives))
    click.echo(f"\nTo browse them all, open http://127.0.0.1:8787/token/{story.HERO}")
    click.echo("once `socialrec serve --sandbox` runs. Add --watch to see launches come in on the live page.")
