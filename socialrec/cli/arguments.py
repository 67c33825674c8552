"""The FILE, ADDRESS and `-` arguments of a command."""

import contextlib
import hashlib
import logging
import queue
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import attrs
import trio

from socialrec.api.feeding import Checked
from socialrec.errors import InputError
from socialrec.inputs import Note, Rejected, read_tokens, to_token_row
from socialrec.inputs.addresses import ADDRESS
from socialrec.inputs.overrules import to_overrules
from socialrec.inputs.survey import SAMPLE
from socialrec.model import TokenRow

log = logging.getLogger(__name__)

_Item = TokenRow | Rejected
_PIPE_BUFFER = 2000


class Inputs:
    """Every argument is checked at once, so that a typo in the last is not found after paying for the first."""

    def __init__(
        self, arguments: Sequence[str], columns: Mapping[str, Sequence[str]] | None = None, *, sandbox: bool = False
    ) -> None:
        to_overrules(columns or {})
        self._read_tokens = partial(read_tokens, columns=columns, sandbox=sandbox)
        self._sources = [_source(argument) for argument in arguments]
        for source in self._sources:
            if isinstance(source, Path) and source.is_file():
                self._try(source, rows=SAMPLE if columns else 1)

    @property
    def name(self) -> str:
        """The same for the same command, so that a rerun finds its budget."""
        parts = [
            source.address
            if isinstance(source, TokenRow)
            else str(source.resolve())
            if source and source.is_file()
            else "-"
            for source in self._sources
        ]
        return (
            parts[0]
            if len(parts) == 1
            else hashlib.sha256("\0".join(sorted(parts)).encode(errors="replace")).hexdigest()[:16]
        )

    def reads(self, path: Path) -> bool:
        return path.exists() and any(isinstance(source, Path) and source.samefile(path) for source in self._sources)

    def tokens(self) -> Checked:
        items = (item for source in self._sources for item in self._read(source))
        can_block = any(
            source is None or (isinstance(source, Path) and not source.is_file()) for source in self._sources
        )
        return Checked(_from_thread(items) if can_block else items)

    def _try(self, path: Path, rows: int) -> None:
        """A column that was named may be missing from the first object, so it takes more rows to miss it."""
        deque(islice(self._read(path, is_trial=True), rows), maxlen=0)

    def _read(self, source: Path | TokenRow | None, *, is_trial: bool = False) -> Iterator[_Item]:
        if isinstance(source, TokenRow):
            yield source
            return
        name = source or "standard input"
        try:
            # Not `sys.stdin.buffer`, whose lock a waiting reader would still hold when Python exits.
            with open(source or sys.stdin.fileno(), "rb", closefd=source is not None) as stream:
                item = None
                for item in self._read_tokens(stream, on_note=None if is_trial else partial(_tell, name)):
                    if isinstance(item, Rejected) and len(self._sources) > 1:
                        item = attrs.evolve(item, unit=f"{name} {item.unit}")
                    yield item
            if item is None and not is_trial:
                log.warning("There is no token in %s.", name)
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}") from error
        except InputError as error:
            raise InputError(f"{name}: {error}") from error


def _tell(name: Path | str, note: Note) -> None:
    if note.is_warning:
        log.warning("Warning: %s: %s", name, note)
    else:
        log.info("%s: %s", name, note)


def _source(argument: str) -> Path | TokenRow | None:
    if argument == "-":
        return None
    path = Path(argument)
    with contextlib.suppress(OSError):
        if path.is_dir():
            raise InputError(f"{argument} is a folder; name the files in it")
        if path.exists():
            return path
    try:
        return to_token_row(argument)
    except InputError as error:
        if ADDRESS.fullmatch(argument):
            raise
        raise InputError(f"{argument[:200]} is neither a file nor a token address") from error


async def _from_thread(items: Iterator[_Item]) -> AsyncIterator[_Item]:
    """A pipe may stay silent for hours, while the tokens that it has given are worked on."""
    ready = queue.Queue[_Item | Exception | None](_PIPE_BUFFER)

    def read() -> None:
        try:
            for item in items:
                ready.put(item)
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        item = await trio.to_thread.run_sync(ready.get, abandon_on_cancel=True) if ready.empty() else ready.get()
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
        yield item
