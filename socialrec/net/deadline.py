"""The time that a request gives its host."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

import trio

from actors import plain_errors

_LATE_SECONDS = 0.25
_GRACE_SECONDS = 3


class Deadline:
    def __init__(self, seconds: float = math.inf) -> None:
        self.scope = trio.CancelScope(deadline=trio.current_time() + seconds)
        self.awaits_proxy = False
        """While this is set, the proxy has not yet been asked for the host, so a timeout is the proxy's."""

    @contextmanager
    def paused(self, since: float) -> Iterator[None]:
        """The time from `since` to the end of the block is our own wait, and is given back."""
        due, self.scope.deadline = self.scope.deadline, math.inf
        try:
            yield
        finally:
            self.scope.deadline = due + trio.current_time() - since

    async def run_with_grace[T](self, request: Callable[[], Awaitable[T]]) -> T | None:
        """None means that the time ran out. If it did so while the process was suspended, the reply may be waiting."""

        async def watch() -> None:
            with self.scope:
                await trio.sleep_forever()
            if trio.current_time() - self.scope.deadline > _LATE_SECONDS:
                await trio.sleep(_GRACE_SECONDS)
            nursery.cancel_scope.cancel()

        result = None
        with plain_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(watch)
                result = await request()
                nursery.cancel_scope.cancel()
        return result
