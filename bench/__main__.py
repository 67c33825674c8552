"""Runs parts of the benchmark, prints their tables, and keeps each in bench/results/PART.json."""

import argparse
import json
import os
import platform
import re
import signal
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

from bench import inputs
from bench.parts import commands, failures, money, race, service, sites, sizes
from bench.report import table
from bench.rig import RESULTS, ROOT, Rig, open_rig

PARTS = {
    "race": race.first_rows,
    "race-other": race.other_rows,
    "calls": commands.calls,
    "commands": commands.commands,
    "pages": sites.large_pages,
    "hang": sites.hanging,
    "limits": sites.limits,
    "export": sizes.export,
    "upkeep": sizes.upkeep,
    "bill": money.bill,
    "cap": money.cap,
    "kills": failures.kills,
    "live": service.live,
    "faults": service.faults,
    "million": sizes.million,
}


def main() -> None:
    listing = "\n".join(f"{name:12}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="python -m bench", description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", choices=PARTS, metavar="PART", help="default: all but `million`")
    parser.add_argument("--runs", type=int, default=1, help="runs behind the medians of a race (default: 1)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every input's size; results are not kept")
    options = parser.parse_args()
    if options.runs < 1 or options.scale <= 0:
        parser.error("--runs and --scale must be above 0")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the folder and mongod are cleared up.
    RESULTS.mkdir(exist_ok=True)
    with open_rig(options.scale, options.runs) as rig:
        for name in options.parts or [name for name in PARTS if name != "million"]:
            print(f"## {name}: {PARTS[name].__doc__}\n", flush=True)
            began, conditions = time.monotonic(), _conditions(rig)
            rig.reset()
            rows = list(PARTS[name](rig))
            print(f"{table(rows)}\n\n{conditions['run']}; took {time.monotonic() - began:.0f} s\n", flush=True)
            if options.scale == 1:
                result = {"title": PARTS[name].__doc__, "conditions": conditions, "rows": rows}
                (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n")


def _conditions(rig: Rig) -> dict[str, str]:
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return {
        "hardware": f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB",
        "versions": f"Python {platform.python_version()}, MongoDB {rig.database.client.server_info()['version']}",
        "input": "real tokens" if inputs.CORPUS.exists() else "invented tokens",
        "run": f"{datetime.now(UTC):%Y-%m-%d}, commit {commit.stdout.strip() or 'unknown'}, "
        f"load {os.getloadavg()[0]:.1f} at the start",
    }


if __name__ == "__main__":
    main()
