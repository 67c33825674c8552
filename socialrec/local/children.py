"""Runs a module of this package as a process of its own."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_IMPORT_ROOT = Path(__file__).parents[2]


def start_module(name: str, *arguments: str | Path, **options: Any) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", f"socialrec.local.{name}", *arguments],
        cwd=_IMPORT_ROOT,  # `-m` looks here first, so the child runs this very copy.
        env={key: value for key, value in os.environ.items() if not key.startswith("SOCIALREC_")},  # No keys.
        stdin=subprocess.DEVNULL,
        **options,
    )
