"""`socialrec events`."""

import sys
from datetime import datetime

import click

from socialrec.cli.options import from_option, json_option, to_option


@click.group()
def events() -> None:
    """Work with the event `token.social.recorded`."""


@events.command()
@from_option(required=True)
@to_option(help="Before this time.  [default: now]")
@click.option("--rate", type=float, default=100, show_default=True, metavar="N", help="Events a second.")
@json_option
def replay(start: datetime, end: datetime | None, rate: float, as_json: bool) -> None:
    """Send the events of a time range again.

    The range is of `social_recorded_at`, and they go out oldest first, to every consumer. Nothing is looked up.
    """
    from socialrec.broker import replay as replaying
    from socialrec.broker.address import BrokerAddress
    from socialrec.cli.running import run, settings_for, until_signal
    from socialrec.jsonable import iso, to_json
    from socialrec.model import utc_now
    from socialrec.reports.words import counted
    from socialrec.store import open_database

    until = end or utc_now()
    if start >= until:
        raise click.BadParameter("it must be before --to", param_hint="--from")
    if not rate > 0:
        raise click.BadParameter("it must be above 0", param_hint="--rate")
    settings = settings_for(sandbox=False)
    address, sent, reached = BrokerAddress.of(settings), 0, start

    def on_sent(count: int, time: datetime) -> None:
        nonlocal sent, reached
        sent, reached = sent + count, time

    async def main() -> int:
        is_complete = False
        try:
            async with until_signal() as interruption, open_database(settings) as database:
                await replaying.replay(database, address, start, until, per_second=rate, on_sent=on_sent)
                is_complete = True
        finally:
            if as_json:
                click.echo(to_json({"events": sent, "complete": is_complete, "reached": reached}, indent=2))
            elif sent or is_complete:
                go_on = "" if is_complete else f" Go on with --from {iso(reached)}."
                click.echo(f"Sent {counted(sent, 'event')}.{go_on}")
        return 128 + interruption.signal if interruption.signal else 0

    sys.exit(run(main))
