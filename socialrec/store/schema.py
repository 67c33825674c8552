"""The collections and their indexes. docs/data.md describes the fields."""

from pymongo import IndexModel

from socialrec.model import ObjectType

FORMAT_VERSION = 1

COLLECTION_OF: dict[ObjectType, str] = {"content": "contents", "account": "accounts", "venue": "venues"}

_OBJECT_KEY = IndexModel(["platform", "platform_key"], unique=True)

INDEXES = {
    "tokens": [
        IndexModel("address"),
        IndexModel("first_transfer_at"),
        IndexModel(["social_recorded_at", "_id"]),
        IndexModel("targets", sparse=True),
        IndexModel("fingerprints"),
        IndexModel("due_at", sparse=True),
        IndexModel("other_statuses", sparse=True),
        IndexModel("event.mark", sparse=True),
    ],
    "contents": [_OBJECT_KEY, IndexModel("owed_since", sparse=True)],
    "accounts": [_OBJECT_KEY, IndexModel("handles")],
    "venues": [_OBJECT_KEY],
    "token_links": [IndexModel("token_address"), IndexModel("object_id")],
    "metric_series": [IndexModel("object_id")],
    "runs": [IndexModel("alive_until")],
    "ledger": [IndexModel("run"), IndexModel("day")],
}
