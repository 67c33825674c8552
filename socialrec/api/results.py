"""Hands results to a reader of any speed, without holding up the recorder or filling memory."""

from collections import deque

import trio

from socialrec.pipeline.jobs import TokenResult
from socialrec.pipeline.spool import SpooledSet
from socialrec.store import Database
from socialrec.store.tokens import read_tokens

_IN_MEMORY = 2000


class Results:
    """An async iterator of `TokenResult`. What a slow reader has yet to see is read back from the store."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._ready = deque[TokenResult]()
        self._overflow = SpooledSet()
        self._changed = trio.Event()
        self._ended = False

    def put(self, result: TokenResult) -> None:
        if result.token and len(self._ready) >= _IN_MEMORY:
            self._overflow.add([result.address])
        else:
            self._ready.append(result)
        self._changed.set()

    def end(self) -> None:
        self._ended = True
        self._changed.set()

    def __aiter__(self) -> Results:
        return self

    async def __anext__(self) -> TokenResult:
        await trio.lowlevel.checkpoint_if_cancelled()
        while not self._ready:
            if addresses := self._overflow.pop(_IN_MEMORY // 2):
                try:
                    tokens = await read_tokens(self._database, addresses)
                except trio.Cancelled:
                    self._overflow.add(addresses)
                    raise
                self._ready.extend(TokenResult(address, token) for address, token in tokens.items())
            elif self._ended:
                raise StopAsyncIteration
            else:
                self._changed = trio.Event()
                await self._changed.wait()
        return self._ready.popleft()
