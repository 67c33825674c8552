"""The six public collections, without their working fields."""

from socialrec.export.table import Pages, Table, columns
from socialrec.model import Document
from socialrec.reports.as_of import AsOf
from socialrec.store import Database, graph

_WORKING = frozenset({"traits", "late_traits", "from_look", "first_met"})
_SEEN = "outbound_urls:json metrics_latest:json data:json history:json first_observed_at:time observed_at:time"


def _table(collection: str, time: str, fields: str) -> Table:
    wanted = columns(fields)

    async def pages(database: Database, period: Document | None, as_of: AsOf) -> Pages:
        array, _, inner = time.rpartition(".")
        query = {array: {"$elemMatch": {inner: period}}} if array else {time: period}
        async for page in graph.scan(database, collection, wanted, query if period else None):
            for entry in (entry for row in page for entry in row.get("social_urls", ())):
                for name in _WORKING.intersection(entry):
                    del entry[name]
            yield [{name: row.get(name) for name in wanted} for row in page]

    return Table(wanted, pages)


COLLECTIONS = {
    name: _table(name, time, fields)
    for name, time, fields in (
        (
            "tokens",
            "first_transfer_at",
            "address symbol first_transfer_at:time image fingerprints:json social_urls:json "
            "social_recorded_at:time source junk_links:int stored_at:time name description creator launchpad uri "
            "graduated:bool graduated_observed_at:time",
        ),
        (
            "contents",
            "observed_at",
            "_id platform platform_key subtype url title text published_at:time creator_id venue_id quoted_id "
            f"media_urls:json {_SEEN}",
        ),
        (
            "accounts",
            "observed_at",
            "_id platform platform_key handle handle_history:json name bio avatar_url created_at:time "
            f"unavailable:bool {_SEEN}",
        ),
        (
            "venues",
            "observed_at",
            f"_id platform platform_key subtype url title description created_at:time creator_id {_SEEN}",
        ),
        (
            "token_links",
            "first_transfer_at",
            "token_address entry_url object_type object_id link_depth:int role first_transfer_at:time",
        ),
        ("metric_series", "points.observed_at", "object_id points:json"),
    )
}
