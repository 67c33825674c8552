"""One database for many short tests, since making its indexes takes longer than most of them."""

from socialrec.store.schema import FORMAT_VERSION, INDEXES

_MARK = {"_id": "format", "version": FORMAT_VERSION}


def empty(db):
    """Leave it as socialrec sets a new one up, whatever was done to it: only its indexes and its format mark."""
    db.drop_collection("system.profile")
    for name in db.list_collection_names():
        db[name].delete_many({})
    for name, indexes in INDEXES.items():
        db[name].create_indexes(indexes)
    db.meta.insert_one(dict(_MARK))
