"""One observation of a content, an account or a venue."""

from typing import Any, Literal

import attrs

Document = dict[str, Any]
ObjectType = Literal["content", "account", "venue"]


def object_id(type: ObjectType, platform: str, key: str) -> str:
    """The `_id` follows from the key, so neither a replay nor a second process can make a duplicate."""
    return f"{type}:{platform}:{key}"


@attrs.frozen
class Row:
    """`fields` holds what was seen, under the stored names. What was not seen is absent, never None."""

    type: ObjectType
    id: str
    fields: Document
