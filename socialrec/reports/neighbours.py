"""The tokens that share something with a token, later launches included."""

from datetime import UTC, datetime

import attrs

from socialrec.reports.facts import TokenFacts
from socialrec.reports.search import Listed, listed
from socialrec.reports.sharing import count_each
from socialrec.reports.signals.reuse import shareables
from socialrec.store import Database

SHOWN = 3

_EVER = datetime(9999, 1, 1, tzinfo=UTC)


@attrs.frozen
class Shared:
    name: str
    """That of the signal which counts the earlier ones."""
    entry_url: str | None
    key: str
    others: int
    first: list[Listed]


async def neighbours(database: Database, token: TokenFacts) -> list[Shared]:
    """Only tokens with a launch time are counted."""
    traits = [(name, url, trait) for name, trait, url, _ in shareables(token) if trait]
    counts = await count_each(database, {(trait, _EVER) for *_, trait in traits})
    first = {
        trait: [address for address in count.first if address != token.address][:SHOWN]
        for (trait, _), count in counts.items()
    }
    addresses = [address for own in first.values() for address in own]
    by_address = {each.address: each for each in await listed(database, {"_id": {"$in": addresses}}, 0)}
    # A token with a post has not claimed its author's profile by that.
    own = {trait for name, _, trait in traits if name != "author_claimed" and token.launched_at}
    return [
        Shared(name, url, trait.key, counts[trait, _EVER].tokens - (trait in own), shown)
        for name, url, trait in traits
        if (shown := [by_address[address] for address in first[trait]])
    ]
