import math
from collections import OrderedDict
from collections.abc import Callable, Hashable
from itertools import count

import trio


class _Lane[T: Hashable]:
    def __init__(self, size: int) -> None:
        self.size = size
        # Each item has its place in the order of arrival, and the time at which it stops lingering.
        self.urgent: OrderedDict[T, tuple[int, float]] = OrderedDict()
        self.normal: OrderedDict[T, tuple[int, float]] = OrderedDict()
        self.flushed = False

    def __len__(self) -> int:
        return len(self.urgent) + len(self.normal)

    def due_at(self) -> float:
        if self.flushed or len(self) >= self.size:
            return -math.inf
        return min(next(iter(queue.values()))[1] for queue in (self.urgent, self.normal) if queue)

    def rank(self) -> tuple[bool, int]:
        return not self.urgent, next(iter((self.urgent or self.normal).values()))[0]

    def pop(self) -> T:
        return (self.urgent or self.normal).popitem(last=False)[0]


class Batcher[L: Hashable, T: Hashable]:
    """Sorts items into lanes, and gives out a lane's batch when it is full, has lingered or is flushed.

    Waiting for a batch and taking it are two steps, so that it keeps filling while its taker waits for a permit.
    """

    def __init__(self, size_of: Callable[[L], int]) -> None:
        self._size_of = size_of
        self._lanes: dict[L, _Lane[T]] = {}
        self._arrivals = count()
        self._taker = trio.lowlevel.ParkingLot()

    def __len__(self) -> int:
        return sum(len(lane) for lane in self._lanes.values())

    def __bool__(self) -> bool:
        return bool(self._lanes)

    @property
    def lanes(self) -> list[L]:
        return list(self._lanes)

    @property
    def first(self) -> T:
        """Of the oldest lane. There must be one."""
        lane = next(iter(self._lanes.values()))
        return next(iter(lane.urgent or lane.normal))

    @property
    def urgent(self) -> bool:
        return any(lane.urgent for lane in self._lanes.values())

    def add(self, key: L, item: T, *, linger: float = 0, urgent: bool = False) -> None:
        """Urgent items go first, within their lane and among the lanes."""
        lane = self._lanes.get(key)
        if lane is None:
            lane = self._lanes[key] = _Lane(self._size_of(key))
        (lane.urgent if urgent else lane.normal)[item] = next(self._arrivals), trio.current_time() + linger
        self._taker.unpark_all()

    def remove(self, key: L, item: T) -> bool:
        """Take an item back. False means that it is not waiting here."""
        lane = self._lanes.get(key)
        if lane is None or not (lane.urgent.pop(item, None) or lane.normal.pop(item, None)):
            return False
        if not lane:
            del self._lanes[key]
            self._taker.unpark_all()
        return True

    def flush(self, key: L) -> None:
        """No more can come for this lane, so its last batch need not linger."""
        if len(lane := self._lanes[key]) < lane.size:
            lane.flushed = True
            self._taker.unpark_all()

    async def wait_ready(self) -> None:
        """Return when a batch is due or nothing is left. It is a checkpoint only if it has to wait."""
        while self._lanes and (due := min(lane.due_at() for lane in self._lanes.values())) > trio.current_time():
            with trio.move_on_at(due):
                await self._taker.park()

    def take(self) -> tuple[L, list[T]] | None:
        """The due batch that has waited longest, or None if there is none."""
        now = trio.current_time()
        due = [key for key, lane in self._lanes.items() if lane.due_at() <= now]
        if not due:
            return None
        key = min(due, key=lambda key: self._lanes[key].rank())
        lane = self._lanes[key]
        batch = [lane.pop() for _ in range(min(lane.size, len(lane)))]
        lane.flushed = False
        if not lane:
            del self._lanes[key]
        return key, batch

    def take_lane(self, key: L) -> list[T]:
        """Empty a lane, due or not."""
        lane = self._lanes.pop(key, None)
        self._taker.unpark_all()
        return [*lane.urgent, *lane.normal] if lane else []
