import math
from collections.abc import Awaitable, Callable

import trio

from actors._pool import Pool

Claim = Callable[[float, float], Awaitable[float]]
"""Books `length` seconds of a shared timetable, starting at most `slack` ago, and gives the delay until then."""

# A loop under load cannot wake for each permit of a high rate, so permits this recent may be used together.
_CATCH_UP = 0.05
_STRETCH = 0.1
_UNREACHABLE = 1e-5
"""No fleet sends requests this close together, so such a limit needs no timetable."""
_LEAST_WAIT = 0.001


class RateChannel:
    """Gives out permits at an even pace. `math.inf` means no limit.

    With `claim`, the pace is kept together with other processes: permits come from short stretches of a
    timetable that they share.
    """

    def __init__(self, per_second: float, *, claim: Claim | None = None) -> None:
        self.per_second = per_second
        self._claim = claim
        self._next_at = -math.inf
        self._claimed_until = -math.inf
        self._deferred_until = -math.inf
        self._turn = Pool(1)
        self._spare_turn = trio.Lock()
        self._spare_at = -math.inf
        self._follows_spare = False

    @property
    def idle(self) -> bool:
        """Whether a new channel would behave the same."""
        return max(self._next_at, self._deferred_until) <= trio.current_time() and not self._turn.busy

    def defer(self, seconds: float) -> None:
        """Give no permit for this long, not even to those who already wait."""
        self._deferred_until = max(self._deferred_until, trio.current_time() + seconds)

    async def acquire(self, *, urgent: bool = False) -> None:
        """Wait for a permit: urgent callers first, each in order of arrival.

        It is a checkpoint only if it has to wait. If cancelled, no permit is used.
        """
        if self.per_second == math.inf and self._deferred_until == -math.inf:
            return
        await self._turn.acquire(urgent=urgent)
        try:
            await self._wait_for_slot()
        finally:
            self._turn.release()

    async def acquire_spare(self) -> None:
        """Wait for a permit that nobody else wants, and take at most every second one.

        Those who come next are timed as if it had not been taken, so any window holds at most one permit more.
        """
        async with self._spare_turn:
            while (is_early := self._spare_at > trio.current_time()) or not self.idle:
                free_at = max(self._next_at, self._deferred_until, trio.current_time() + _LEAST_WAIT)
                await trio.sleep_until(self._spare_at if is_early else free_at)
            await self.acquire()
            gap = 2 / self.per_second
            self._spare_at = max(self._spare_at, trio.current_time() - max(0, _CATCH_UP - gap)) + gap
            self._follows_spare = True

    async def _wait_for_slot(self) -> None:
        while True:
            now = trio.current_time()
            if self._deferred_until > now:
                await trio.sleep_until(self._deferred_until)
                continue
            interval = 1 / self.per_second
            slack = max(0, _CATCH_UP - interval)
            slot = max(self._next_at, now - slack)
            self._follows_spare &= self._next_at > now
            if self._claim and interval > _UNREACHABLE and slot >= self._claimed_until:
                permits = max(1, int(_STRETCH / interval))
                delay = await self._claim(permits * interval, slack)
                slot = self._next_at = trio.current_time() + delay
                self._claimed_until = slot + (permits - 0.5) * interval
            if (at := slot - interval * self._follows_spare) > trio.current_time():
                await trio.sleep_until(at)
            if self._deferred_until <= trio.current_time():
                self._next_at = slot + interval
                return
