"""This run's sign of life. Its leases on targets hold for as long as that does.

One heartbeat renews every lease at once, however many targets are waiting for their turn.
"""

import math
import secrets
import time
from collections.abc import Callable

import trio

from socialrec.model import Document
from socialrec.store import Database, runs

_BEATS_A_PERIOD = 4


class Heartbeat:
    def __init__(self, database: Database, seconds: float) -> None:
        self.run = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(3)}"
        self.epoch = 0
        """Goes up after a lapse, when others may have taken over what was leased before."""
        self._database = database
        self._seconds = seconds
        # Wall time, since a monotonic clock stands still while a laptop sleeps.
        self._valid_until = math.inf
        self._forgiving_until = 0.0
        self._renewed = trio.Event()

    async def renew(self, fields: Document | None = None) -> None:
        sent_at = time.time()
        await runs.beat(self._database, self.run, self._seconds, fields)
        if time.time() > self._valid_until:
            self.epoch += 1
            self._forgiving_until = time.time() + self._seconds
        self._valid_until = sent_at + self._seconds
        self._renewed.set()
        self._renewed = trio.Event()

    async def keep(self) -> None:
        while True:
            await trio.sleep(min(self._seconds / _BEATS_A_PERIOD, max(0, self._valid_until - time.time())))
            await self.renew()

    async def end(self, fields: Document) -> None:
        await runs.beat(self._database, self.run, 0, fields)

    async def wait_valid(self) -> None:
        while time.time() > self._valid_until:
            await self._renewed.wait()

    async def live_runs(self) -> Callable[[str], bool]:
        """Tells which runs are alive. What kept us from renewing may have kept them too, so they get a period."""
        alive = await runs.live_runs(self._database)
        if not self._forgiving_until < time.time() <= self._valid_until:
            return lambda _: True
        return alive.__contains__
