"""Hands tokens over to be looked at again, at set times after their launch.

No token is marked. Each of the times has a place in the order of launches, which moves on as tokens come of age.
"""

from datetime import datetime, timedelta

import trio

from socialrec.model import TokenRow
from socialrec.pipeline.engine import Engine
from socialrec.sources import Rows
from socialrec.store import tokens
from socialrec.store.duties import claim_duty
from socialrec.store.jobs import read_progress, write_progress

_DUTY = "second looks"
_TICK_SECONDS, _BUSY_TICK_SECONDS = 5, 0.1
_IN_HAND = 200
"""Tokens and links. Beyond it only the earliest of the looks are handed over, so those never wait long."""
_TIMES_FOR_EARLIEST = 10
"""Beyond so many times that, the earliest too wait in the store, where they are merged."""
_REWOUND = timedelta(minutes=2)
"""The last run may have had these in hand. What it did observe is not asked again."""
_LONGEST_OVERDUE = timedelta(days=2)


class SecondLooks:
    """One process at a time has the duty, so that all together keep to half of a provider's rate."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._context = engine, engine.context
        self._spans = engine.context.settings.look_spans
        self._job = engine.second_looks
        self._places: dict[timedelta, datetime] = {}

    async def run(self, seconds: float) -> None:
        """Until cancelled."""
        if not self._spans:
            return
        context = self._context
        seconds = min(seconds, _TICK_SECONDS, self._spans[0].total_seconds() / 4)
        while True:
            is_behind = False
            if await claim_duty(context.database, _DUTY, context.run, context.settings.lease_seconds + seconds):
                is_behind = await self._tick()
            else:
                self._places = {}
            await trio.sleep(min(seconds, _BUSY_TICK_SECONDS) if is_behind else seconds)

    async def _tick(self) -> bool:
        """True means that more are due than there was room for."""
        database, now = self._context.database, self._context.clock()
        if not self._places:
            stored = await read_progress(database, _DUTY) or {}
            earliest = now - _LONGEST_OVERDUE
            self._places = {
                span: max(stored.get(_name(span), earliest - span) - _REWOUND, earliest - span) for span in self._spans
            }
        due, places, is_behind = dict[str, None](), dict(self._places), False
        for span, following in zip(self._spans, (*self._spans[1:], None), strict=True):
            if following and places[span] < now - following:  # The next look is due too, and stands for both.
                merged = await tokens.count_stored_within(database, span, places[span], now - following)
                self._engine.looks["merged"] += merged
                places[span] = now - following
            most = _IN_HAND * (_TIMES_FOR_EARLIEST if span == self._spans[0] else 1)
            room = min(_IN_HAND, most - self._job.in_hand - len(due))
            if room > 0:
                addresses, places[span] = await tokens.stored_within(database, span, places[span], now - span, room)
                due |= dict.fromkeys(addresses)
            is_behind |= places[span] < now - span
        if due:
            self._engine.looks["made"] += len(due)
            await self._engine.accept(self._job, Rows([TokenRow(address) for address in due]))
        self._places = places
        await write_progress(database, _DUTY, {_name(span): place for span, place in places.items()})
        return is_behind


def _name(span: timedelta) -> str:
    return f"{span // timedelta(milliseconds=1)} ms"
