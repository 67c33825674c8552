"""Reading back what a `World` has recorded."""

from datetime import UTC, datetime, timedelta

from socialrec import open_reader
from tests.support.world import token

LAUNCH = datetime(2025, 6, 1, tzinfo=UTC)


def launch(minute, *urls, **columns):
    """A row for a token launched so many minutes after LAUNCH."""
    return token(*urls, created_at=(LAUNCH + timedelta(minutes=minute)).isoformat(), **columns)


def launching(world, *urls, **columns):
    """A row for a token that launches now, a second after all that came before."""
    world.move_clock(seconds=1)
    return token(*urls, created_at=world.clock().isoformat(), **columns)


async def report_of(world, row, as_of=None):
    async with open_reader(world.settings) as reader:
        return await reader.token(row["address"], as_of=as_of)


async def signals_of(world, row, url=None, as_of=None):
    """By name, for all entries or for one."""
    report = await report_of(world, row, as_of)
    return {signal.name: signal for signal in report.signals if url in (None, signal.entry_url)}


async def values_of(world, row, url=None, as_of=None):
    return {name: signal.value for name, signal in (await signals_of(world, row, url, as_of)).items()}


async def exported(world, table="signals", **period):
    async with open_reader(world.settings) as reader:
        return [row async for row in reader.export(table, **period)]


async def cells_of(world, row, table="entries", **options):
    """The token's first row in an export."""
    return next(each for each in await exported(world, table, **options) if each["address"] == row["address"])
