"""Asks the upstreams again: about launches that none of them knew, and for the owed parts of profiles."""

from datetime import datetime
from functools import partial

from actors import together
from socialrec.model import TokenRow
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.intake.readers import ADDRESSES_A_READ
from socialrec.pipeline.jobs import Job
from socialrec.sources import Rows
from socialrec.store import awaited
from socialrec.store.tokens import tokens_owed_profile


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


async def complete_profiles(engine: Engine, job: Job, due_by: datetime | None, *, only_history: bool) -> None:
    async for page in tokens_owed_profile(engine.context.database, due_by, only_history=only_history):
        await engine.accept(job, Rows([TokenRow(token.address) for token in page if token.address not in job.reading]))
