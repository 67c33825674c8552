"""Starts a recorder's helpers once it is busy, and hands them calls."""

import trio

from socialrec.model import Clock, utc_now
from socialrec.pipeline.helpers.errands import Cancel, Done, Errand, Resume, Wait
from socialrec.pipeline.helpers.process import Helper, helpers_allowed
from socialrec.pipeline.keeper import ReplyKeeper
from socialrec.platforms.contract import Call
from socialrec.settings import Settings

_BUSY_CALLS, _BUSY_SECONDS = 300, 2
"""So many free calls within so long start a helper. A small or slow run never does."""


class Crew:
    def __init__(self, settings: Settings, clock: Clock, keeper: ReplyKeeper, nursery: trio.Nursery) -> None:
        # A helper dates what it hears, and cannot read a clock of the host's.
        self._startable = helpers_allowed(settings) if clock is utc_now else 0
        self._settings = settings
        self._keeper = keeper
        self._nursery = nursery
        self.helpers: list[Helper] = []
        self._calls, self._count_until = 0, 0.0

    def pick(self) -> Helper | None:
        """The one to make the next free call, if there is any."""
        return min((each for each in self.helpers if each.is_ready), key=lambda each: each.load, default=None)

    def count_call(self, *, is_room_full: bool) -> None:
        """One that has ended. While large pages wait for room, a helper would only hold as much memory again."""
        if (now := trio.current_time()) > self._count_until or is_room_full:
            self._calls, self._count_until = 0, now + _BUSY_SECONDS
        self._calls += 1
        if self._startable and self._calls > _BUSY_CALLS * (1 + len(self.helpers)):
            self._startable -= 1
            self.helpers.append(helper := Helper(self._keep_reply))
            self._nursery.start_soon(helper.run, f"{__package__}.caller", self._settings)

    def _keep_reply(self, answer: object) -> None:
        """Also of a call that was cancelled, since later replies may count on its body being stored."""
        if isinstance(answer, Done) and answer.packed:
            self._keeper.keep_packed(answer.packed)


async def have_made(helper: Helper, errand: Errand, call: Call) -> Done | None:
    """The keeper has the reply by then. None means that the call was not finished."""
    with helper.asked(errand) as answers:
        try:
            while isinstance(answer := (await answers.take(1))[0], Wait):
                await getattr(call, answer.method)()
                helper.wire.post(Resume(errand.id))
        except BaseException:
            helper.wire.post(Cancel(errand.id))
            raise
    return answer if isinstance(answer, Done) else None
