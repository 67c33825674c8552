"""Finds the stored work for `retry` and its timer."""

from collections.abc import AsyncIterator, Collection

from socialrec.model import Status, Token
from socialrec.model.status import NOT_TRIED
from socialrec.pipeline.context import Context
from socialrec.store import runs, tokens

Found = AsyncIterator[list[tuple[Token, list[str] | None]]]
"""Pages of tokens, each with the URLs to look at, or None for all."""


async def unfinished_tokens(context: Context, reopen: Collection[Status], *, in_hand: bool = True) -> Found:
    """Every token that may have something to retry. `in_hand` includes entries that a run may be working on."""
    async for page in tokens.tokens_unfinished(context.database, {*NOT_TRIED, *reopen}):
        yield [
            (
                token,
                [entry.url for entry in token.entries if in_hand or entry.status is not Status.PENDING or entry.reason],
            )
            for token in page
        ]


async def due_tokens(context: Context) -> Found:
    """Entries whose time has come, and those that a dead run left `pending`. A live run sees to its own."""
    alive, now = await runs.live_runs(context.database), context.clock()
    async for page in tokens.tokens_due(context.database, now, alive):
        yield [
            (
                token,
                [
                    entry.url
                    for entry in token.entries
                    if (entry.due_at <= now if entry.due_at else token.run not in alive)
                ],
            )
            for token in page
        ]


async def owed_tokens(context: Context) -> Found:
    """Those that are owed a part, newest first."""
    async for page in tokens.tokens_owed(context.database, context.catalog.owed_since(context.clock())):
        yield [(token, None) for token in page]
