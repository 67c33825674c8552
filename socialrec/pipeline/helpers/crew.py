"""Starts a recorder's helpers once it is busy, and hands them calls."""

import contextlib
import os
import subprocess
import sys
from typing import Any

import trio

from actors import Mailbox
from socialrec import platforms
from socialrec.model import Clock, utc_now
from socialrec.pipeline.helpers.wire import Cancel, Done, Errand, Failed, Resume, Wait, Wire
from socialrec.pipeline.keeper import ReplyKeeper
from socialrec.platforms.contract import Call
from socialrec.settings import Settings

_BUSY_CALLS, _BUSY_SECONDS = 300, 2
"""So many free calls within so long start a helper. A small or slow run never does."""


class Crew:
    """A helper only makes things quicker: a call that it fails to finish, for whatever reason, is made here."""

    def __init__(self, settings: Settings, clock: Clock, keeper: ReplyKeeper, nursery: trio.Nursery) -> None:
        spare_cores = (os.process_cpu_count() or 1) - 1
        # A helper dates what it hears, and cannot read a clock of the host's.
        self._startable = min(settings.helper_processes, spare_cores) if clock is utc_now else 0
        self._settings = settings
        self._keeper = keeper
        self._nursery = nursery
        self.helpers: list[Helper] = []
        self._calls, self._count_until = 0, 0.0

    def pick(self) -> Helper | None:
        """The one to make the next free call, if there is any."""
        if self._startable:
            self._count_call()
        return min((each for each in self.helpers if each.is_ready), key=lambda each: each.load, default=None)

    def _count_call(self) -> None:
        if (now := trio.current_time()) > self._count_until:
            self._calls, self._count_until = 0, now + _BUSY_SECONDS
        self._calls += 1
        if self._calls > _BUSY_CALLS * (1 + len(self.helpers)):
            self._startable -= 1
            self.helpers.append(helper := Helper(self._keeper))
            self._nursery.start_soon(helper.run, self._settings)


class Helper:
    def __init__(self, keeper: ReplyKeeper) -> None:
        self.is_ready = False
        self.pid: int | None = None
        self._keeper = keeper
        self._wire = Wire()
        self._errands: dict[str, Mailbox[Wait | Done | Failed]] = {}

    @property
    def load(self) -> int:
        return len(self._errands)

    async def make(self, errand: Errand, call: Call) -> Done | None:
        """The keeper has the reply by then. None means that the call was not finished."""
        mailbox = self._errands[errand.reply_id] = Mailbox[Wait | Done | Failed]()
        self._wire.post(errand)
        try:
            while isinstance(message := (await mailbox.take(1))[0], Wait):
                await getattr(call, message.method)()
                self._wire.post(Resume(errand.reply_id))
        except BaseException:
            self._wire.post(Cancel(errand.reply_id))
            raise
        finally:
            del self._errands[errand.reply_id]
        return message if isinstance(message, Done) else None

    def _hear(self, message: Any) -> None:
        if message is None:
            self.is_ready = True
            return
        # Also if nobody waits for it, since later replies may count on its body being stored.
        if isinstance(message, Done) and message.packed:
            self._keeper.keep_packed(message.packed)
        if (mailbox := self._errands.get(message.reply_id)) is not None:
            mailbox.post(message)

    async def run(self, settings: Settings) -> None:
        """Until the process ends. It is killed on cancellation, and ends by itself if we are."""
        with contextlib.suppress(OSError):
            process = await trio.lowlevel.open_process(
                [sys.executable, "-P", "-m", __package__, *platforms.MODULES],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,
            )
            self.pid = process.pid
            to_it: Any = process.stdin
            from_it: Any = process.stdout
            try:
                async with to_it, from_it:
                    self._wire.post(settings)
                    await self._wire.run(from_it.fileno(), to_it.fileno(), self._hear)
            finally:
                self.is_ready = False
                process.kill()
                with trio.CancelScope(shield=True):
                    await process.wait()
        for reply_id, mailbox in self._errands.items():
            mailbox.post(Failed(reply_id))
