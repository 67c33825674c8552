"""The `leases` collection: which run is looking up a paid or quota-bound target, and what it has begun for it.

A lease counts only while its run is alive. Its document goes once the target's observation is stored.
"""

from collections.abc import Sequence

import attrs
from pymongo import UpdateMany, UpdateOne

from socialrec.model import Document
from socialrec.store.database import Database

_HOLDS_NOTHING = {"intent": {"$exists": False}, "unconfirmed": {"$exists": False}}


@attrs.frozen
class Lease:
    holder: str | None
    intent: Document | None = None
    """The journal of a side effect that was begun, and must be read back instead of repeated."""
    unconfirmed: str | None = None
    """The id of a reply with bad news, from a route that was working, for which no control could be had."""


async def claim_new(database: Database, run: str, ids: Sequence[str]) -> dict[str, Lease | None]:
    """Lease each target that has no document. Gives the others' leases, or None for one that has gone since."""
    taken = [ids[position] for position in await database.insert("leases", [{"_id": id, "holder": run} for id in ids])]
    found = await database.by_id("leases", taken)
    return {
        id: Lease(lease.get("holder"), lease.get("intent"), lease.get("unconfirmed"))
        if (lease := found.get(id))
        else None
        for id in taken
    }


async def take_over(database: Database, run: str, leases: dict[str, Lease]) -> None:
    """Each on condition that it has the same holder still. Claim them again to learn which were won."""
    changes = [
        UpdateOne({"_id": id, "holder": lease.holder}, {"$set": {"holder": run}}) for id, lease in leases.items()
    ]
    await database.change("leases", changes)


async def finish(database: Database, run: str, ids: Sequence[str]) -> None:
    if ids:
        await database.delete("leases", {"_id": {"$in": ids}, "holder": run})


async def release(database: Database, run: str, ids: Sequence[str] | None = None) -> None:
    """Let go of these, or of all. What was begun for a target stays, for whoever takes it next."""
    if ids is None or ids:
        ours = {"holder": run} if ids is None else {"_id": {"$in": ids}, "holder": run}
        await database.delete("leases", ours | _HOLDS_NOTHING)
        await database.change("leases", [UpdateMany(ours, {"$unset": {"holder": 1}})])


async def note_unconfirmed(database: Database, replies: dict[str, str | None]) -> None:
    changes = [
        UpdateOne({"_id": id}, {"$set": {"unconfirmed": reply}} if reply else {"$unset": {"unconfirmed": 1}})
        for id, reply in replies.items()
    ]
    await database.change("leases", changes)


async def write_intent(database: Database, intent: Document) -> None:
    """Journal a side effect on each target that it concerns, where whoever takes one over will see it."""
    await database.change("leases", [UpdateMany({"_id": {"$in": intent["targets"]}}, {"$set": {"intent": intent}})])


async def clear_intent(database: Database, intent: Document) -> None:
    ours = {"_id": {"$in": intent["targets"]}, "intent.id": intent["id"]}
    await database.change("leases", [UpdateMany(ours, {"$unset": {"intent": 1}})])


async def claim_charge(database: Database, intent_id: str) -> bool:
    """Of all who learn what a journalled side effect cost, at most one is told True, and corrects the books."""
    return not await database.insert("charges", [{"_id": intent_id}])
