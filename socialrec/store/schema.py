"""The collections and their indexes. docs/data.md describes the fields."""

from pymongo import IndexModel

from socialrec.model import ObjectType

FORMAT_VERSION = 1

COLLECTION_OF: dict[ObjectType, str] = {"content": "contents", "account": "accounts", "venue": "venues"}

_OBJECT_KEY = IndexModel(["platform", "platform_key"], unique=True)

ANY_CASE = {"locale": "en", "strength": 2}

# With the launch time in these, the earlier tokens that share something are counted from the index alone.
BY_TARGET = ("targets", "first_transfer_at")
BY_IMAGE = ("fingerprints", "first_transfer_at")
BY_OBJECT = ("object_id", "role", "first_transfer_at", "token_address")
BY_MARK = ("marks", "first_transfer_at", "token_address")

INDEXES = {
    "tokens": [
        IndexModel("address"),
        IndexModel("first_transfer_at"),
        IndexModel(["social_recorded_at", "_id"]),
        IndexModel(BY_TARGET, partialFilterExpression={"targets": {"$exists": True}}),
        IndexModel(BY_IMAGE),
        IndexModel(["symbol", "first_transfer_at"], collation=ANY_CASE),
        IndexModel("due_at", sparse=True),
        IndexModel("other_statuses", sparse=True),
        IndexModel("event.mark", sparse=True),
    ],
    "contents": [_OBJECT_KEY, IndexModel("owed_since", sparse=True)],
    "accounts": [_OBJECT_KEY, IndexModel("handles")],
    "venues": [_OBJECT_KEY],
    "token_links": [
        IndexModel("token_address"),
        IndexModel(BY_OBJECT),
        IndexModel(BY_MARK, partialFilterExpression={"marks": {"$exists": True}}),
    ],
    "metric_series": [IndexModel("object_id")],
    "parcels": [IndexModel("budget")],
    "jobs": [IndexModel("started_at", expireAfterSeconds=30 * 86400)],
    "runs": [IndexModel("alive_until")],
    "ledger": [IndexModel("run"), IndexModel("day")],
}
