"""The three shapes of limit that providers set."""

from collections import deque

import attrs


@attrs.define
class Pace:
    """Requests a second. It forgives one second's jitter, but no faster average."""

    _tokens: float = float("inf")
    _at: float = 0

    def admits(self, now: float, per_second: float) -> bool:
        self._tokens = min(self._tokens + (now - self._at) * per_second, per_second + 1)
        self._at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


@attrs.define
class Quota:
    """Requests in a fixed window, which opens with its first request."""

    size: int
    seconds: float
    used: int = 0
    resets_at: float = 0

    def remaining(self, now: float) -> int:
        if now >= self.resets_at:
            self.used, self.resets_at = 0, now + self.seconds
        return self.size - self.used

    def admits(self, now: float) -> bool:
        if self.remaining(now) <= 0:
            return False
        self.used += 1
        return True


@attrs.define
class SlidingQuota(Quota):
    """Requests in any stretch of that length. `resets_at` is when one slot frees."""

    _times: deque[float] = attrs.field(factory=deque)

    def remaining(self, now: float) -> int:
        while self._times and self._times[0] <= now - self.seconds:
            self._times.popleft()
        self.used = len(self._times)
        self.resets_at = (self._times[0] if self._times else now) + self.seconds
        return self.size - self.used

    def admits(self, now: float) -> bool:
        if admitted := super().admits(now):
            self._times.append(now)
        return admitted
