"""The places for one provider's calls."""

import attrs
import trio

from actors import Pool
from socialrec.pipeline.providers.room import Room

_SWEEP_SECONDS = 0.1
_LEAST_PATIENCE = 0.3
_TIMES_THE_USUAL = 3
_WEIGHT = 0.05


@attrs.define(eq=False)
class Place:
    is_spare: bool
    sent_at: float | None = None


class Places:
    """Second looks take at most half of them.

    Among strangers' sites, a call that takes far longer than the others goes on without its place. So sites that hang
    do not make healthy ones wait for their deadline.
    """

    def __init__(self, size: int) -> None:
        self._all, self._spare = Pool(size), Pool(max(1, size // 2))
        self._under_way: dict[Place, float] = {}
        self._overdue: set[Place] = set()
        self._usual = 0.0
        self._has_calls = trio.Event()

    @property
    def overdue(self) -> int:
        return len(self._overdue)

    async def take(self, *, urgent: bool, is_spare: bool = False) -> Place:
        if is_spare:
            await self._spare.acquire()
        await self._all.acquire(urgent=urgent)
        return Place(is_spare)

    def begin_call(self, place: Place) -> None:
        self._under_way[place] = place.sent_at = trio.current_time()
        self._has_calls.set()

    def leave(self, place: Place, *, was_answered: bool = False) -> None:
        if place in self._overdue:
            self._overdue.remove(place)
        else:
            self._under_way.pop(place, None)
            self._all.release()
        if was_answered and place.sent_at:
            self._usual += _WEIGHT * (trio.current_time() - place.sent_at - self._usual)
        if place.is_spare:
            self._spare.release()

    async def free_overdue(self, most: int, room: Room) -> None:
        """Until cancelled."""
        while True:
            await self._has_calls.wait()
            await trio.sleep_until(due := trio.current_time() + _SWEEP_SECONDS)
            if trio.current_time() > due + _SWEEP_SECONDS:
                continue  # We are behind, and replies may be waiting to be read.
            since = trio.current_time() - max(_LEAST_PATIENCE, _TIMES_THE_USUAL * self._usual)
            # While large pages wait for their turn, the delay is our own.
            while self._under_way and self.overdue < most and not room.is_full:
                place, sent_at = next(iter(self._under_way.items()))
                if sent_at > since:
                    break
                del self._under_way[place]
                self._overdue.add(place)
                self._all.release()
            if not self._under_way:
                self._has_calls = trio.Event()
