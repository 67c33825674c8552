"""What one observation shows of a content, an account or a venue."""

from typing import Any, Literal

import attrs

Document = dict[str, Any]
ObjectType = Literal["content", "account", "venue"]


def object_id(type: ObjectType, platform: str, key: str) -> str:
    """The `_id` follows from the key, so neither a replay nor a second process can make a duplicate."""
    return f"{type}:{platform}:{key}"


@attrs.frozen
class Row:
    """`fields` has the stored names. What the provider did not give is absent; what it says is empty is None or []."""

    type: ObjectType
    id: str
    fields: Document
