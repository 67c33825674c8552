"""A bounded query for each of many keys, in one round trip."""

from collections.abc import Collection, Sequence

from socialrec.model import Document
from socialrec.store.database import Database


async def find_for_each(
    database: Database, collection: str, field: str, keys: Collection[str], stages: Sequence[Document]
) -> dict[str, list[Document]]:
    """By key, what `stages` make of the documents that have it. With `$in`, one busy key would use up a limit."""
    lookup = {"from": collection, "localField": "key", "foreignField": field, "pipeline": stages, "as": "found"}
    pipeline: list[Document] = [{"$documents": [{"key": {"$literal": key}} for key in keys]}, {"$lookup": lookup}]

    found = await database.aggregate(None, pipeline) if keys else []
    return {each["key"]: each["found"] for each in found}
