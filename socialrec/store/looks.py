"""The end of a target's history. A Telegram name is read for each token, so a whole one can be very long."""

from collections.abc import Collection

from socialrec.model import Document, Status
from socialrec.model.status import FAILED
from socialrec.store.database import Database
from socialrec.store.each import find_for_each
from socialrec.store.observations import GLIMPSED, Glimpse, read_histories, to_glimpse

_LOOKS = 20
_LATEST_FIRST = [("observed_at", -1)]


async def latest_looks(database: Database, target_ids: Collection[str], most: int) -> dict[str, list[Glimpse]]:
    """Oldest first, and without passing failures."""
    stages: list[Document] = [
        {"$match": {"status": {"$nin": sorted(FAILED)}}},
        {"$sort": dict(_LATEST_FIRST)},
        {"$limit": most},
        {"$project": GLIMPSED},
    ]
    found = await find_for_each(database, "observations", "target", target_ids, stages)
    return {id: sorted(map(to_glimpse, looks), key=lambda look: look[:2]) for id, looks in found.items()}


async def recent_histories(database: Database, target_ids: set[str]) -> dict[str, list[Glimpse]]:
    """Enough of each history to tell how its target is now, and how it was when it was last read."""
    histories = await latest_looks(database, target_ids, _LOOKS)
    for id, looks in histories.items():
        if len(looks) < _LOOKS or any(look.status is Status.OK and not look.redirects for look in looks):
            continue
        if any(look.spelling for look in looks):  # These may not speak for another spelling.
            histories[id] = (await read_histories(database, [id]))[id]
        else:
            query = {"target": id, "status": Status.OK.value, "redirect": {"$exists": False}}
            looks[:0] = map(
                to_glimpse, await database.find("observations", query, GLIMPSED, sort=_LATEST_FIRST, limit=1)
            )
    return histories


async def body_places(database: Database, reply_ids: Collection[str]) -> dict[str, list[int]]:
    """For each of these replies that is stored, the places of its responses that have a body."""
    found = await database.by_id("replies", reply_ids, {"exchanges.body": 1})
    return {id: [place for place, each in enumerate(reply["exchanges"]) if each] for id, reply in found.items()}
