"""`--distribute`: a command reads its input, and leaves the recording to the `serve` workers."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any

import attrs
import click

from socialrec.api.feeding import Feeder, Tokens
from socialrec.api.ranges import launches_between
from socialrec.broker.address import BrokerAddress
from socialrec.broker.distribute import Distributor, open_distributor
from socialrec.cli import EXIT_UNDONE
from socialrec.cli.running import named, run, settings_for, until_signal
from socialrec.errors import UsageError
from socialrec.jsonable import to_json
from socialrec.pipeline.catalog import http_for
from socialrec.reports.words import counted
from socialrec.settings import Policy, Settings
from socialrec.sources import Upstreams
from socialrec.store import Database, open_database
from socialrec.store.events import start_owing_events
from socialrec.store.providers import claims_in

_WORKERS_OWN = {
    "paid": "--no-paid",
    "platforms": "--platforms",
    "daily_budget": "--daily-budget",
    "reuse_days": "--reuse-days",
    "instagram_owners": "--no-instagram-owners",
}
_DECLINING = ("paid", "platforms", "instagram_owners")


@attrs.define
class Distribution:
    """It reads as an `Operation` does, and sends what that would record."""

    _settings: Settings
    _database: Database
    _distributor: Distributor
    _feeder: Feeder

    async def record(self, tokens: Tokens) -> None:
        await self._feeder.feed(tokens, self._distributor.send)

    async def backfill(self, start: datetime, end: datetime, limit: int | None) -> None:
        settings = self._settings
        async with http_for(settings) as http:
            upstreams = Upstreams(http, settings, claims=claims_in(self._database))
            async for page in launches_between(self._database, upstreams, settings, start, end, limit):
                await self._distributor.send(page.rows, page.reply)


def distribute(
    work: Callable[[Distribution], Awaitable[None]], job: str, *, sandbox: bool, as_json: bool, **flags: Any
) -> int:
    """Gives the exit status."""
    if sandbox or flags.pop("bad_days"):
        raise UsageError("--distribute cannot go with --sandbox: the workers would call the real providers")
    settings = named(settings_for(sandbox=False, **flags), job)
    _refuse_what_cannot_travel(settings, flags)
    address, feeder = BrokerAddress.of(settings), Feeder()

    async def main() -> int:
        async with until_signal() as interruption, open_database(settings, write=True) as database:
            await start_owing_events(database)
            async with open_distributor(database, address, settings) as distributor:
                try:
                    await work(Distribution(settings, database, distributor, feeder))
                finally:
                    _report(distributor, feeder.rejected, as_json)
        if interruption.signal:
            return 128 + interruption.signal
        return EXIT_UNDONE if feeder.rejected else 0

    return run(main)


def _refuse_what_cannot_travel(settings: Settings, flags: dict[str, Any]) -> None:
    """Ignoring `--no-paid` would spend money that the user meant to keep."""
    policy, default = settings.policy, Policy()
    given = [flag for name, flag in _WORKERS_OWN.items() if flags[name] is not None]
    if flags["provider_caps"] and policy.job is None:
        given.append("--cap without --budget")
    # These decline something wherever they are set. The others may well be in a file that the workers share.
    given += [f"the setting `{name}`" for name in _DECLINING if getattr(policy, name) != getattr(default, name)]
    if given:
        raise UsageError(f"{given[0]} cannot go with --distribute: it is a setting of the `serve` workers")


def _report(distributor: Distributor, rejected: int, as_json: bool) -> None:
    if as_json:
        click.echo(to_json({"tokens": distributor.queued, "rejected": rejected, "queue": distributor.queue}, indent=2))
        return
    click.echo(f"Put {counted(distributor.queued, 'token')} on {distributor.queue}, for `socialrec serve` to record.")
    if rejected:
        click.echo(f"Skipped {counted(rejected, 'row')} that could not be read.")
