"""For testing the pure readers of replies."""

import copy
import json

from tests.support.shared import sample

ODD_VALUES = (None, "", "x\0\ud800", -1, 1.5, 10**40, True, [], [None, 7], {}, {"id": {}})


def recorded(name):
    return json.loads(sample(name).read_bytes())


def fields_of(result):
    """The fields of a result's rows, by type of row."""
    return {row.type: row.fields for row in result.rows}


def damaged(item):
    """Copies of a JSON object in which one value, at any depth, is missing or of an odd type."""
    for key, value in item.items():
        yield {name: kept for name, kept in item.items() if name != key}
        for other in (*ODD_VALUES, *(damaged(value) if isinstance(value, dict) else ())):
            yield item | {key: copy.deepcopy(other)}
