"""`socialrec db`: the built-in MongoDB, and pruning any."""

lazy import json
lazy from datetime import datetime
lazy from pathlib import Path

import click
lazy import attrs

from socialrec.cli.options import json_option, sandbox_option, time_option
from socialrec.errors import StoreError
lazy from socialrec.cli.running import read
lazy from socialrec.config import load_settings
lazy from socialrec.jsonable import to_json
lazy from socialrec.local import server
lazy from socialrec.local.server import ServerStatus
lazy from socialrec.reports.words import counted, moment
lazy from socialrec.store.replies import prune_replies


@click.group()
def db() -> None:
    """Start, stop or inspect the built-in MongoDB, or prune old replies.

    Other commands start and stop it by themselves. Keep it up to look at the data with another tool.
    """


@db.command()
@json_option
def start(as_json: bool) -> None:
    """Keep it up until `db stop`, and print its URI."""

    started = server.start(_home())
    click.echo(_as_json(started) if as_json else started.uri)


@db.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop it, and wait until it has stopped."""

    if not server.stop(_home()):
        raise StoreError("The built-in MongoDB is still in use. It will stop when the last command ends.")
    stopped = server.ServerStatus("stopped")
    click.echo(_as_json(stopped) if as_json else _as_text(stopped))


@db.command()
@json_option
def status(as_json: bool) -> None:
    """Show its state, process id and URI."""

    found = server.status(_home())
    click.echo(_as_json(found) if as_json else _as_text(found))


@db.command()
@time_option("--before", required=True, help="ISO 8601; UTC if it has no zone.")
@sandbox_option
@json_option
def prune(before: datetime, sandbox: bool, as_json: bool) -> None:
    """Drop the free replies from before a time.

    Their observations stay, and so does every reply that was paid for. `reparse` and `evidence` can no longer use
    the dropped ones.
    """

    replies, bodies = read(sandbox, lambda database: prune_replies(database, before))
    if as_json:
        click.echo(to_json({"replies": replies, "bodies": bodies}, indent=2))
    else:
        dropped = f"{counted(replies, 'free reply', 'free replies')} and {counted(bodies, 'body', 'bodies')}"
        click.echo(f"Dropped {dropped} from before {moment(before)}. Their observations stay.")


def _home() -> Path:

    settings = load_settings()
    if settings.mongo_uri:
        click.echo("A MongoDB URI is set, so other commands use that server and not the built-in one.", err=True)
    return settings.home


def _as_json(found: ServerStatus) -> str:

    return json.dumps(attrs.asdict(found))


def _as_text(found: ServerStatus) -> str:
    state: str = found.state
    if state == "running":
        state += " until `socialrec db stop`" if found.kept else " while commands use it"
    facts = {"state": state, "pid": found.pid, "uri": found.uri}
    return "\n".join(f"{name:<6} {value}" for name, value in facts.items() if value)
