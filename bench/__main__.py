"""Runs the benchmarks against one sandbox and one mongod, and writes bench/results/PART.json."""

import argparse
import importlib
import itertools
import json
import logging
import os
import platform
import signal
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import psutil

from bench.rig import RESULTS, ROOT, Rig, open_rig
from socialrec.sandbox.samples import sample_tokens

log = logging.getLogger("bench")

PARTS = ("tuning", "throughput", "limits", "stall", "money", "commands", "wide", "indexes")
SLOW_PARTS = ("scale", "million")
_CORPUS = ROOT.parent / "shared" / "corpus" / "tokens.jsonl"
_SAMPLE_TOKENS = 20_000
_PACKAGES = ("socialrec", "trio", "pymongo", "scrapy", "crawlee", "impit", "aiohttp", "uvloop")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=PARTS, help=f"default: {' '.join(PARTS)}; also: {' '.join(SLOW_PARTS)}"
    )
    parser.add_argument("--runs", type=int, default=3, help="runs behind each median (default: 3)")
    parser.add_argument("--tokens", type=int, help="use only this many tokens of the input")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, *SLOW_PARTS}:
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if options.runs < 1 or (options.tokens is not None and options.tokens < 1):
        parser.error("--runs and --tokens must be 1 or more")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the folder and mongod are cleared up.
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)

    source = "corpus" if _CORPUS.exists() else "samples"
    tokens = map(json.loads, _CORPUS.read_bytes().splitlines()) if source == "corpus" else sample_tokens(_SAMPLE_TOKENS)
    RESULTS.mkdir(exist_ok=True)
    with open_rig(itertools.islice(tokens, options.tokens), options.runs) as rig:
        for name in options.parts:
            part = importlib.import_module(f"bench.parts.{name}")
            result = {
                "title": part.__doc__.splitlines()[0],
                "conditions": _conditions(rig, source),
                "rows": [],
            }
            for row in part.run(rig):
                cells = {key: round(value, 3) if isinstance(value, float) else value for key, value in row.items()}
                log.info("%s: %s", name, ", ".join(f"{key} {value}" for key, value in cells.items()))
                result["rows"].append(cells)
            (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n")


def _conditions(rig: Rig, source: str) -> dict[str, str]:
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    versions = {
        "Python": platform.python_version(),
        "MongoDB": rig.database.client.server_info()["version"],
        **{name: version(name) for name in _PACKAGES},
    }
    memory = psutil.virtual_memory().total / 2**30
    return {
        "hardware": f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GB, {platform.system()}",
        "versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
        "input": f"{rig.count:,} tokens of the {source}",
        "run": f"{datetime.now(UTC):%Y-%m-%d}, commit {commit.stdout.strip() or 'unknown'}, "
        f"{rig.runs} run(s) to a median, load {os.getloadavg()[0]:.1f} at the start",
    }


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


if __name__ == "__main__":
    main()
