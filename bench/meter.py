"""Runs a process, and measures it along with all that it starts. It reads /proc, so it needs Linux."""

import contextlib
import os
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

_LOOK_SECONDS = 0.2


def watch(process: subprocess.Popen, is_enough: Callable[[], bool]) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak MB, until it ends or `is_enough`. Memory is the sum of each process's own peak."""
    began, cpu, peak = time.perf_counter(), {}, 0.0
    while True:
        family = _family(process.pid)
        peak = max(peak, sum(map(_peak_mb, family)))
        cpu |= {pid: seconds for pid in family if (seconds := cpu_seconds(pid))}
        for _ in range(20):  # In small steps, so that the end is timed well.
            if os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                cpu[process.pid] = cpu_seconds(process.pid)
                return time.perf_counter() - began, sum(cpu.values()), peak
            time.sleep(_LOOK_SECONDS / 20)
        if is_enough():
            return time.perf_counter() - began, sum(cpu.values()), peak


def cpu_seconds(pid: int | str) -> float:
    return sum(map(int, _stat(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def _family(root: int) -> list[int]:
    children = defaultdict(list)
    for name in filter(str.isdigit, os.listdir("/proc")):
        if stat := _stat(name):
            children[int(stat[1])].append(int(name))
    family = [root]
    for pid in family:
        family += children[pid]
    return family


def _stat(pid: int | str) -> list[str]:
    return _read(pid, "stat").rpartition(")")[2].split()


def _peak_mb(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", _read(pid, "status"))
    return int(found[1]) / 1024 if found else 0


def _read(pid: int | str, name: str) -> str:
    with contextlib.suppress(OSError):  # It has ended.
        return Path(f"/proc/{pid}/{name}").read_text()
    return ""
