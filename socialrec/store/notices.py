"""The `notices` collection: what each rule has fired for. One with a `due_at` is still owed to its webhook."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from pymongo import UpdateOne

from socialrec.model import Document
from socialrec.store.database import Database


class Notice(NamedTuple):
    id: str
    body: Document
    attempts: int


def notice_id(rule: str, about: str | int) -> str:
    """`about` is a token's address or a change's id."""
    return f"{about} {rule}"


async def noticed_among(database: Database, ids: Iterable[str]) -> Collection[str]:
    return (await database.by_id("notices", ids, {"_id": 1})).keys()


async def add_notices(database: Database, bodies: Mapping[str, Document], now: datetime) -> None:
    notices = [
        {"_id": id, "rule": body["rule"], "body": body, "at": now, "due_at": now, "attempts": 0}
        for id, body in bodies.items()
    ]
    await database.insert("notices", notices)


async def rules_with_notices_due(database: Database, rules: Collection[str], now: datetime) -> list[str]:
    query = {"rule": {"$in": list(rules)}, "due_at": {"$lte": now}}
    return await database.run(lambda db: db.notices.distinct("rule", query))


async def claim_notice(database: Database, rule: str, now: datetime, lease: timedelta) -> Notice | None:
    """The one that has been due for longest. It is due again when the lease ends, in case its sender dies."""
    claimed = await database.run(
        lambda db: db.notices.find_one_and_update(
            {"rule": rule, "due_at": {"$lte": now}},
            {"$set": {"due_at": now + lease}, "$inc": {"attempts": 1}},
            sort=[("due_at", 1)],
        )
    )
    return Notice(claimed["_id"], claimed["body"], claimed["attempts"] + 1) if claimed else None


async def end_attempt(database: Database, id: str, again_at: datetime | None) -> None:
    change = {"$set": {"due_at": again_at}} if again_at else {"$unset": {"due_at": 1, "body": 1}}
    await database.change("notices", [UpdateOne({"_id": id, "body": {"$exists": True}}, change)])


async def count_notices_owed(database: Database, rules: Collection[str]) -> int:
    return await database.count("notices", {"rule": {"$in": list(rules)}, "due_at": {"$exists": True}})
