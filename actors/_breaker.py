import math

import trio


class Breaker[R]:
    """Remembers that a service is in trouble, since when, and when to try it again.

    Calls that were already under way when it tripped are old news: they neither lengthen the back-off nor
    close it. So each report says when its call began.
    """

    def __init__(self, *, first_wait: float, longest_wait: float) -> None:
        self.reason: R | None = None
        self.since = math.inf
        self.until = -math.inf
        self._first_wait = first_wait
        self._longest_wait = longest_wait
        self._wait = 0.0
        self._tripped_at = -math.inf

    @property
    def is_open(self) -> bool:
        """Whether nothing is to be sent now."""
        return self.reason is not None and self.until > trio.current_time()

    @property
    def length(self) -> float:
        """From the start of the trouble to the next try."""
        return self.until - self.since

    def trip(self, reason: R, *, began: float, wait: float | None = None) -> None:
        """Pause for `wait`, or else for twice as long as the last time."""
        now = trio.current_time()
        if began >= self._tripped_at or self.reason is None:
            self._wait = min(max(self._first_wait, 2 * self._wait), self._longest_wait)
            self._tripped_at = now
        self.reason = reason
        self.since = min(self.since, now)
        self.until = max(self.until, self._tripped_at + self._wait if wait is None else now + wait)

    def close(self, *, began: float) -> None:
        """A call has succeeded."""
        if began >= self.until:
            self.reason, self.since, self._wait = None, math.inf, 0
