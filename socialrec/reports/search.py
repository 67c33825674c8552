"""Short lists of tokens."""

from datetime import datetime

import attrs

from socialrec.inputs.limits import MAX_SYMBOL
from socialrec.model import Document
from socialrec.store import Database
from socialrec.store.schema import ANY_CASE

MAX_FOUND = 100


@attrs.frozen
class Listed:
    address: str
    symbol: str | None
    launched_at: datetime | None
    links: int


async def listed(database: Database, query: Document, limit: int, collation: Document | None = None) -> list[Listed]:
    """The latest launches first."""
    fields = {"symbol": 1, "first_transfer_at": 1, "social_urls.status": 1}
    found = await database.run(
        lambda db: db.tokens.find(
            query, fields, sort=[("first_transfer_at", -1)], limit=limit, collation=collation
        ).to_list()
    )
    return [Listed(row["_id"], row["symbol"], row["first_transfer_at"], len(row["social_urls"])) for row in found]


async def by_symbol(database: Database, symbol: str) -> list[Listed]:
    """In any letter case, with or without a leading `$`."""
    if len(symbol) > MAX_SYMBOL + 1:
        return []
    bare = symbol.removeprefix("$")
    return await listed(database, {"symbol": {"$in": [bare, f"${bare}"]}}, MAX_FOUND, ANY_CASE)
