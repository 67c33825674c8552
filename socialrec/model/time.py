"""Wall-clock time, as MongoDB keeps it."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    """Now, cut to the millisecond, so that a time equals itself after a trip through the store."""
    return datetime.fromtimestamp(time.time_ns() // 1_000_000 / 1000, UTC)
