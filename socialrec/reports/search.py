"""Finds tokens by what a user typed."""

from socialrec.inputs.limits import MAX_SYMBOL
from socialrec.store import Database
from socialrec.store.sharing import Listed, list_by_symbol

MAX_FOUND = 100


async def by_symbol(database: Database, symbol: str) -> list[Listed]:
    """In any letter case, with or without a leading `$`."""
    if len(symbol) > MAX_SYMBOL + 1:
        return []
    bare = symbol.removeprefix("$")
    return await list_by_symbol(database, [bare, f"${bare}"], MAX_FOUND)
