"""The unfinished tokens that this writer has just written, which spares reading each back for its outcomes."""

from collections.abc import Collection, Iterable

import trio

from socialrec.model import Token
from socialrec.store import Database
from socialrec.store.tokens import read_tokens

_MOST = 8000
_SECONDS = 10


class Recent:
    """One may be stale, since other processes write too. A write on its `rev` then fails, and it is read afresh."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tokens: dict[str, tuple[Token, float]] = {}

    def note(self, written: Iterable[Token]) -> None:
        now = trio.current_time()
        if len(self._tokens) >= _MOST:
            self._tokens = {address: each for address, each in self._tokens.items() if each[1] > now}
        for token in written:
            self._tokens.pop(token.address, None)
            if len(self._tokens) < _MOST and not token.converged:
                self._tokens[token.address] = token, now + _SECONDS

    def drop(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            self._tokens.pop(address, None)

    async def read(self, addresses: Collection[str]) -> dict[str, Token]:
        now = trio.current_time()
        known = {address: each[0] for address in addresses if (each := self._tokens.get(address)) and each[1] > now}
        return known | await read_tokens(self._database, [address for address in addresses if address not in known])
