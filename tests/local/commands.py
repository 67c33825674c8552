"""Other processes that use the built-in MongoDB, as commands do."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

_HOLD = """
import sys
from pathlib import Path
from socialrec.local.server import status, using
with using(Path(sys.argv[1])) as uri:
    print(uri, status(Path(sys.argv[1])).pid, flush=True)
    sys.stdin.read()
"""


def python(code, *arguments, under=(), **options):
    return subprocess.Popen(
        [*under, sys.executable, "-c", code, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def holder(home, **options):
    """It prints the URI and mongod's pid, and uses the server until its input ends."""
    return python(_HOLD, home, **options)


def unshare(*options):
    """The start of a command line that runs in namespaces of its own. Skips the test where there are none."""
    command = ["unshare", "--user", *options]
    if subprocess.run(["sh", "-c", '"$@" true', "sh", *command], capture_output=True).returncode:
        pytest.skip("this system has no user namespaces")
    return command


def proc(pid):
    if not Path("/proc/self").exists():
        pytest.skip("this system has no /proc")
    return Path(f"/proc/{pid}")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
