"""Tells a service's bad hour from bad news about what it was asked.

Services report their own failure as success: a 404 for everything, or an empty list. So bad news is believed only
after a control, which is good news in answer to a request that was sent after the bad news came. Other work
usually brings one for nothing. When it does not, one probe serves all who wait.
"""

import math
from collections.abc import Awaitable, Callable
from enum import Enum, auto

import trio

from actors._breaker import Breaker

Probe = Callable[[], Awaitable[bool | None]]
"""Asks about something that is known to be good. None means that there is nothing of the kind to ask about."""

_MOST_IN_A_ROW = 48
_RECENT_SECONDS = 5
_PATIENCE_TICK = 0.02


class Verdict(Enum):
    BELIEVED = auto()
    OUTAGE = auto()
    NO_PROBE = auto()


class Control:
    """For one service. Times are trio's."""

    def __init__(self, *, in_a_row: float, first_wait: float, longest_wait: float) -> None:
        """After `in_a_row` pieces of bad news with no good one between, no more work is to be sent before a probe."""
        self.breaker = Breaker[bool](first_wait=first_wait, longest_wait=longest_wait)
        self._first_tolerance = self._tolerance = in_a_row
        self._streak = 0
        self._suspects = 0
        self._good_sent_at = self._good_came_at = self._down_at = -math.inf
        self._is_probing = False
        self._waiters = trio.lowlevel.ParkingLot()

    @property
    def is_down(self) -> bool:
        return self.breaker.reason is not None

    @property
    def is_suspect(self) -> bool:
        return self._suspects > 0

    def seemed_well(self, sent_at: float) -> bool:
        """Whether good news came shortly before then or since, and nothing has given cause for alarm."""
        return not (self.is_down or self.is_suspect) and sent_at - self._good_came_at < _RECENT_SECONDS

    def hear_good(self, sent_at: float) -> None:
        self._streak, self._good_came_at = 0, trio.current_time()
        self._good_sent_at = max(self._good_sent_at, sent_at)
        if sent_at >= self._down_at:
            self.breaker.close(began=math.inf)
        self.stir()

    def stir(self) -> None:
        """Have all who wait look again at whether other work is still coming."""
        self._waiters.unpark_all()

    async def wait_stirred(self) -> None:
        await self._waiters.park()

    async def confirm(
        self,
        sent_at: float,
        probe: Probe,
        *,
        is_alarming: bool = False,
        has_other_work: Callable[[], bool] = lambda: False,
        patience: Callable[[], float] = lambda: 0,
    ) -> Verdict:
        """Judge bad news that has just come. Whatever `probe` raises goes to the caller who ran it.

        It waits for a control from other work while there is any, and for `patience()` seconds even if there is none.
        """
        came_at = trio.current_time()
        self._streak += 1
        is_suspect = is_alarming or self._streak >= self._tolerance
        self._suspects += is_suspect
        try:
            while True:
                if self.is_down or self._down_at >= sent_at:
                    return Verdict.OUTAGE
                if self._good_sent_at >= came_at:
                    return Verdict.BELIEVED
                if self._is_probing or (has_other_work() and not self.is_suspect):
                    await self._waiters.park()
                elif trio.current_time() < came_at + patience() and not self.is_suspect:
                    with trio.move_on_after(_PATIENCE_TICK):
                        await self._waiters.park()
                elif await self.probe(probe) is None:
                    return Verdict.NO_PROBE
        finally:
            self._suspects -= is_suspect
            if is_suspect:
                self.stir()

    async def probe(self, probe: Probe) -> bool | None:
        """One at a time. A caller who comes during another's waits for its end, and is told False."""
        if self._is_probing:
            await self._waiters.park()
            return False
        self._is_probing, began, was_streak = True, trio.current_time(), self._streak >= self._tolerance
        try:
            is_up = await probe()
        finally:
            self._is_probing = False
            self.stir()
        if is_up:
            self.hear_good(began)
            if was_streak:  # It was a run of true bad news, and a longer one may follow.
                self._tolerance = max(self._tolerance, min(2 * self._tolerance, _MOST_IN_A_ROW))
        elif is_up is False and self._good_sent_at < began:
            self._down_at, self._tolerance, self._streak = trio.current_time(), self._first_tolerance, 0
            self.breaker.trip(True, began=began)
        return is_up
