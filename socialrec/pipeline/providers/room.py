"""Bounds the bytes of large bodies that are held at once."""

import itertools

import trio

from socialrec.net import LARGE_BYTES

_MOST_PIECES = 12 * 2**20 // LARGE_BYTES
_ALWAYS_GO_ON = 3


class Room:
    """A body of unknown size asks piece by piece. The oldest few never wait, or all could stop half read."""

    def __init__(self) -> None:
        self._pieces: dict[object, int] = {}
        self._held = 0
        self._waiting: dict[object, trio.Event] = {}

    @property
    def is_full(self) -> bool:
        return self._held >= _MOST_PIECES

    async def take_piece(self, holder: object) -> None:
        self._pieces.setdefault(holder, 0)
        if self.is_full and holder not in itertools.islice(self._pieces, _ALWAYS_GO_ON):
            await self._waiting.setdefault(holder, trio.Event()).wait()
        else:
            self._grant(holder)

    def leave(self, holder: object) -> None:
        if holder not in self._pieces:
            return
        self._held -= self._pieces.pop(holder)
        self._waiting.pop(holder, None)
        for age, each in enumerate(self._pieces):
            if self.is_full and age >= _ALWAYS_GO_ON:
                break
            if each in self._waiting:
                self._grant(each)
                self._waiting.pop(each).set()

    def _grant(self, holder: object) -> None:
        self._pieces[holder] += 1
        self._held += 1
