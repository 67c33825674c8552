"""The process's limit on open files, which sockets count against."""

import errno
import os
import resource
from contextlib import suppress

MAX_CONNECTIONS = 768
"""Of the providers' pools. It leaves a quarter of the usual 1,024 descriptors to the rest of the process."""
MAX_OVERDUE = 2048
"""Further ones, where the limit has room, to sites that hang."""
NONE_LEFT = frozenset({errno.EMFILE, errno.ENFILE})
_RESERVED = 160  # MongoDB's driver opens up to 100 sockets. The rest are for files, the broker and `serve`.
_AMPLE = 4096


def connections_allowed(most: int = MAX_CONNECTIONS) -> int:
    """How many connections fit beside what is open now and what the rest of the process may open."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return most
    with suppress(OSError):
        limit -= len(os.listdir("/dev/fd"))
    return min(most, max(limit - _RESERVED, limit // 4, 1))


def overdue_allowed() -> int:
    return max(0, connections_allowed(MAX_CONNECTIONS + MAX_OVERDUE) - MAX_CONNECTIONS)


def raise_file_limit() -> None:
    """Raises the soft limit as far as is useful and allowed. It is for programs to call: the library never does."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _AMPLE if hard == resource.RLIM_INFINITY else min(hard, _AMPLE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def check_one_is_free() -> None:
    """Raises EMFILE or ENFILE, for use after a C library that reports them as something else."""
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        if error.errno in NONE_LEFT:
            raise
