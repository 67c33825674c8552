"""Warns when the pace of spending will empty the daily budget before the day ends."""

import logging
from collections import Counter, deque
from datetime import UTC, datetime, time, timedelta

import trio

from socialrec.model import to_usd
from socialrec.pipeline.budget import caps_of
from socialrec.pipeline.context import Context
from socialrec.store.budgets import committed, day_id, read_books

log = logging.getLogger(__name__)

TOTAL = "total"

# Apify is paid in lumps, so a pace taken from a few ticks would mostly be noise.
_FEWEST_TICKS = 10
_MOST_TICKS = 60
_QUIET = timedelta(hours=1)


class PaceWatch:
    """It reads the stored budget, so it sees what all workers spend. Amounts are micro-dollars."""

    def __init__(self, context: Context) -> None:
        caps = caps_of(context.settings.policy, daily=True)
        self.caps: dict[str, int] = caps["caps"] | ({} if caps["cap"] is None else {TOTAL: caps["cap"]})
        self.spent = Counter[str]()
        self._context = context
        self._readings = deque[tuple[datetime, Counter[str]]](maxlen=_MOST_TICKS)
        self._warned_at: dict[str, datetime] = {}

    async def run(self) -> None:
        while True:
            await self.look()
            await trio.sleep(self._context.settings.timer_seconds)

    async def look(self) -> None:
        now, readings = self._context.clock(), self._readings
        today = day_id(now.date())
        budget = (await read_books(self._context.database, [today])).get(today)
        self.spent = committed(budget) if budget else Counter()
        self.spent[TOTAL] = self.spent.total()
        if readings and readings[0][0].date() != now.date():
            readings.clear()
        readings.append((now, self.spent))
        if len(readings) > _FEWEST_TICKS and now > readings[0][0]:
            for name in self.caps:
                self._check(name, now)

    def _check(self, name: str, now: datetime) -> None:
        since, before = self._readings[0]
        per_second = (self.spent[name] - before[name]) / (now - since).total_seconds()
        left = max(0, self.caps[name] - self.spent[name])
        midnight = datetime.combine(now.date() + timedelta(days=1), time(), UTC)
        if per_second * (midnight - now).total_seconds() <= left:
            return
        if name not in self._warned_at or now - self._warned_at[name] >= _QUIET:
            self._warned_at[name] = now
            log.warning(
                "At the current pace of $%.2f a day, %s of $%.2f will be empty at about %s UTC. Paid links then "
                "stay pending until midnight UTC. Raise it with %s.",
                to_usd(round(per_second * 86400)),
                "the daily budget" if name == TOTAL else f"the daily budget's cap for {name}",
                to_usd(self.caps[name]),
                f"{now + timedelta(seconds=left / per_second):%H:%M}",
                "--daily-budget" if name == TOTAL else f"--daily-budget or --cap {name}=USD",
            )
