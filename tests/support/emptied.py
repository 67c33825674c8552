"""One database for many short tests, since making its indexes takes longer than most of them."""

_NAME = "emptied"


def emptied(mongo):
    """The name of a database that holds nothing but, after its first use, its indexes and format mark."""
    db = mongo[_NAME]
    for name in db.list_collection_names():
        db[name].delete_many({"_id": {"$ne": "format"}})
    return _NAME
