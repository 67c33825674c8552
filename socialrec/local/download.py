"""The process that `conda.install` starts. On failure it prints the cause and exits with 1."""

import asyncio
import os
import shutil
import signal
import sys
from pathlib import Path

import rattler
from rattler.networking import Client, RetryMiddleware

_REQUEST_SECONDS = 1800
_MAX_CAUSE = 600


async def download(spec: str, channel: str, prefix: Path) -> None:
    cache = prefix / ".download"
    client = Client([RetryMiddleware(2)], timeout=_REQUEST_SECONDS)
    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=cache / "packages", client=client, show_progress=sys.stderr.isatty()
    )
    shutil.rmtree(cache)


def main(spec: str, channel: str, prefix: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    status = 0
    try:
        asyncio.run(download(spec, channel, Path(prefix)))
    except Exception as error:  # Rattler's errors have no common base.
        print(" ".join(str(error).split())[:_MAX_CAUSE], end="", flush=True)
        status = 1
    os._exit(status)  # Rattler's threads are still running, and need not meet an interpreter that shuts down.


if __name__ == "__main__":
    main(*sys.argv[1:])
