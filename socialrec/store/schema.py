"""The collections and their indexes. docs/data.md describes the fields."""

from pymongo import IndexModel

from socialrec.model import ObjectType

FORMAT_VERSION = 2

COLLECTION_OF: dict[ObjectType, str] = {"content": "contents", "account": "accounts", "venue": "venues"}
GRAPH = ("tokens", *COLLECTION_OF.values(), "token_links", "metric_series")
"""The six public collections."""
LAYERS = {"replies": ("replies", "bodies"), "observations": ("observations",), "graph": GRAPH}

ANY_CASE = {"locale": "en", "strength": 2}
LAUNCH = "first_transfer_at"
TRAITS, LATE_TRAITS, IMAGES = "social_urls.traits", "social_urls.late_traits.key", "fingerprints"
MARKS = "marks"
BY_TARGET = [("target", 1), ("observed_at", -1)]

_OBJECT_KEY = IndexModel(["platform", "platform_key"], unique=True)

INDEXES = {
    "tokens": [
        IndexModel("address"),
        IndexModel(LAUNCH),
        IndexModel(["social_recorded_at", "_id"]),
        # With the launch time in these, the earlier tokens that share something are counted from the index alone.
        IndexModel([TRAITS, LAUNCH], partialFilterExpression={TRAITS: {"$exists": True}}),
        IndexModel([IMAGES, LAUNCH]),
        IndexModel([MARKS, LAUNCH], partialFilterExpression={MARKS: {"$exists": True}}),
        IndexModel("profile_due_at", sparse=True),
        IndexModel(LATE_TRAITS, sparse=True),
        IndexModel(["symbol", LAUNCH], collation=ANY_CASE),
        IndexModel("due_at", sparse=True),
        IndexModel("owed_since", sparse=True),
        IndexModel("other_statuses", sparse=True),
        IndexModel("event.mark", sparse=True),
    ],
    "contents": [_OBJECT_KEY],
    "accounts": [_OBJECT_KEY, IndexModel("handles")],
    "venues": [_OBJECT_KEY],
    "token_links": [
        IndexModel("token_address"),
        IndexModel("object_id"),
        IndexModel("marks", partialFilterExpression={"marks": {"$exists": True}}),
    ],
    "metric_series": [IndexModel("object_id")],
    "observations": [IndexModel(BY_TARGET)],
    "replies": [IndexModel("paid_for", sparse=True)],
    "changes": [IndexModel(["subject", "at"]), IndexModel(["at", "_id"]), IndexModel("addresses")],
    "finished": [IndexModel("last"), IndexModel("followed_at", expireAfterSeconds=7 * 86400)],
    "notices": [
        IndexModel(["rule", "due_at"], partialFilterExpression={"due_at": {"$exists": True}}),
        IndexModel("at", expireAfterSeconds=30 * 86400),
    ],
    "parcels": [IndexModel("budget")],
    "jobs": [IndexModel("started_at", expireAfterSeconds=30 * 86400)],
    "signatures": [IndexModel("at", expireAfterSeconds=30 * 86400)],
    "runs": [IndexModel("alive_until")],
    "ledger": [IndexModel("run"), IndexModel("day")],
}
