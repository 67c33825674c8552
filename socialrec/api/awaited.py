"""Asks again about the launches that the broker named and no upstream knew."""

from functools import partial

from actors import together
from socialrec.model import TokenRow
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.intake.actor import ADDRESSES_A_READ
from socialrec.pipeline.jobs import Job
from socialrec.store import awaited


async def ask_about_awaited(engine: Engine, job: Job, *, only_due: bool) -> list[str]:
    """Gives those that are stored now. The others go on waiting."""
    database, clock = engine.context.database, engine.context.clock
    stored, after = list[str](), ""
    while page := await awaited.awaited_after(database, after, clock() if only_due else None, ADDRESSES_A_READ):
        results = await together(*(partial(engine.accept_one, job, TokenRow(address)) for address in page))
        found = [result.address for result in results if result.token]
        await awaited.drop_awaited(database, found)
        await awaited.put_off_awaited(
            database, [each.address for each in results if not (each.token or each.problem)], clock()
        )
        stored, after = stored + found, page[-1]
    return stored
