"""Wall-clock time, as MongoDB keeps it."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    """Now, cut to the millisecond, so that a time equals itself after a trip through the store."""
    return datetime.fromtimestamp(time.time_ns() // 1_000_000 / 1000, UTC)


LONGEST_SPAN = timedelta(days=100 * 365)
_SPAN = re.compile(r"(\d{1,9}(?:\.\d{1,3})?) ?([smhd])", re.ASCII)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def span_in(text: str) -> timedelta | None:
    """Of text such as `90s`, `5m`, `1h` or `2d`."""
    span = _SPAN.fullmatch(text.strip().lower())
    return timedelta(seconds=min(float(span[1]) * _SECONDS[span[2]], LONGEST_SPAN.total_seconds())) if span else None
