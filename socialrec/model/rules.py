"""What a user wants to be told about."""

from collections.abc import Mapping
from typing import Any

import attrs

LAUNCH = "launch"


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(values) if isinstance(values, list | tuple | set) else (values,)


@attrs.frozen(kw_only=True)
class Rule:
    """It is checked when a recorder opens. docs/alerts.md describes the fields."""

    name: str
    webhook: str = attrs.field(repr=False)
    links: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    when: Mapping[str, Any] = attrs.field(factory=dict)
    on: tuple[str, ...] = attrs.field(default=(LAUNCH,), converter=_texts)
