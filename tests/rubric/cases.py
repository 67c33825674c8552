"""What the cases share."""

import pytest

from socialrec.store.schema import COLLECTION_OF

PAST_BACKOFF = {"minutes": 61}


def case(id):
    """Puts a rubric id in the test's name: `pytest -k B-01` runs it."""
    return pytest.mark.parametrize("case", [id])


def standing(entry):
    return entry["status"], entry["attempts"]


def was_not_tried(entry):
    return entry["attempts"] == 0 and entry["attempted_at"] is None


def object_ids(world, entry):
    return {link["object_id"] for link in world.links(entry)}


def objects(world, entry, type):
    """The rows of one type that a token links, nearest first."""
    links = [link for link in world.links(entry) if link["object_type"] == type]
    return [world.db[COLLECTION_OF[type]].find_one({"_id": link["object_id"]}) for link in links]


async def requests(world):
    return (await world.sandbox.bill()).requests


async def times_asked(world, provider, id=None):
    """How often the sandbox was asked about a target, or about any, answered or not."""
    return sum(lookup.answered + lookup.failed for lookup in await world.sandbox.lookups(provider, id=id))
