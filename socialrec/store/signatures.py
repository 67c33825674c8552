"""The `signatures` collection: the transactions whose launches are stored, so that none is fetched twice."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from socialrec.model import TokenRow
from socialrec.store.database import Database


async def note_signatures(database: Database, launches: Mapping[str, Sequence[TokenRow]], now: datetime) -> None:
    documents = [{"_id": id, "mints": [row.address for row in rows], "at": now} for id, rows in launches.items()]
    await database.insert("signatures", documents)


async def mints_by_signature(database: Database, signatures: Iterable[str]) -> dict[str, list[str]]:
    return {id: each["mints"] for id, each in (await database.by_id("signatures", signatures)).items()}
