"""The time that a request gives its host."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import trio


class Deadline:
    def __init__(self, seconds: float = math.inf) -> None:
        self.scope = trio.CancelScope(deadline=trio.current_time() + seconds)

    @contextmanager
    def paused(self, since: float) -> Iterator[None]:
        """The time from `since` to the end of the block is our own wait, and is given back."""
        due, self.scope.deadline = self.scope.deadline, math.inf
        try:
            yield
        finally:
            self.scope.deadline = due + trio.current_time() - since
