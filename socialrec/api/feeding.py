"""Turns whatever the caller has into chunks of rows."""

import itertools
import logging
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Mapping

import attrs
import trio

from actors import Mailbox, plain_errors
from socialrec.errors import InputError
from socialrec.inputs import Rejected, to_token_row
from socialrec.model import TokenRow
from socialrec.pipeline.intake.actor import CHUNK

log = logging.getLogger(__name__)

TokenInput = str | Mapping[str, object] | TokenRow
"""An address, or a row with the usual column names."""


@attrs.frozen
class Checked:
    """Rows straight from `socialrec.inputs`, which has checked them already."""

    rows: Iterable[TokenRow | Rejected] | AsyncIterable[TokenRow | Rejected]


Tokens = Iterable[TokenInput | Rejected] | AsyncIterable[TokenInput | Rejected] | Checked

_MOST_NAMED = 100


class Feeder:
    """A bad row is logged, counted and skipped."""

    def __init__(self) -> None:
        self.rejected = 0
        self._position = 0
        self._is_checked = False

    async def feed(self, tokens: Tokens, take: Callable[[list[TokenRow]], Awaitable[None]]) -> None:
        """If the input fails, what came before is still taken."""
        if isinstance(tokens, str | bytes | Mapping):
            raise TypeError("give an iterable of tokens, such as a list of addresses or read_tokens(file)")
        self._is_checked = isinstance(tokens, Checked)
        tokens = tokens.rows if isinstance(tokens, Checked) else tokens
        if isinstance(tokens, AsyncIterable):
            await self._feed_as_they_come(tokens, take)
            return
        iterator = iter(tokens)
        while True:
            chunk: list[TokenInput | Rejected] = []
            try:
                chunk.extend(itertools.islice(iterator, CHUNK))
            finally:
                await take(self._rows(chunk))
            if len(chunk) < CHUNK:
                return

    async def _feed_as_they_come(
        self, tokens: AsyncIterable[TokenInput | Rejected], take: Callable[[list[TokenRow]], Awaitable[None]]
    ) -> None:
        mailbox = Mailbox[TokenInput | Rejected](CHUNK)
        ended: list[Exception | None] = []

        async def read() -> None:
            try:
                async for token in tokens:
                    await mailbox.send(token)
                ended.append(None)
            except Exception as error:
                ended.append(error)
            mailbox.wake()

        with plain_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(read)
                while mailbox or not ended:
                    await take(self._rows(await mailbox.take()))
        if ended[0]:
            raise ended[0]

    def _rows(self, chunk: list[TokenInput | Rejected]) -> list[TokenRow]:
        rows = []
        for token in chunk:
            self._position += 1
            if isinstance(token, Rejected):
                self._reject(token)
                continue
            try:
                rows.append(token if self._is_checked and isinstance(token, TokenRow) else to_token_row(token))
            except InputError as error:
                self._reject(Rejected(self._position, str(error), "item"))
        return rows

    def _reject(self, rejected: Rejected) -> None:
        self.rejected += 1
        if self.rejected <= _MOST_NAMED:
            log.warning("Skipped %s", rejected)
        elif self.rejected == _MOST_NAMED + 1:
            log.warning("More rows are being skipped. They are only counted from here on.")
