"""The observations as today's parsers read them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from socialrec.model import Observation
from socialrec.pipeline.spool import Shelf
from socialrec.store import Database, observations


class Revised:
    """In a dry run the revisions are kept in a temporary file, and laid over what is stored."""

    def __init__(self, database: Database, *, dry_run: bool = False) -> None:
        self.dry_run = dry_run
        self._database = database
        self._shelf = Shelf() if dry_run else None

    async def revise(self, revisions: Sequence[tuple[Observation | None, Observation]]) -> None:
        """Each pair is one as it is stored, if it is, and as it is read now."""
        if self._shelf is None:
            await observations.revise_observations(self._database, revisions)
            return
        for _, new in revisions:
            self._shelf.put(str(new.id), new.target.id, bytes(observations.encode(new).raw))

    async def by_id(self, ids: Iterable[str]) -> dict[str, Observation]:
        wanted = set(ids)
        revised = map(observations.as_stored, self._shelf.get("key", wanted)) if self._shelf else ()
        return await observations.read_observations(self._database, wanted) | {str(each.id): each for each in revised}

    async def of_targets(self, target_ids: list[str]) -> dict[str, list[Observation]]:
        """All of each, oldest first."""
        revised = map(observations.as_stored, self._shelf.get("label", target_ids)) if self._shelf else ()
        by_id = {each.id: each for each in (*await observations.observations_of(self._database, target_ids), *revised)}
        found = defaultdict(list)
        for each in sorted(by_id.values(), key=lambda each: each.observed_at):
            found[each.target.id].append(each)
        return found
