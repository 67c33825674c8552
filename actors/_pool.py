import trio


class Pool:
    """A fixed number of places for workers. Urgent work gets the next free place."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._free = size
        self._urgent = trio.lowlevel.ParkingLot()
        self._normal = trio.lowlevel.ParkingLot()

    @property
    def busy(self) -> int:
        return self._size - self._free

    async def acquire(self, *, urgent: bool = False) -> None:
        """Take a place. It is a checkpoint only if it has to wait, so one step can fill the pool."""
        if self._free:
            self._free -= 1
        else:
            await (self._urgent if urgent else self._normal).park()

    def release(self) -> None:
        """Give a place back, straight to the next waiter if there is one."""
        if waiting := self._urgent or self._normal:
            waiting.unpark()
        else:
            self._free += 1
