"""Runs a command and writes what it took to a file: `python stopwatch.py FILE COMMAND...`.

It is a small process of its own because a child's peak memory starts at that of its parent.
"""

import json
import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    figures = {
        "seconds": time.perf_counter() - began,
        "cpu": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }
    with open(report, "w") as file:
        json.dump(figures, file)
    sys.exit(os.waitstatus_to_exitcode(status))
