"""How much one token may bring, and how much of it a message may repeat."""

MAX_ROW = 2**20
"""Characters in a row."""
MAX_LINKS = 50
MAX_SYMBOL = 100
_MAX_SHOWN = 60

TOO_LONG = f"the row is longer than the limit of {MAX_ROW:,} characters"


def shown(value: object) -> str:
    """A stranger's value for a message: short, and with nothing in it that a terminal would obey."""
    if isinstance(value, str):
        return repr(value[:_MAX_SHOWN]) + "..." * (len(value) > _MAX_SHOWN)
    if value is None or isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 128):
        return repr(value)
    return f"a value of type {type(value).__name__}"
