"""Which look-ups an entry needs, given what the store already knows."""

from collections.abc import Sequence
from datetime import datetime

from socialrec.model import Answer, Entry, Target, Token
from socialrec.model.status import FAILED
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.reuse import Asker, Rules
from socialrec.platforms.gather import MAX_HOPS
from socialrec.platforms.links import classify
from socialrec.store import Database
from socialrec.store.targets import Stored, read_targets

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
    known: dict[Target, Stored | None] = {}

    def need_of(token: Token, entry: Entry) -> Need:
        asked: dict[Target, Answer | None] = {}

        def ask(target: Target) -> Answer | None:
            answer = None
            if known and (stored := known.get(target)):
                reuse = catalog.services[target.kind].route.reuse
                answer = rules.reusable(stored.known, reuse, Asker("", entry.stored_at, token.launched_at), now)
            asked[target] = None if retries and answer and answer.result.status in FAILED else answer
            return asked[target]

        url = entry.url
        for _ in range(MAX_HOPS):
            bundle = catalog.gather(classify(url), ask)
            if bundle is None or bundle.redirect is None:
                break
            url = bundle.redirect
        return [target for target, answer in asked.items() if answer is None] if asked else None

    needs = [need_of(*pair) for pair in entries]
    # Each stored answer can name further targets, which the next round reads.
    while database and (unread := {target for need in needs for target in need or () if target not in known}):
        found = await read_targets(database, [target.id for target in unread])
        known |= {target: found.get(target.id) for target in unread}
        needs = [
            need_of(*pair) if need and any(map(known.get, need)) else need
            for pair, need in zip(entries, needs, strict=True)
        ]
    return needs
