"""The tokens that share something with a token, later launches included."""

import attrs

from socialrec.reports.as_of import EVER
from socialrec.reports.facts import TokenFacts
from socialrec.reports.sharing import count_each
from socialrec.reports.signals.reuse import had_before, shareables
from socialrec.store import Database
from socialrec.store.sharing import Listed, list_tokens

SHOWN = 3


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
    traits = [(each, each.trait) for each in shareables(token) if each.trait]
    counts = await count_each(database, {(trait, EVER) for _, trait in traits})
    first = {
        trait: [address for address in count.first if address != token.address][:SHOWN]
        for (trait, _), count in counts.items()
    }
    by_address = await list_tokens(database, [address for own in first.values() for address in own])
    return [
        Shared(
            each.name,
            each.entry_url,
            str(each.subject),
            counts[trait, EVER].tokens - had_before(token.token, trait, EVER),
            shown,
        )
        for each, trait in traits
        if (shown := [by_address[address] for address in first[trait]])
    ]
