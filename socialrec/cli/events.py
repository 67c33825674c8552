"""`socialrec events`."""

import sys
from collections import Counter
from datetime import datetime

import click

from socialrec.cli import EXIT_UNDONE
from socialrec.cli.options import from_option, json_option, to_option
lazy from socialrec.bridge import open_bridge
lazy from socialrec.broker import replay as replaying
lazy from socialrec.broker import requeue as requeuing
lazy from socialrec.broker.address import BrokerAddress
lazy from socialrec.broker.topology import QUEUES
lazy from socialrec.cli.running import run, settings_for, until_signal
lazy from socialrec.jsonable import iso, to_json
lazy from socialrec.model import utc_now
lazy from socialrec.reports.words import counted
lazy from socialrec.store import open_database


@click.group()
def events() -> None:
    """Send past events again, or take up dead letters."""


@events.command()
@from_option(required=True)
@to_option(help="Before this time.  [default: now]")
@click.option("--rate", type=float, default=100, show_default=True, metavar="N", help="Events a second.")
@json_option
def replay(start: datetime, end: datetime | None, rate: float, as_json: bool) -> None:
    """Send the events of a time range again.

    The range is of `social_recorded_at`, and they go out oldest first, to every consumer. Nothing is looked up.
    """

    until = end or utc_now()
    if start >= until:
        raise click.BadParameter("it must be before --to", param_hint="--from")
    if not rate > 0:
        raise click.BadParameter("it must be above 0", param_hint="--rate")
    settings = settings_for(sandbox=False)
    address, sent, refused, reached = BrokerAddress.of(settings), 0, 0, start

    def on_sent(confirmed: int, not_confirmed: int, time: datetime) -> None:
        nonlocal sent, refused, reached
        sent, refused, reached = sent + confirmed, refused + not_confirmed, time

    async def main() -> int:
        is_complete, pause = False, settings.ask_again_seconds
        try:
            async with until_signal() as interruption, open_database(settings) as database:
                await replaying.replay(
                    database, address, start, until, per_second=rate, retry_seconds=pause, on_sent=on_sent
                )
                is_complete = True
        finally:
            if as_json:
                report = {"events": sent, "refused": refused, "complete": is_complete, "reached": reached}
                click.echo(to_json(report, indent=2))
            elif sent or refused or is_complete:
                owed = f" A full queue refused {refused:,} more, which `socialrec serve` sends when it has room."
                go_on = "" if is_complete else f" Go on with --from {iso(reached)}."
                click.echo(f"Sent {counted(sent, 'event')}.{owed if refused else ''}{go_on}")
        if interruption.signal:
            return 128 + interruption.signal
        return EXIT_UNDONE if refused else 0

    sys.exit(run(main))


@events.command()
@click.option(
    "--queue",
    "names",
    type=click.Choice(["flow", "bulk", "alert"]),
    multiple=True,
    help="Only this queue. Can be repeated.  [default: all]",
)
@json_option
def requeue(names: tuple[str, ...], as_json: bool) -> None:
    """Put dead letters back on their queues.

    Each gets one more try by `socialrec serve`. One that fails again is a dead letter again.
    """

    settings = settings_for(sandbox=False)
    address, moved = BrokerAddress.of(settings), Counter[str]()
    queues = [queue(settings) for name, queue in QUEUES.items() if name in names or not names]

    async def main() -> int:
        is_complete = False
        try:
            async with until_signal() as interruption, open_bridge() as bridge:
                await requeuing.requeue(bridge, address, queues, lambda name, count: moved.update({name: count}))
                is_complete = True
        finally:
            if as_json:
                click.echo(to_json({"requeued": dict(moved), "complete": is_complete}, indent=2))
            else:
                for name, count in moved.items():
                    click.echo(f"Put {counted(count, 'dead letter')} back on {name}.")
                if is_complete and not moved:
                    click.echo(f"This broker has no such queue in the environment {settings.env} (SOCIALREC_ENV).")
        return 128 + interruption.signal if interruption.signal else 0

    sys.exit(run(main))
