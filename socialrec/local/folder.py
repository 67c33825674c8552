"""The files of one built-in MongoDB, and what they tell about it."""

import hashlib
import os
import re
import socket
import stat
from pathlib import Path
from urllib.parse import quote

from socialrec.errors import StoreError
from socialrec.local.locks import is_free

SERIES = "8.0"
"""The release series of MongoDB. Data files do not move freely between series."""
# A socket's path holds about 100 bytes, and mongod and the drivers read commas and colons in it as syntax.
_FIT_FOR_SOCKET = re.compile(r"[\w./-]{1,100}", re.ASCII)


class Folder:
    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self.path = self.home / "mongo"
        self.data = self.path / f"data-{SERIES}"
        self.log = self.path / "mongod.log"
        self.users_lock = self.path / "users.lock"
        """Shared by the commands. The keeper holds it alone while it stops mongod."""
        self.keeper_lock = self.path / "keeper.lock"
        self.server_lock = self.path / "server.lock"
        """Held by mongod, with its pid inside."""
        self.kept = self.path / "kept"
        """Exists from `db start` to `db stop`."""
        self.failed = self.path / "failed"
        """Touched when a start fails, which works on a full disk too."""
        self.socket = self.path / "m.sock"
        if not _FIT_FOR_SOCKET.fullmatch(str(self.socket)):
            # Not TMPDIR, which can differ between two commands that must meet.
            name = hashlib.sha256(bytes(self.path)).hexdigest()[:24]
            self.socket = Path(f"/tmp/socialrec-{os.geteuid()}/{name}.sock")

    @property
    def uri(self) -> str:
        return f"mongodb://{quote(str(self.socket), safe='')}"

    def create(self) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        _make_private(self.path)
        _make_private(self.socket.parent)
        for other in self.path.glob("data-*"):
            if other != self.data:
                raise StoreError(
                    f"{other} holds data of MongoDB {other.name.removeprefix('data-')}, not {SERIES}. "
                    "Serve that folder with a mongod of its own series, or move it away."
                )
        self.data.mkdir(exist_ok=True)
        self.failed.open("a").close()

    def has_keeper(self) -> bool:
        return not is_free(self.keeper_lock, shared=True)

    def has_server(self) -> bool:
        return not is_free(self.server_lock, shared=True)

    def server_pid(self) -> int | None:
        pid = self.server_lock.read_text() if self.has_server() else ""
        return int(pid) if pid else None

    def accepts_connections(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            return probe.connect_ex(str(self.socket)) == 0


def _make_private(path: Path) -> None:
    """mongod asks for no password: whoever can reach its socket has the data."""
    path.mkdir(mode=0o700, exist_ok=True)
    found = path.lstat()
    if found.st_uid != os.geteuid():
        raise StoreError(f"{path} belongs to another user.")
    if stat.S_IMODE(found.st_mode) != 0o700:
        path.chmod(0o700)
