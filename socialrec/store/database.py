"""The few operations that socialrec asks of MongoDB, from trio."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any

from pymongo import ReplaceOne, UpdateMany, UpdateOne
from pymongo.asynchronous.database import AsyncDatabase
from pymongo.errors import BulkWriteError, ConnectionFailure, OperationFailure, PyMongoError

from socialrec.bridge import Bridge
from socialrec.errors import StoreError
from socialrec.model import Document

Query = Mapping[str, Any]
Sort = Sequence[tuple[str, int]]
Change = UpdateOne | UpdateMany | ReplaceOne[Any]

log = logging.getLogger(__name__)

_DUPLICATE_KEY = 11000
_SHUTTING_DOWN = frozenset({91, 189, 11600, 11602})
_RETRY_SECONDS = 0.25


class Database:
    """While the server is away, an operation waits up to `patience` seconds and is sent again.

    So every write must be safe to repeat. Any other failure is a StoreError.
    """

    def __init__(self, bridge: Bridge, database: AsyncDatabase[Document], *, patience: float) -> None:
        self.bridge = bridge
        self.patience = patience
        self.away = False
        self._database = database

    @property
    def name(self) -> str:
        return self._database.name

    async def run[T](self, operation: Callable[[AsyncDatabase[Document]], Awaitable[T]]) -> T:
        """Run an asyncio operation on pymongo's own database object."""
        return await self.bridge.run(self._persist(operation))

    async def _persist[T](self, operation: Callable[[AsyncDatabase[Document]], Awaitable[T]]) -> T:
        began = time.monotonic()
        while True:
            try:
                result = await operation(self._database)
            except PyMongoError as error:
                if not _is_passing(error) or time.monotonic() - began >= self.patience:
                    raise _translated(error) from error
                if not self.away:
                    log.warning("MongoDB is away. Paid calls stop, and results in hand wait for it.")
                self.away = True
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                if self.away:
                    log.info("MongoDB is back.")
                self.away = False
                return result

    async def find(
        self,
        collection: str,
        query: Query,
        fields: Query | None = None,
        *,
        sort: Sort | None = None,
        limit: int = 0,
    ) -> list[Document]:
        return await self.run(
            lambda db: db[collection].find(query, fields, sort=sort, limit=limit, batch_size=100_000).to_list()
        )

    async def find_one(self, collection: str, query: Query, fields: Query | None = None) -> Document | None:
        return await self.run(lambda db: db[collection].find_one(query, fields))

    async def by_id[K: (str, bytes)](
        self, collection: str, ids: Iterable[K], fields: Query | None = None
    ) -> dict[K, Document]:
        wanted = list(ids)
        found = await self.find(collection, {"_id": {"$in": wanted}}, fields) if wanted else []
        return {document["_id"]: document for document in found}

    async def count(self, collection: str, query: Query | None = None) -> int:
        if query is None:
            return await self.run(lambda db: db[collection].estimated_document_count())
        return await self.run(lambda db: db[collection].count_documents(query))

    async def aggregate(self, collection: str | None, stages: Sequence[Query]) -> list[Document]:
        """With no collection, the first stage gives the documents."""

        async def operation(db: AsyncDatabase[Document]) -> list[Document]:
            source = db[collection] if collection else db
            return await (await source.aggregate(stages, allowDiskUse=True, batchSize=100_000)).to_list()

        return await self.run(operation)

    async def pages(
        self,
        collection: str,
        query: Query,
        fields: Query | None = None,
        *,
        sort: Sort | None = None,
        size: int = 1000,
    ) -> AsyncIterator[list[Document]]:
        """Stream a result of any length. A cursor cannot outlive its server, so an outage is a StoreError."""
        cursor = self._database[collection].find(query, fields, sort=sort, batch_size=size)
        try:
            while page := await self.bridge.run(cursor.to_list(size)):
                yield page
        except PyMongoError as error:
            raise _translated(error) from error

    async def insert(self, collection: str, documents: Sequence[Any]) -> set[int]:
        """Insert the documents, and give the positions of those that were there already."""

        async def operation(db: AsyncDatabase[Document]) -> set[int]:
            try:
                await db[collection].insert_many(documents, ordered=False)
            except BulkWriteError as error:
                return _duplicates(error)
            return set()

        return await self.run(operation) if documents else set()

    async def insert_in_order(self, collection: str, documents: Sequence[Document]) -> int:
        """Insert the documents up to the first that is there already, and count them."""

        async def operation(db: AsyncDatabase[Document]) -> int:
            try:
                await db[collection].insert_many(documents)
            except BulkWriteError as error:
                return min(_duplicates(error))
            return len(documents)

        return await self.run(operation) if documents else 0

    async def change(self, collection: str, changes: Sequence[Change]) -> int:
        """Apply the changes, and count the documents that they matched or made."""

        async def operation(db: AsyncDatabase[Document]) -> int:
            try:
                result = (await db[collection].bulk_write(changes, ordered=False)).bulk_api_result
            except BulkWriteError as error:
                _duplicates(error)  # An upsert whose condition fails collides with the document it spares.
                result = dict(error.details)
            return int(result["nMatched"] + result["nUpserted"])

        return await self.run(operation) if changes else 0

    async def delete(self, collection: str, query: Query) -> int:
        return (await self.run(lambda db: db[collection].delete_many(query))).deleted_count

    async def drop_indexes(self, collection: str, names: Sequence[str]) -> None:
        async def operation(db: AsyncDatabase[Document]) -> None:
            for name in (await db[collection].index_information()).keys() & set(names):
                await db[collection].drop_index(name)

        await self.run(operation)

    async def drop(self) -> None:
        await self.run(lambda db: db.command("dropDatabase"))

    async def sizes(self) -> dict[str, tuple[int, int]]:
        """The bytes of each collection: of its documents, and on disk with its indexes."""
        sizes = {}
        for name in await self.run(lambda db: db.list_collection_names(filter={"type": "collection"})):
            shards = [
                each["storageStats"] for each in await self.aggregate(name, [{"$collStats": {"storageStats": {}}}])
            ]
            sizes[name] = sum(each["size"] for each in shards), sum(each["totalSize"] for each in shards)
        return sizes


def _duplicates(error: BulkWriteError) -> set[int]:
    failures = error.details["writeErrors"]
    if error.details["writeConcernErrors"] or any(failure["code"] != _DUPLICATE_KEY for failure in failures):
        raise error
    return {failure["index"] for failure in failures}


def _causes(error: BulkWriteError) -> list[Document]:
    failures = [*error.details["writeErrors"], *error.details["writeConcernErrors"]]
    return [failure for failure in failures if failure["code"] != _DUPLICATE_KEY]


def _is_passing(error: PyMongoError) -> bool:
    if isinstance(error, BulkWriteError):
        return all(failure["code"] in _SHUTTING_DOWN for failure in _causes(error))
    return isinstance(error, ConnectionFailure) or (
        isinstance(error, OperationFailure) and error.code in _SHUTTING_DOWN
    )


def _translated(error: PyMongoError) -> StoreError:
    if isinstance(error, BulkWriteError):
        return StoreError(f"MongoDB refused a write: {_causes(error)[0]['errmsg']}")
    if isinstance(error, ConnectionFailure):
        return StoreError(f"MongoDB does not answer: {str(error).split(' (configured timeouts')[0]}")
    return StoreError(f"MongoDB refused: {str(error).split(', full error')[0]}")
