"""Launches in brief, for a list that is read at a glance."""

from collections.abc import Collection
from functools import partial

import attrs

from socialrec.reports.facts import TokenFacts
from socialrec.reports.headline import Headline, headline
from socialrec.reports.reading import read_facts
from socialrec.reports.sharing import count_first
from socialrec.reports.signals import signals_of
from socialrec.store import Database
from socialrec.store.looks import recent_histories
from socialrec.store.tokens import read_tokens


@attrs.frozen
class Brief:
    token: TokenFacts
    headline: Headline
    """A count above MAX_EVIDENCE means only that there are more than that."""


async def in_brief(database: Database, addresses: Collection[str]) -> list[Brief]:
    stored = list((await read_tokens(database, addresses)).values())
    tokens = await read_facts(database, stored, histories=partial(recent_histories, database))
    signals = await signals_of(tokens, partial(count_first, database))
    return [Brief(token, headline(token, own)) for token, own in zip(tokens, signals, strict=True)]
