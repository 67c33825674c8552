"""The detached process that runs mongod, starts it again if it dies, and stops it after the last command.

No command can do that itself: the one that started mongod may not be the last, and the last may be killed.
The keeper inherits its lock from the command that starts it, and the log as its output.
"""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from socialrec.local.folder import Folder
from socialrec.local.locks import try_lock

LINGER_SECONDS = 2
MAX_LOG_BYTES = 5_000_000
_TICK_SECONDS = 0.1
_RETRY_SECONDS = 2
_STOP_SECONDS = 60
_OPEN_FILES = 64_000
# Half of what mongod takes by itself, since it shares the machine. Writes slow down once the indexes outgrow it.
_CACHE_GB = max(0.25, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30 / 4)
# Addresses and hashes change pages all over their indexes. By default mongod writes pages out once a twentieth of its
# cache has changed, so a large backfill has it write the same ones again and again. The journal keeps them safe.
_EVICTION = "eviction_dirty_target=40,eviction_dirty_trigger=60,eviction_updates_target=20,eviction_updates_trigger=30"
_OPTIONS = [
    "--nounixsocket",  # That is the second, public one in /tmp.
    f"--wiredTigerCacheSizeGB={_CACHE_GB:.2f}",
    f"--wiredTigerEngineConfigString={_EVICTION}",
    "--setParameter=diagnosticDataCollectionEnabled=false",
    "--quiet",
    "--slowms=5000",
]


class Keeper:
    def __init__(self, folder: Folder, mongod: str) -> None:
        self._folder = folder
        self._mongod = mongod
        self._child: subprocess.Popen[bytes] | None = None
        self._child_has_served = False
        self._next_start = 0.0

    def run(self) -> None:
        try:
            self._keep()
        finally:
            # If its folder is gone, an orderly stop would write into whichever folder takes that place.
            self._kill_child()

    def _keep(self) -> None:
        our_lock = self._folder.keeper_lock.stat()
        last_used = time.monotonic()
        while os.path.samestat(our_lock, self._folder.keeper_lock.stat()):
            self._watch_child()
            if (alone := try_lock(self._folder.users_lock)) is None:
                last_used = time.monotonic()
            else:
                with alone:
                    lingers = self._folder.has_server() and time.monotonic() < last_used + LINGER_SECONDS
                    if not lingers and not self._folder.kept.exists():
                        self._stop_server()
                        return
            if self._child is None and time.monotonic() >= self._next_start:
                self._start_server()
            self._rotate_log()
            time.sleep(_TICK_SECONDS)

    def _stop_server(self) -> None:
        if pid := (self._child.pid if self._child else self._folder.server_pid()):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_SECONDS
        while self._folder.has_server() and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS / 5)
        self._kill_child()
        self._folder.socket.unlink(missing_ok=True)

    def _kill_child(self) -> None:
        if self._child is not None:
            self._child.kill()  # The journal has every write.
            self._child.wait()

    def _start_server(self) -> None:
        if (lock := try_lock(self._folder.server_lock)) is None:
            return  # The mongod of a keeper that was killed still runs, and is now ours to stop.
        with lock:
            lock.truncate(0)
            self._child = subprocess.Popen(
                [self._mongod, "--dbpath", self._folder.data, "--bind_ip", self._folder.socket, *_OPTIONS],
                pass_fds=[lock.fileno()],
            )
            self._child_has_served = False
            with suppress(OSError):  # A full disk, which mongod is about to report.
                lock.write(b"%d" % self._child.pid)

    def _watch_child(self) -> None:
        if self._child is None:
            return
        if (status := self._child.poll()) is None:
            self._child_has_served = self._child_has_served or self._folder.accepts_connections()
            return
        self._child = None
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        with suppress(OSError):
            os.write(sys.stdout.fileno(), f"mongod ended: {how}\n".encode())
        if not self._child_has_served and status not in (0, -signal.SIGKILL, -signal.SIGTERM):
            self._folder.failed.touch()
            self._next_start = time.monotonic() + _RETRY_SECONDS

    def _rotate_log(self) -> None:
        if os.fstat(sys.stdout.fileno()).st_size > MAX_LOG_BYTES:
            with suppress(OSError):
                shutil.copyfile(self._folder.log, self._folder.log.with_suffix(".log.old"))
            os.ftruncate(sys.stdout.fileno(), 0)


def main(home: str, mongod: str) -> None:
    if os.fork():
        os._exit(0)  # The command waits for this half, so it is left with no child.
    os.chdir("/")
    os.umask(0o077)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS can refuse less than its stated limit.
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    folder = Folder(Path(home))
    # A supervisor signals all processes at once, and the commands still need mongod to store what they hold.
    signal.signal(signal.SIGTERM, lambda *_: folder.kept.unlink(missing_ok=True))
    try:
        Keeper(folder, mongod).run()
    except OSError as error:
        sys.exit(str(error))  # One line in the log, for the command that waits to quote.


if __name__ == "__main__":
    main(*sys.argv[1:])
