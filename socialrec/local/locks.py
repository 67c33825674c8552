"""File locks. The kernel frees one when its last holder dies, however that happens, so none is ever stale."""

import fcntl
from pathlib import Path
from typing import BinaryIO


def try_lock(path: Path, *, shared: bool = False) -> BinaryIO | None:
    """The lock, held until the file is closed here and in each child that inherits it. None if taken."""
    file = path.open("ab", buffering=0)
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def is_free(path: Path, *, shared: bool) -> bool:
    """Whether the lock could be taken. Asking takes it for an instant, so whoever wants it must try again."""
    if (lock := try_lock(path, shared=shared)) is None:
        return False
    lock.close()
    return True
