"""How much one token may bring, and how much of it a message may repeat."""

from collections.abc import Sequence

MAX_ROW = 2**20
"""Characters in a row."""
MAX_LINKS = 50
MAX_SYMBOL = 100
MAX_NAME = 200
MAX_DESCRIPTION = 5000
MAX_DEPTH = 12
"""Objects and lists around a row."""
_MAX_SHOWN = 60
_MAX_LISTED = 12

TOO_LONG = f"the row is longer than the limit of {MAX_ROW:,} characters"


def shown(value: object) -> str:
    """A stranger's value for a message: short, and with nothing in it that a terminal would obey."""
    if isinstance(value, str):
        return repr(value[:_MAX_SHOWN]) + "..." * (len(value) > _MAX_SHOWN)
    if value is None or isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 128):
        return repr(value)
    return f"a value of type {type(value).__name__}"


def all_shown(values: Sequence[object]) -> str:
    return ", ".join(map(shown, values[:_MAX_LISTED])) + ", ..." * (len(values) > _MAX_LISTED) or "none"
