"""The parts of a `Call` that need no recorder."""

from collections.abc import Callable

import trio

from socialrec.model import Document, Result, Target
from socialrec.net import Http

_QUICK_BYTES = 32 * 1024
_THREADS = 2  # More would only take turns at the interpreter lock, and make the event loop wait for it.
_threads = trio.lowlevel.RunVar[trio.CapacityLimiter]("parsers")


async def parse[T](size: float, read: Callable[[], T]) -> T:
    """`Call.parse`. A small page costs less than the change of thread."""
    if size <= _QUICK_BYTES:
        return read()
    try:
        threads = _threads.get()
    except LookupError:
        _threads.set(threads := trio.CapacityLimiter(_THREADS))
    return await trio.to_thread.run_sync(read, limiter=threads, abandon_on_cancel=True)


class FreeCall:
    """A `Call` that spends, waits for and journals nothing."""

    reserved = 0
    parse = staticmethod(parse)

    def __init__(self, http: Http, resumed: Document | None = None) -> None:
        self.http = http
        self.resumed = resumed
        self.overheard: dict[Target, Result] = {}
        self.quiet_for = 0.0

    def also(self, target: Target, result: Result) -> None:
        self.overheard[target] = result

    async def permit(self) -> None: ...

    async def make_room(self) -> None: ...

    async def journal(self, note: Document | None) -> None: ...

    def charge(self, items: int, micro_usd: int | None = None) -> None: ...

    def waive(self) -> None: ...

    def withhold(self) -> None: ...

    def slow_down(self, seconds: float) -> None:
        self.quiet_for = seconds
