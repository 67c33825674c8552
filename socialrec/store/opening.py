"""Connects to the user's MongoDB or the built-in one, and checks the format of what it holds."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import UTC
from functools import partial
from typing import NamedTuple

import trio
from pymongo import AsyncMongoClient, UpdateOne
from pymongo.errors import PyMongoError

from actors import plain_errors
from socialrec.bridge import open_bridge
from socialrec.errors import SettingsError, StoreError
from socialrec.local.mongo import builtin_mongo
from socialrec.model import Document
from socialrec.settings import Settings
from socialrec.store.database import Database
from socialrec.store.migration import migrate
from socialrec.store.schema import FORMAT_VERSION, INDEXES, LAYERS

_CONNECT_SECONDS = 5
_OUTAGE_SECONDS = 900


@contextlib.asynccontextmanager
async def open_database(settings: Settings, *, write: bool = False) -> AsyncIterator[Database]:
    """Without `write` nothing is created, and an outage is an error at once. An older format is migrated either way."""
    async with contextlib.AsyncExitStack() as stack:
        uri = settings.mongo_uri or await stack.enter_async_context(builtin_mongo(settings.home))
        bridge = await stack.enter_async_context(open_bridge())
        client = await bridge.run(_connect(uri, settings.database))
        try:
            database = Database(bridge, client[settings.database], patience=0)
            mark = await _read_format(database)
            if mark and (mark["version"] < FORMAT_VERSION or "migration" in mark):
                with plain_errors():
                    await migrate(database, partial(create_indexes, database))
            if write:
                database.patience = _OUTAGE_SECONDS
                if mark is None:
                    await _create(database)
            yield database
        finally:
            with trio.move_on_after(1, shield=True):
                await bridge.run(client.close())


async def _connect(uri: str, name: str) -> AsyncMongoClient[Document]:
    try:
        if not uri.startswith(("mongodb://", "mongodb+srv://")):
            raise ValueError  # The driver would take it for a host name.
        client = AsyncMongoClient[Document](
            uri,
            appname="socialrec",
            tz_aware=True,
            tzinfo=UTC,
            journal=True,
            # Every write is safe to repeat and `Database` repeats it, so the driver's bookkeeping is spared.
            retryWrites=False,
            serverSelectionTimeoutMS=_CONNECT_SECONDS * 1000,
        )
    except PyMongoError, ValueError:
        # The driver's message can quote the URI, password and all.
        raise SettingsError(
            "mongo_uri is not a MongoDB address such as mongodb://user:password@host:27017 "
            "(special characters in the password must be percent-encoded)"
        ) from None
    try:
        client.get_database(name)
    except PyMongoError as error:
        raise SettingsError(f"database {name!r} cannot be used: {error}") from error
    return client


async def _read_format(database: Database) -> Document | None:
    """Refuse a format that is newer than ours. None means that the database has not been set up."""
    stored = await database.find_one("meta", {"_id": "format"})
    if stored and stored["version"] > FORMAT_VERSION:
        raise StoreError(
            f"database {database.name!r} has format {stored['version']}, and this socialrec reads up to "
            f"format {FORMAT_VERSION}. Upgrade socialrec; nothing was changed."
        )
    return stored


async def create_indexes(database: Database) -> None:
    await database.run(
        lambda db: asyncio.gather(*(db[name].create_indexes(indexes) for name, indexes in INDEXES.items()))
    )


async def _create(database: Database) -> None:
    await create_indexes(database)
    mark = UpdateOne({"_id": "format"}, {"$setOnInsert": {"version": FORMAT_VERSION}}, upsert=True)
    await database.change("meta", [mark])


class Size(NamedTuple):
    documents: int
    on_disk: int
    """With its indexes, after MongoDB's own compression."""


async def layer_sizes(database: Database) -> dict[str, Size]:
    """In bytes."""
    sizes = await database.sizes()
    layers = {layer: [sizes.pop(name, (0, 0)) for name in names] for layer, names in LAYERS.items()}
    return {
        layer: Size(sum(size[0] for size in own), sum(size[1] for size in own))
        for layer, own in (layers | {"working state": list(sizes.values())}).items()
    }
