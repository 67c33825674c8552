"""An object as a flat row, whose columns are the paths of its keys: `baseToken.address`."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from socialrec.inputs.addresses import ADDRESS
from socialrec.inputs.names import LONGEST_NAME, folded, link_field

_MAX_DEPTH = 6
_MAX_KEYS = 200
"""An inner object with more is a table of something, and no part of one token."""
_MEDIA = frozenset({"image", "animation_url", "external_url"})
"""All that Metaplex's inner `links` can hold, whatever other links the token has."""
_BESIDE_LINKS = frozenset({"description", "image"})


def flattened(row: Mapping[Any, object]) -> tuple[tuple[object, ...], tuple[object, ...]]:
    """The header and the cells."""
    cells = tuple(row.values())
    if dict not in map(type, cells):
        return tuple(row), cells
    flat: dict[object, object] = {}
    _add(flat, "", row, _MAX_DEPTH)
    return tuple(flat), tuple(flat.values())


def _add(flat: dict[object, object], path: str, values: Mapping[Any, object], depth: int) -> None:
    for key, value in values.items():
        if type(value) is not dict:
            if not path or type(value) is not bool:  # `checks.twitter: true` is no link column.
                flat[f"{path}{key}"] = value
        elif len(path) + len(str(key)) > LONGEST_NAME:  # It would be copied for each key inside.
            continue
        elif path and key == "links" and value.keys() <= _MEDIA:
            flat[f"{path}{key}.image"] = value.get("image")
        elif _is_link(key):  # It is read whole, since its keys may be labels or any site's name.
            flat[f"{path}{key}"] = value
            flat.update({f"{path}{key}.{inner}": value[inner] for inner in sorted(_BESIDE_LINKS & value.keys())})
        elif depth and len(value) <= _MAX_KEYS and not ADDRESS.fullmatch(str(key)):
            _add(flat, f"{path}{key}.", value, depth - 1)


@lru_cache(maxsize=1024)
def _is_link(key: object) -> bool:
    return link_field(folded(key)) is not None
