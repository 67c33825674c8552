"""Finds the stored work for `retry` and its timer."""

from collections.abc import AsyncIterator, Collection
from datetime import datetime, timedelta

from socialrec.model import Status, Token
from socialrec.model.status import NOT_TRIED
from socialrec.pipeline.context import Context
from socialrec.store import runs
from socialrec.store.tokens import TOKEN_FIELDS, UNCONVERGED, read_tokens, to_token

Found = list[tuple[Token, list[str]]]
"""Tokens, each with the URLs to look at."""

_PAGE = 500


async def unfinished_tokens(
    context: Context, reopen: Collection[Status], *, in_hand: bool = True
) -> AsyncIterator[Found]:
    """Every token that may have something to retry. `in_hand` includes entries that a run may be working on."""
    settled = sorted({*NOT_TRIED, *reopen})
    query = {"$or": [UNCONVERGED, {"other_statuses": {"$in": settled}}]}
    async for page in context.database.pages("tokens", query, TOKEN_FIELDS, size=_PAGE):
        yield [
            (
                token,
                [entry.url for entry in token.entries if in_hand or entry.status is not Status.PENDING or entry.reason],
            )
            for token in map(to_token, page)
        ]


async def due_tokens(context: Context, now: datetime) -> AsyncIterator[Found]:
    """Entries whose time has come, and those that a dead run left `pending`. A live run sees to its own."""
    alive = list(await runs.live_runs(context.database))
    due = {"$lte": now}
    query = {
        "due_at": due,
        "$or": [{"run": {"$nin": alive}}, {"social_urls": {"$elemMatch": {"due_at": due}}}],
    }
    async for page in context.database.pages("tokens", query, TOKEN_FIELDS | {"run": 1}, size=_PAGE):
        tokens = [(to_token(document), document["run"] not in alive) for document in page]
        yield [
            (
                token,
                [entry.url for entry in token.entries if (entry.due_at <= now if entry.due_at else orphaned)],
            )
            for token, orphaned in tokens
        ]


async def owing_tokens(context: Context, now: datetime) -> AsyncIterator[Found]:
    """For each site that is owed a part, newest first, one entry that links it."""
    database = context.database
    query = {"owed_since": {"$gte": now - timedelta(days=context.settings.owed_days)}}
    async for page in database.pages("contents", query, {"_id": 1}, sort=[("owed_since", -1)], size=_PAGE):
        ids = [content["_id"] for content in page]
        first = {
            "_id": "$object_id",
            "address": {"$first": "$token_address"},
            "url": {"$first": "$entry_url"},
        }
        groups = await database.aggregate("token_links", [{"$match": {"object_id": {"$in": ids}}}, {"$group": first}])
        links = {group["_id"]: group for group in groups}
        tokens = await read_tokens(database, {group["address"] for group in groups})
        yield [
            (tokens[link["address"]], [link["url"]])
            for id in ids
            if (link := links.get(id)) and link["address"] in tokens
        ]
