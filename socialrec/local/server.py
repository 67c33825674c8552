"""Uses, keeps, stops and inspects the built-in MongoDB. Everything here blocks; `mongo` is the trio form."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

import attrs

from socialrec.errors import ServiceError, StoreError
from socialrec.local.folder import Folder
from socialrec.local.launch import explain_failure, find_mongod, start_keeper
from socialrec.local.locks import is_free, try_lock

_WAIT_SECONDS = 120  # Replaying the journal after a crash can take a while.
_POLL_SECONDS = 0.02


@attrs.frozen
class ServerStatus:
    state: Literal["stopped", "starting", "running", "stopping"]
    pid: int | None = None
    uri: str | None = None
    kept: bool = False
    """Whether it stays up until `stop`, and not just while commands use it."""


@contextmanager
def using(home: Path, check_cancelled: Callable[[], None] = lambda: None) -> Iterator[str]:
    """Gives the URI of the MongoDB in `home`, starting it if need be, and holds it up until the block ends.

    `check_cancelled` is called often while it waits, and may raise to stop it. Leaving never waits.
    """
    with ExitStack() as held:
        with _as_store_error("start"):
            folder = Folder(home)
            folder.create()
            for _ in _polling(folder, check_cancelled):
                # This waits only for a mongod that is stopping.
                if lock := try_lock(folder.users_lock, shared=True):
                    held.enter_context(lock)
                    break
            _wait_until_served(folder, check_cancelled)
        yield folder.uri


def start(home: Path) -> ServerStatus:
    """Starts it if need be, and keeps it up until `stop`."""
    with using(home), _as_store_error("start"):
        Folder(home).kept.touch()
        return status(home)


def stop(home: Path) -> bool:
    """Undoes `start` and waits for mongod to end. False if it is in use: it then stops with its last user."""
    with _as_store_error("stop"):
        folder = Folder(home)
        if not folder.path.exists():
            return True
        folder.kept.unlink(missing_ok=True)
        times_in_use = 0
        for _ in _polling(folder):
            if not folder.has_keeper():
                if not folder.has_server():
                    break
                start_keeper(folder, find_mongod())
            # The keeper's own look at the lock can pass for a command, but not several times in a row.
            in_use = not is_free(folder.users_lock, shared=False) and is_free(folder.users_lock, shared=True)
            times_in_use = times_in_use + 1 if in_use else 0
            if times_in_use == 3:
                return False
        return True


def status(home: Path) -> ServerStatus:
    """It starts nothing."""
    with _as_store_error("be inspected"):
        folder = Folder(home)
        if not folder.path.exists() or not (folder.has_keeper() or folder.has_server()):
            return ServerStatus("stopped")
        pid, kept = folder.server_pid(), folder.kept.exists()
        if folder.accepts_connections():
            return ServerStatus("running", pid, folder.uri, kept)
        return ServerStatus("starting" if is_free(folder.users_lock, shared=True) else "stopping", pid, None, kept)


def _wait_until_served(folder: Folder, check_cancelled: Callable[[], None]) -> None:
    last_failure = folder.failed.stat().st_mtime_ns
    log_offset = folder.log.stat().st_size if folder.log.exists() else 0
    has_tried = False
    for _ in _polling(folder, check_cancelled):
        has_keeper = folder.has_keeper()
        if has_keeper and folder.accepts_connections():
            return
        if folder.failed.stat().st_mtime_ns != last_failure or (has_tried and not has_keeper):
            raise StoreError(explain_failure(folder, log_offset))
        if not has_keeper:
            has_tried = start_keeper(folder, find_mongod(check_cancelled))


def _polling(folder: Folder, check_cancelled: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Counts only its own waits against the limit, so that a slow download does not use it up."""
    for _ in range(round(_WAIT_SECONDS / _POLL_SECONDS)):
        yield
        check_cancelled()
        time.sleep(_POLL_SECONDS)
    raise StoreError(f"mongod did not respond in {_WAIT_SECONDS} seconds. Its log is {folder.log}.")


@contextmanager
def _as_store_error(verb: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ServiceError) as error:
        raise StoreError(
            f"The built-in MongoDB could not {verb}: {str(error).rstrip('.')}. "
            "To use a server of your own, set SOCIALREC_MONGO_URI, for example to mongodb://localhost:27017."
        ) from error
