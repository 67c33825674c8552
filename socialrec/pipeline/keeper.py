"""The actor that stores replies, and the file that holds a paid one until MongoDB does."""

import contextlib
import fcntl
import hashlib
import logging
from pathlib import Path
from typing import IO

import attrs
import bson
import trio
from bson.errors import InvalidBSON

from actors import Lull, Mailbox
from socialrec.model import Reply
from socialrec.settings import Settings
from socialrec.store import Database
from socialrec.store.packing import Packed, Packer
from socialrec.store.replies import write_replies

log = logging.getLogger(__name__)

_ROUND = 500
_MOST_BYTES = 16 * 2**20


class ReplyKeeper:
    """Takes replies from the pools and the intake, and writes them in batches. It sends nothing.

    A paid reply is first appended to this run's file, so neither a kill nor a stop while MongoDB is away loses it.
    The next run on this machine stores what it finds there.
    """

    def __init__(self, database: Database, settings: Settings, run: str, lull: Lull) -> None:
        self._database = database
        self._packer = Packer()
        self._mailbox = Mailbox[Packed | trio.Event](lull=lull)
        self._unwritten = 0
        self._unwritten_bytes = 0
        self._unwritten_paid = 0
        store = hashlib.sha256(f"{settings.mongo_uri} {settings.database}".encode()).hexdigest()[:16]
        self._folder, self._prefix = settings.home / "unstored", f"{store}-"
        self._path = self._folder / f"{self._prefix}{run}.bson"
        self._file: IO[bytes] | None = None
        self._has_warned = False

    def keep(self, reply: Reply) -> None:
        self.keep_packed(self._packer.pack(reply))

    def keep_packed(self, packed: Packed) -> None:
        if "paid_for" in packed.reply:
            self._unwritten_paid += 1
            self._append(packed)
        self._unwritten += 1
        self._unwritten_bytes += packed.size
        self._mailbox.post(packed)

    async def wait_stored(self) -> None:
        """Return when every reply that was kept so far is in MongoDB."""
        if self._unwritten:
            stored = trio.Event()
            self._mailbox.post(stored)
            await stored.wait()

    async def wait_for_room(self) -> None:
        if self._unwritten_bytes > _MOST_BYTES:
            await self.wait_stored()

    async def run(self) -> None:
        try:
            while True:
                messages = await self._mailbox.take(_ROUND)
                packed = [message for message in messages if isinstance(message, Packed)]
                await write_replies(self._database, packed)
                self._unwritten -= len(packed)
                self._unwritten_bytes -= sum(each.size for each in packed)
                paid = sum("paid_for" in each.reply for each in packed)
                self._unwritten_paid -= paid
                if self._file and paid and not self._unwritten_paid:
                    self._file.truncate(0)
                for message in messages:
                    if isinstance(message, trio.Event):
                        message.set()
        finally:
            self._close()

    async def store_leftovers(self) -> None:
        """Of runs that have ended. A live one has its file locked."""
        for path in sorted(self._folder.glob(f"{self._prefix}*.bson")):
            with contextlib.suppress(OSError), _locked(path, "rb") as file:
                if left := _read(file):
                    await write_replies(self._database, left)
                    log.info("Stored %d paid replies that an earlier run had to leave in %s.", len(left), path)
                path.unlink()

    def _append(self, packed: Packed) -> None:
        try:
            if self._file is None:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._file = _locked(self._path, "ab")
            self._file.write(bson.encode(attrs.asdict(packed, recurse=False)))
        except OSError as error:
            if not self._has_warned:
                log.warning(
                    "%s cannot be written (%s), so paid replies rest on MongoDB alone.", self._path, error.strerror
                )
            self._has_warned = True

    def _close(self) -> None:
        if self._file:
            if self._unwritten_paid:
                log.warning("%d paid replies wait in %s for the next run.", self._unwritten_paid, self._path)
            else:
                self._path.unlink(missing_ok=True)
            self._file.close()


def _locked(path: Path, mode: str) -> IO[bytes]:
    file = path.open(mode, buffering=0)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise
    return file


def _read(file: IO[bytes]) -> list[Packed]:
    found = []
    with contextlib.suppress(InvalidBSON):  # A kill may have cut the last one short.
        for document in bson.decode_file_iter(file):
            found.append(Packed(**document))
    return found
