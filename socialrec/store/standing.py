"""How tokens stand: why some are unfinished, and which have a status. Only so many are looked at."""

from collections import Counter
from typing import NamedTuple

from socialrec.model import Document, Status
from socialrec.model.status import UNSETTLED, Hold
from socialrec.store.database import Database
from socialrec.store.schema import LAUNCH
from socialrec.store.tokens import UNCONVERGED


class Wait(NamedTuple):
    """What holds a token up."""

    status: str | None = None
    """An entry's, or None for the token's own profile."""
    reason: str | None = None
    """Of a `pending` entry."""
    budget: str | None = None
    """The job whose cap was reached, or None for the daily one."""


def _due_first(most: int) -> list[Document]:
    return [{"$match": UNCONVERGED}, {"$sort": {"due_at": 1}}, {"$limit": most}]


async def tally_waits(database: Database, among: int) -> Counter[Wait]:
    """A token counts once for each different one that it has."""
    group = {"statuses": "$social_urls.status", "reasons": "$social_urls.reason"}
    group |= {"budget": "$budget", "profile": "$profile_awaited"}
    counts = Counter[Wait]()
    for each in await database.aggregate("tokens", [*_due_first(among), {"$group": {"_id": group, "n": {"$sum": 1}}}]):
        alike = each["_id"]
        waits = {
            Wait(
                status, reason if status == Status.PENDING else None, alike["budget"] if reason == Hold.BUDGET else None
            )
            for status, reason in zip(alike["statuses"], alike["reasons"], strict=True)
            if status in UNSETTLED
        }
        counts.update(dict.fromkeys((*waits, Wait()) if alike.get("profile") else waits, each["n"]))
    return counts


async def waiting_for(database: Database, wait: Wait, among: int) -> list[str]:
    entry = {"status": wait.status} | ({"reason": wait.reason} if wait.status == Status.PENDING else {})
    query: Document = {"social_urls": {"$elemMatch": entry}} if wait.status else {"profile_awaited": True}
    budget = {"budget": wait.budget} if wait.reason == Hold.BUDGET else {}
    return await _addresses(database, _due_first(among), query | budget)


async def latest_with_status(database: Database, status: str, among: int) -> list[str]:
    return await _addresses(database, [{"$sort": {LAUNCH: -1}}, {"$limit": among}], {"social_urls.status": status})


async def _addresses(database: Database, among: list[Document], query: Document) -> list[str]:
    found = await database.aggregate("tokens", [*among, {"$match": query}, {"$project": {"_id": 1}}])
    return [token["_id"] for token in found]
