"""The time that a request gives its host."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import trio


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
