"""Walks many entries over stored observations, in a few batched reads."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from socialrec.model import Observation, Target
from socialrec.store.database import Database
from socialrec.store.observations import read_known

Get = Callable[[Target], Sequence[Observation]]
Read = Callable[[list[str]], Awaitable[Mapping[str, Sequence[Observation]]]]


async def in_rounds[T](walks: Sequence[Callable[[Get], T]], read: Read | None) -> list[T]:
    """Each observation can name further targets, so a walk is run again whenever one that it lacked is found."""
    stored: dict[Target, Sequence[Observation]] = {}
    lacking: list[list[Target]] = [[] for _ in walks]

    def run(position: int) -> T:
        def get(target: Target) -> Sequence[Observation]:
            if target not in stored:
                lacking[position].append(target)
            return stored.get(target, ())

        lacking[position] = []
        return walks[position](get)

    results = [run(position) for position in range(len(walks))]
    while read and (unread := {target for targets in lacking for target in targets if target not in stored}):
        found = await read([target.id for target in unread])
        stored |= {target: found.get(target.id, ()) for target in unread}
        for position, targets in enumerate(lacking):
            if any(stored[target] for target in targets):
                results[position] = run(position)
    return results


def in_force(database: Database) -> Read:
    """Reads what the URL-lock actor would know of each target."""

    async def read(ids: list[str]) -> dict[str, Sequence[Observation]]:
        return {id: known.observations for id, known in (await read_known(database, ids)).items()}

    return read
