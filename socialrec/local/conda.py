"""Installs a program from conda-forge into the user's cache, once."""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import platformdirs

from socialrec.errors import ServiceError
from socialrec.local.children import start_module
from socialrec.local.locks import try_lock

_POLL_SECONDS = 0.05


class InstallError(ServiceError):
    """A program cannot be downloaded or unpacked."""


def install(spec: str, *, channel: str = "conda-forge", check_cancelled: Callable[[], None] = lambda: None) -> Path:
    """Blocks until a package such as `mongodb 8.0.*` is installed, and gives the folder that holds its `bin`.

    `check_cancelled` is called often while it waits, and may raise to stop it.
    """
    name = re.sub(r"[^\w.<>]+", "-", spec).strip("-.")
    prefix = platformdirs.user_cache_path("socialrec").absolute() / "programs" / name
    # Packages have their folder written into them, so no rename can make this atomic. The mark comes last.
    mark = prefix / ".installed"
    try:
        if not mark.exists():
            print(f"Downloading {spec} from {channel} into {prefix}. This happens once.", file=sys.stderr)
            prefix.parent.mkdir(parents=True, exist_ok=True)
            while (lock := try_lock(prefix.with_name(f"{name}.lock"))) is None:
                check_cancelled()
                time.sleep(_POLL_SECONDS)
            with lock:
                if not mark.exists():
                    _download(spec, channel, prefix, lock.fileno(), check_cancelled)
                    mark.touch()
    except OSError as error:
        raise InstallError(f"{spec} could not be installed from {channel}: {error}") from error
    return prefix


def _download(spec: str, channel: str, prefix: Path, lock: int, check_cancelled: Callable[[], None]) -> None:
    """A child can be stopped at any point, and takes rattler's threads and memory with it."""
    shutil.rmtree(prefix, ignore_errors=True)
    # It shares the lock, so if we are killed nobody else starts on the folder while it still writes there.
    with start_module("download", spec, channel, prefix, stdout=subprocess.PIPE, pass_fds=[lock]) as child:
        try:
            while child.poll() is None:
                check_cancelled()
                time.sleep(_POLL_SECONDS)
        finally:
            child.kill()
        cause = child.communicate()[0].decode(errors="replace")
    if child.returncode:
        shutil.rmtree(prefix, ignore_errors=True)
        raise OSError(cause or "the download was interrupted")
