"""As of when a token is shown."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from socialrec.errors import InputError
from socialrec.inputs import to_time
from socialrec.model.time import LONGEST_SPAN, span_in

AsOf = timedelta | datetime | Literal["now"] | None
"""So long after each launch, a time, the latest of everything, or with None each link as the token met it."""

EVER = datetime(9999, 1, 1, tzinfo=UTC)
NEVER = datetime(1, 1, 1, tzinfo=UTC)


def to_as_of(value: AsOf | str) -> AsOf:
    """From text such as `5m`, `now` or `2026-08-26T04:00`. Raises InputError."""
    if isinstance(value, str):
        text = value.strip().lower()
        if text == "now":
            return "now"
        if (span := span_in(text)) is not None:
            return span
        try:
            time = to_time(value) if "-" in text[1:] else None
        except InputError:
            time = None
        if time is None:
            raise InputError(f"{value[:40]!r} is no `as of`; give a span such as 90s, 5m, 1h or 2d, a time, or now")
        return time
    if isinstance(value, timedelta):
        if value < timedelta():
            raise InputError("`as of` cannot be before the launch")
        return min(value, LONGEST_SPAN)
    return value.replace(tzinfo=UTC) if value and not value.tzinfo else value


def cutoff(as_of: AsOf, launched_at: datetime | None) -> datetime:
    """The latest observation that counts. Nothing is known to lie within a span after an unknown launch."""
    if isinstance(as_of, timedelta):
        return launched_at + as_of if launched_at else NEVER
    return as_of if isinstance(as_of, datetime) else EVER
