"""Both ends of a helper process. A helper only makes things quicker: what it fails to do, its owner does."""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import trio

from actors import Mailbox
from socialrec import platforms
from socialrec.pipeline.helpers.wire import Wire
from socialrec.settings import Settings

Hear = Callable[[Any], None]


class Failed(NamedTuple):
    """The helper has ended, or has met a bug, which its owner is to meet and report itself."""

    id: object


def helpers_allowed(settings: Settings) -> int:
    return min(settings.helper_processes, (os.process_cpu_count() or 1) - 1)


def collect_garbage_seldom() -> None:
    """For our own processes. A run makes millions of small objects and few cycles, so the default only costs time."""
    gc.freeze()
    gc.set_threshold(200_000, 5, 10)


class Helper:
    """The owner's end. Each request has an `id`, and so have the answers to it."""

    def __init__(self, overhear: Hear | None = None) -> None:
        """`overhear` is given every answer first, in order, also one that nobody waits for."""
        self.is_ready = False
        self.pid: int | None = None
        self.wire = Wire()
        self._overhear = overhear
        self._asked: dict[object, Mailbox[Any]] = {}

    @property
    def load(self) -> int:
        return len(self._asked)

    @contextlib.contextmanager
    def asked(self, request: Any) -> Iterator[Mailbox[Any]]:
        answers = self._asked[request.id] = Mailbox[Any]()
        if self.is_ready:
            self.wire.post(request)
        else:
            answers.post(Failed(request.id))
        try:
            yield answers
        finally:
            del self._asked[request.id]

    def _hear(self, answer: Any) -> None:
        if answer is None:
            self.is_ready = True
            return
        if self._overhear:
            self._overhear(answer)
        if answer.id in self._asked:
            self._asked[answer.id].post(answer)

    async def run(self, module: str, setup: object) -> None:
        """Until the process ends. It is killed on cancellation, and ends by itself if we are. `module` must `serve`."""
        with contextlib.suppress(OSError, pickle.PickleError, TypeError):  # Settings may hold what pickle refuses.
            process: Any = await trio.lowlevel.open_process(
                [sys.executable, "-P", "-m", module, *platforms.MODULES],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,
            )
            self.pid = process.pid
            try:
                async with process.stdin, process.stdout:
                    self.wire.post(setup)
                    await self.wire.run(process.stdout.fileno(), process.stdin.fileno(), self._hear)
            finally:
                self.is_ready = False
                process.kill()
                with trio.CancelScope(shield=True):
                    await process.wait()
        for id, answers in self._asked.items():
            answers.post(Failed(id))


Opener = Callable[[Any, Wire, trio.Nursery], contextlib.AbstractAsyncContextManager[Hear]]


def serve(opener: Opener) -> None:
    """The helper's end, until its input ends. `opener` takes the setup, and gives what hears all further messages."""
    platforms.MODULES = tuple(sys.argv[1:])  # type: ignore[assignment]
    answers = os.dup(1)
    os.dup2(2, 1)  # So that a stray print cannot pass for an answer.
    trio.run(_serve, opener, answers)


async def _serve(opener: Opener, answers: int) -> None:
    wire, opened = Wire(), list[Hear]()

    async def begin(setup: object) -> None:
        async with opener(setup, wire, nursery) as further:
            opened.append(further)
            collect_garbage_seldom()
            wire.post(None)  # It is ready.
            await trio.sleep_forever()

    async with trio.open_nursery() as nursery:
        await wire.run(0, answers, lambda message: opened[0](message) if opened else nursery.start_soon(begin, message))
        nursery.cancel_scope.cancel()
