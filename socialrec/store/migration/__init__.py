"""Brings a database of format 1 to format 2.

The format is raised first, so no older socialrec can open it halfway. Each step works a page at a time, can be
repeated, and notes how far it has got; so after a kill the next command goes on from there.
"""

import logging
import secrets
import time
from collections.abc import Awaitable, Callable

import trio
from pymongo import UpdateOne

from socialrec.errors import StoreError
from socialrec.model import Document
from socialrec.store import runs
from socialrec.store.database import Database
from socialrec.store.migration.answers import move_answers
from socialrec.store.migration.objects import keep_objects
from socialrec.store.migration.tokens import convert_tokens
from socialrec.store.schema import COLLECTION_OF

log = logging.getLogger(__name__)

Step = Callable[[Database, str, list[Document]], Awaitable[None]]

_STEPS: list[tuple[str, Step]] = [
    ("targets", move_answers),
    *((name, keep_objects) for name in COLLECTION_OF.values()),
    ("tokens", convert_tokens),
]
_OLD_INDEXES = {
    "tokens": "targets_1_first_transfer_at_1",
    "contents": "owed_since_1",
    "token_links": "object_id_1_role_1_first_transfer_at_1_token_address_1 marks_1_first_transfer_at_1_token_address_1",
}
_PAGE = 1000
_BEAT_SECONDS = 1
_HOLD_SECONDS = 10
_POLL_SECONDS = 0.25
_PROGRESS_SECONDS = 2


async def migrate(database: Database, create_indexes: Callable[[], Awaitable[None]]) -> None:
    """Return when the database has format 2, whichever process did the work."""
    await _begin(database)
    owner, has_said = secrets.token_hex(6), False
    while (mark := await database.find_one("meta", {"_id": "format"})) and "migration" in mark:
        if await _hold(database, owner):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_keep_holding, database, owner, nursery.cancel_scope)
                await create_indexes()
                await _run(database, owner)
                nursery.cancel_scope.cancel()
        else:
            if not has_said:
                log.info(
                    "Another command is migrating %r to format 2, or has just died. Waiting for it.", database.name
                )
            has_said = True
            await trio.sleep(_POLL_SECONDS)


async def _begin(database: Database) -> None:
    if not await database.find_one("meta", {"_id": "format", "version": 1}):
        return
    await _refuse_while_at_work(database)
    begun = {"version": 2, "migration": {"step": 0, "after": "", "done": 0}}
    await database.change("meta", [UpdateOne({"_id": "format", "version": 1}, {"$set": begun})])


async def _refuse_while_at_work(database: Database) -> None:
    """A run that was killed looks alive until its lease lapses. Only one that is at work renews it."""
    first, has_said = await runs.heartbeats(database), False
    while alive := await runs.heartbeats(database):
        if not await database.find_one("meta", {"_id": "format", "version": 1}):
            return
        if at_work := [run for run, until in alive.items() if until != first.get(run)]:
            raise StoreError(
                f"database {database.name!r} has format 1, and an older socialrec is at work on it (run {at_work[0]}). "
                "Stop every older process, then run this again to migrate it; nothing was changed."
            )
        if not has_said:
            log.info(
                "Database %r has format 1. Checking that no older socialrec is still at work on it.", database.name
            )
        has_said = True
        await trio.sleep(_POLL_SECONDS)


async def _hold(database: Database, owner: str) -> bool:
    is_free = {"$or": [{"migration.owner": owner}, {"$expr": {"$lte": ["$migration.until", "$$NOW"]}}]}
    hold = {"migration.owner": owner, "migration.until": {"$add": ["$$NOW", _HOLD_SECONDS * 1000]}}
    query = {"_id": "format", "migration": {"$exists": True}} | is_free
    return bool(await database.change("meta", [UpdateOne(query, [{"$set": hold}])]))


async def _keep_holding(database: Database, owner: str, work: trio.CancelScope) -> None:
    while not work.cancel_called:
        await trio.sleep(_BEAT_SECONDS)
        if not await _hold(database, owner):
            work.cancel()


async def _run(database: Database, owner: str) -> None:
    ours = {"_id": "format", "migration.owner": owner}
    mark = await database.find_one("meta", ours)
    if mark is None:
        return
    step, after, done = (mark["migration"][name] for name in ("step", "after", "done"))
    total, said_at = sum([await database.count(name) for name, _ in _STEPS]), time.monotonic()
    log.info(
        "Migrating database %r to format 2: %d of %d documents are done. It is safe to stop.",
        database.name,
        done,
        total,
    )
    for collection, names in _OLD_INDEXES.items():
        await database.drop_indexes(collection, names.split())
    while step < len(_STEPS):
        collection, convert = _STEPS[step]
        page = await database.find(collection, {"_id": {"$gt": after}}, sort=[("_id", 1)], limit=_PAGE)
        await convert(database, collection, page)
        step, after, done = (step, page[-1]["_id"], done + len(page)) if page else (step + 1, "", done)
        place = {"migration.step": step, "migration.after": after, "migration.done": done}
        if not await database.change("meta", [UpdateOne(ours, {"$set": place})]):
            return
        if time.monotonic() - said_at > _PROGRESS_SECONDS:
            log.info("Migrating: %d of %d documents (%d%%).", done, total, 100 * done // max(total, done))
            said_at = time.monotonic()
    await database.run(lambda db: db.drop_collection("targets"))
    await database.change("meta", [UpdateOne(ours, {"$unset": {"migration": 1}})])
    log.info("Migrated database %r to format 2.", database.name)
