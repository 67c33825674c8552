"""Which look-ups an entry needs, given what the store already knows."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from socialrec.model import Entry, Observation, Target, Token
from socialrec.model.status import FAILED
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.targets.reuse import Asker, Rules
from socialrec.store import Database
from socialrec.store.walks import Get, in_force, in_rounds

Need = list[Target] | None
"""The targets that the store cannot answer. None means that the entry asks about none at all."""


async def needs_of(
    catalog: Catalog,
    database: Database | None,
    entries: Sequence[tuple[Token, Entry]],
    now: datetime,
    *,
    retries: bool,
) -> list[Need]:
    """With `retries`, a stored failure is looked up again even before it is due."""
    rules = Rules.of(catalog.settings)

    def need_of(token: Token, entry: Entry, get: Get) -> Need:
        asked: dict[Target, Observation | None] = {}

        def ask(target: Target) -> Observation | None:
            found = None
            if known := get(target):
                asker = Asker("", entry.stored_at, entry.added_at or token.launched_at)
                found = rules.reusable(known, target, catalog.services[target.kind], asker, now)
            asked[target] = None if retries and found and found.result.status in FAILED else found
            return asked[target]

        catalog.walk(entry, ask)
        return [target for target, found in asked.items() if found is None] if asked else None

    return await in_rounds([partial(need_of, *pair) for pair in entries], in_force(database) if database else None)
