"""The tasks that take readings of profiles through their steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import trio

from actors import Mailbox, Pool
from socialrec.pipeline.keeper import ReplyKeeper
from socialrec.sources import Rows, Upstreams
from socialrec.sources.reading import Reading, Step

ADDRESSES_A_READ = 100


class _Limits(NamedTuple):
    batch: int
    at_once: int
    waiting: int


_LIMITS = {
    Step.BATCH: _Limits(ADDRESSES_A_READ, 3, 1000),
    # Gateways are far slower than trackers, whose links must not wait for them.
    Step.METADATA: _Limits(1, 256, 20_000),
    Step.HISTORY: _Limits(1, 4, 200),
}


class Stepped(NamedTuple):
    """These readings have taken a step, and the replies that it brought are stored."""

    readings: Sequence[Reading]
    heard: Sequence[Rows]


class Readers:
    """Owns each `Reading` that it is given until it has sent that back as `Stepped`. Cancelled, it drops them."""

    def __init__(self, upstreams: Upstreams, keeper: ReplyKeeper, tell: Mailbox[Any], nursery: trio.Nursery) -> None:
        self._upstreams = upstreams
        self._keeper = keeper
        self._tell = tell
        self._nursery = nursery
        self._queues = {
            (step, is_spare): Mailbox[Reading](capacity=_LIMITS[step].waiting)
            for step in Step
            for is_spare in (False, True)
        }
        for key in self._queues:
            nursery.start_soon(self._work_off, *key)

    @property
    def waiting(self) -> int:
        return sum(map(len, self._queues.values()))

    def submit(self, reading: Reading) -> None:
        assert reading.step
        if reading.step is Step.METADATA and reading.is_urgent:
            self._nursery.start_soon(self._step, [reading], None)  # Hosts that hang may hold every place.
        else:
            self._queues[reading.step, reading.is_spare].post(reading, urgent=reading.is_urgent)

    async def wait_for_room(self, *steps: Step) -> None:
        for step in steps:
            await self._queues[step, False].wait_for_room()

    async def _work_off(self, step: Step, is_spare: bool) -> None:
        places = Pool(_LIMITS[step].at_once)
        while True:
            await places.acquire()
            self._nursery.start_soon(self._step, await self._queues[step, is_spare].take(_LIMITS[step].batch), places)

    async def _step(self, readings: list[Reading], places: Pool | None) -> None:
        heard = await self._upstreams.advance(readings)
        if places:
            places.release()
        for reply in filter(None, (rows.reply for rows in heard)):
            self._keeper.keep(reply)
        await self._keeper.wait_stored()
        self._tell.post(Stepped(readings, heard), urgent=any(each.is_urgent for each in readings))
