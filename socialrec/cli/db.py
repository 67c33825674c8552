"""`socialrec db`: the built-in MongoDB."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from socialrec.cli.options import json_option
from socialrec.errors import StoreError

if TYPE_CHECKING:
    from pathlib import Path

    from socialrec.local.server import ServerStatus


@click.group()
def db() -> None:
    """Start, stop or inspect the built-in MongoDB.

    Other commands start and stop it by themselves. Keep it up to look at the data with another tool.
    """


@db.command()
@json_option
def start(as_json: bool) -> None:
    """Keep it up until `db stop`, and print its URI."""
    from socialrec.local import server

    started = server.start(_home())
    click.echo(_as_json(started) if as_json else started.uri)


@db.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop it, and wait until it has stopped."""
    from socialrec.local import server

    if not server.stop(_home()):
        raise StoreError("The built-in MongoDB is still in use. It will stop when the last command ends.")
    stopped = server.ServerStatus("stopped")
    click.echo(_as_json(stopped) if as_json else _as_text(stopped))


@db.command()
@json_option
def status(as_json: bool) -> None:
    """Show its state, process id and URI."""
    from socialrec.local import server

    found = server.status(_home())
    click.echo(_as_json(found) if as_json else _as_text(found))


def _home() -> Path:
    from socialrec.config import load_settings

    settings = load_settings()
    if settings.mongo_uri:
        click.echo("A MongoDB URI is set, so other commands use that server and not the built-in one.", err=True)
    return settings.home


def _as_json(found: ServerStatus) -> str:
    import json

    import attrs

    return json.dumps(attrs.asdict(found))


def _as_text(found: ServerStatus) -> str:
    state: str = found.state
    if state == "running":
        state += " until `socialrec db stop`" if found.kept else " while commands use it"
    facts = {"state": state, "pid": found.pid, "uri": found.uri}
    return "\n".join(f"{name:<6} {value}" for name, value in facts.items() if value)
