"""Finds the changes in what the writer is about to store. They are stored first, so a crash loses none."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import dropwhile

from actors import together
from socialrec.model import Document, Observation, Status
from socialrec.model.changes import ChangeKind, Noticed
from socialrec.model.status import FAILED
from socialrec.pipeline.changes import rows, states
from socialrec.pipeline.context import Context
from socialrec.pipeline.writer.entries import Outcome
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Link
from socialrec.platforms.links import role_of
from socialrec.store.changes import add_changes
from socialrec.store.observations import latest_of
from socialrec.store.tokens import Rewrite

_LOOKED_BACK = 8
"""Observations of one target. A turn before these was there for earlier looks to see."""


class Noticer:
    def __init__(self, context: Context) -> None:
        self.counts = Counter[str]()
        """The changes that this run has found, by kind."""
        self._database = context.database
        self._services = context.catalog.services

    async def in_tokens(self, rewrites: Iterable[Rewrite], now: datetime) -> None:
        await self._add([each for before, after, _ in rewrites for each in rows.of_token(before, after, now)])

    async def in_profiles(self, outcomes: Sequence[Outcome], versions: Sequence[tuple[Document, Document]]) -> None:
        linked_as = {
            each.bundle.rows[0].row.id: (target.id,)
            for each in outcomes
            if each.bundle.rows and (target := each.links[-1].target)
        }
        await self._add(
            [each for old, new in versions for each in rows.of_profile(old, new, linked_as.get(new["_id"], ()))]
        )

    async def in_targets(self, outcomes: Sequence[Outcome]) -> None:
        turns = {
            observation.id: partial(self._last_turn, link, observation, outcome)
            for outcome in outcomes
            for observation in outcome.observations
            if _may_have_turned(outcome, observation)
            for link in outcome.links
            if link.target == observation.target and role_of(link)
        }
        if turns:
            await self._add(list(filter(None, await together(*turns.values()))))

    async def _last_turn(self, link: Link, latest: Observation, outcome: Outcome) -> Noticed | None:
        history = await latest_of(self._database, latest, _LOOKED_BACK)
        if len(history) == _LOOKED_BACK:  # It is cut short, so a failure at its start does not mean "never up".
            history = list(dropwhile(lambda each: each.result.status in FAILED, history))
        kind = all_platforms()[link.platform].account_by_id
        turn = states.last_turn(
            link, history, next((each for each in outcome.observations if each.target.kind == kind), None)
        )
        is_others_page = not self._services[latest.target.kind].route.is_rewritten(latest)
        return None if turn and turn.kind is ChangeKind.SITE_CHANGED and is_others_page else turn

    async def _add(self, noticed: Sequence[Noticed]) -> None:
        self.counts.update(change.kind.value for change in await add_changes(self._database, noticed))


def _may_have_turned(outcome: Outcome, observation: Observation) -> bool:
    """Besides the look that saw a turn, every later one that the entry is at odds with, in case that was cut short."""
    entry, result = outcome.read, observation.result
    if observation.is_turn and outcome.attempted_at:
        return True
    if entry.status is Status.PENDING:
        return False
    is_as_met = entry.subject and observation.target.id not in entry.owed
    return not (is_as_met and result.status is Status.OK and all(row.id == entry.subject for row in result.rows[:1]))
