"""Finds a mongod, starts its keeper, and explains a start that failed."""

import json
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from socialrec.local.children import start_module
from socialrec.local.conda import install
from socialrec.local.folder import SERIES, Folder
from socialrec.local.locks import try_lock

_NEEDED_MEGABYTES = 250  # mongod sets aside two journal files of 105 MB.
_VERSION_SECONDS = 20


def find_mongod(check_cancelled: Callable[[], None] = lambda: None) -> Path:
    """The one on PATH if it is of our series, else one from conda-forge."""
    if found := shutil.which("mongod"):
        with suppress(OSError, subprocess.TimeoutExpired):
            version = subprocess.run([found, "--version"], capture_output=True, timeout=_VERSION_SECONDS)
            if f"db version v{SERIES}.".encode() in version.stdout:
                return Path(found).absolute()
    return install(f"mongodb {SERIES}.*", check_cancelled=check_cancelled) / "bin" / "mongod"


def start_keeper(folder: Folder, mongod: Path) -> bool:
    """False if another command was first."""
    if (lock := try_lock(folder.keeper_lock)) is None:
        return False
    with lock, folder.log.open("ab") as log:
        if not folder.has_server():
            folder.kept.unlink(missing_ok=True)  # `db start` does not outlast a reboot.
        start_module(
            "keeper",
            folder.home,
            mongod,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
        ).wait()
    return True


def explain_failure(folder: Folder, log_offset: int) -> str:
    """Why mongod did not start, going by the disk and by what the log has gained since `log_offset`."""
    if (free := shutil.disk_usage(folder.data).free // 10**6) < _NEEDED_MEGABYTES:
        return f"the disk of {folder.path} is full: {free} MB are free, and it needs {_NEEDED_MEGABYTES}."
    lines = folder.log.read_bytes()[log_offset:].decode(errors="replace").splitlines()
    cause = next(filter(None, map(_error_in, lines)), "mongod ended with no message")
    return f"{cause[:400].rstrip('.')}. Its log is {folder.log}."


def _error_in(line: str) -> str | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return line  # From the keeper or the system's loader.
    if entry["s"] not in ("E", "F"):
        return None
    return f"{entry['msg']} {json.dumps(entry['attr'])}" if "attr" in entry else str(entry["msg"])
