"""A row that was skipped."""

import attrs


@attrs.frozen
class Rejected:
    line: int
    """Where the row starts, counted from 1."""
    reason: str
    """Safe to print: the row's own text is escaped and cut."""
    unit: str = "line"
    """What `line` counts: `item` in a JSON array, which may be all on one line."""

    def __str__(self) -> str:
        return f"{self.unit} {self.line}: {self.reason}"
