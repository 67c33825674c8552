"""`reparse`: from the stored replies to the observations, and from those to the six collections."""

import logging
import time
from collections import Counter
from collections.abc import AsyncIterator

import attrs

from socialrec.model import Clock, utc_now
from socialrec.model.profiles import PROFILE
from socialrec.pipeline.catalog import Catalog
from socialrec.platforms.contract import Reuse
from socialrec.settings import Policy, Settings
from socialrec.store import Database, graph, observations
from socialrec.store.jobs import end_progress, read_progress, write_progress
from socialrec.store.opening import create_indexes
from socialrec.store.replies import replies_after
from socialrec.store.tokens import count_tokens, tokens_after
from socialrec.upkeep.entries import EntryRebuilder
from socialrec.upkeep.objects import rebuild_objects
from socialrec.upkeep.replies import UNREADABLE, Rereader
from socialrec.upkeep.revised import Revised

log = logging.getLogger(__name__)

_NAME = "reparse"
_PAGE = 1000
_PROGRESS_SECONDS = 5


@attrs.define
class Reparsed:
    """Each mapping counts the changes of each kind."""

    replies: int = 0
    tokens: int = 0
    observations: dict[str, int] = attrs.field(factory=dict)
    entries: dict[str, int] = attrs.field(factory=dict)
    rows: dict[str, int] = attrs.field(factory=dict)
    unreadable: int = 0
    """Observations that keep their facts because today's parsers cannot read their reply."""
    unconverged: int = 0


async def reparse(database: Database, settings: Settings, *, dry_run: bool = False, clock: Clock = utc_now) -> Reparsed:
    """It notes its place after each page, and goes on from there if it was stopped. Recorders may run meanwhile."""
    progress = None if dry_run else await read_progress(database, _NAME)
    if progress:
        log.info("Going on with the reparse that was stopped.")
    if not dry_run:
        await create_indexes(database)  # A collection that was dropped has lost them.
    done = Reparsed(**progress["done"]) if progress else Reparsed()
    work = _Reparse(database, settings, clock, Revised(database, dry_run=dry_run), done)
    steps = [work.replies, work.missing_tokens, work.entries, work.objects, work.suspensions]
    said_at, first = time.monotonic(), progress["step"] if progress else 0
    for number, step in list(enumerate(steps))[first:]:
        async for after in step(progress["after"] if progress and number == first else ""):
            if not dry_run:
                await write_progress(database, _NAME, {"step": number, "after": after, "done": attrs.asdict(done)})
            if time.monotonic() - said_at > _PROGRESS_SECONDS:
                log.info(
                    "Step %d of %d: %d replies and %d tokens so far.", number + 1, len(steps), done.replies, done.tokens
                )
                said_at = time.monotonic()
    if not dry_run:
        await end_progress(database, _NAME)
    done.unconverged = (await count_tokens(database))["unconverged"]
    return done


class _Reparse:
    """Each step works a page at a time from `after`, and yields the place that it has reached."""

    def __init__(self, database: Database, settings: Settings, clock: Clock, revised: Revised, done: Reparsed) -> None:
        # What was looked at is read whatever this run's own policy would allow.
        self._catalog = Catalog(attrs.evolve(settings, policy=Policy(reuse_days=settings.policy.reuse_days)))
        self._database = database
        self._revised = revised
        self._rereader = Rereader(database, settings, clock, revised)
        self._entries = EntryRebuilder(database, self._catalog, clock, revised)
        self._done = done

    async def replies(self, after: str) -> AsyncIterator[str]:
        async for page in replies_after(self._database, after):
            changes = await self._rereader.reread(page)
            self._done.replies += len(page)
            self._done.unreadable += changes.pop(UNREADABLE, 0)
            _add(self._done.observations, changes)
            yield page[-1].id

    async def missing_tokens(self, after: str) -> AsyncIterator[str]:
        while targets := await observations.target_ids_after(self._database, after, PROFILE, _PAGE):
            restored = await self._entries.restore([target.partition(":")[2] for target in targets])
            _add(self._done.rows, Counter({"tokens: added": restored}))
            yield (after := targets[-1])

    async def entries(self, after: str) -> AsyncIterator[str]:
        async for page in tokens_after(self._database, after):
            entries, links = await self._entries.rebuild(page)
            self._done.tokens += len(page)
            _add(self._done.entries, entries)
            _add(self._done.rows, links)
            yield page[-1].address

    async def objects(self, after: str) -> AsyncIterator[str]:
        while ids := await graph.object_ids_after(self._database, after, _PAGE):
            changes = await rebuild_objects(self._database, self._revised, ids)
            _add(self._done.rows, Counter({f"{name}: {what}": count for (name, what), count in changes.items()}))
            yield (after := ids[-1])

    async def suspensions(self, _: str) -> AsyncIterator[str]:
        services = self._catalog.services
        async for page in observations.suspensions(self._database):
            for target, at in () if self._revised.dry_run else page:
                if (service := services.get(target.kind)) and service.route.reuse is Reuse.HANDLE:
                    await graph.mark_unavailable(self._database, {(service.platform, target.key): at})
            yield ""


def _add(counts: dict[str, int], more: Counter[str]) -> None:
    counts.update(Counter(counts) + more)
