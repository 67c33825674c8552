import trio


class Lull:
    """Tells when several parts all have nothing in hand. Each holds it off for as long as it is busy."""

    def __init__(self, within: Lull | None = None) -> None:
        """Whatever holds this lull off also holds off the one `within` which it lies."""
        self._within = within
        self._holds = 0
        self._waiters = trio.lowlevel.ParkingLot()

    def __bool__(self) -> bool:
        return not self._holds

    def hold(self) -> None:
        if not self._holds and self._within is not None:
            self._within.hold()
        self._holds += 1

    def release(self) -> None:
        self._holds -= 1
        if not self._holds:
            self._waiters.unpark_all()
            if self._within is not None:
                self._within.release()

    def stir(self) -> None:
        """Something has changed that sent no message, so a lull that is on begins anew."""
        self.hold()
        self.release()

    async def wait(self) -> None:
        """Return during a lull. It is a checkpoint only if it has to wait."""
        while self._holds:
            await self._waiters.park()

    async def wait_next(self) -> None:
        """Return during a lull that has yet to begin."""
        await self._waiters.park()
        await self.wait()
