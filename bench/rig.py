"""One sandbox and one mongod, and the measuring of a process that runs against them."""

import itertools
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import attrs
import psutil
import trio
from pymongo import MongoClient
from pymongo.database import Database

from socialrec.local import server
from socialrec.sandbox.control import Sandbox, sandbox_process
from socialrec.sandbox.reports import Bill

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "bench" / "results"
SOCIALREC = (sys.executable, "-m", "socialrec")

_KEYS = (
    *("X_API_KEY", "APIFY_TOKEN", "YOUTUBE_API_KEY"),
    *("GITHUB_TOKEN", "URLSCAN_API_KEY", "SOLANA_TRACKER_API_KEY"),
)
_FINISHED = (0, 3)  # Some of the sandbox's sites always fail, which leaves their entries for a retry.

Row = dict[str, object]


@attrs.frozen
class Run:
    seconds: float
    cpu: float
    peak_mb: float
    mongod_cpu: float
    bill: Bill
    output: Path


@attrs.frozen
class Rig:
    folder: Path
    sandbox: Sandbox
    uri: str
    database: Database
    mongod: psutil.Process
    tokens: Path
    """The input that the parts share."""
    count: int
    runs: int

    def tell(self, method: str, *arguments, **options):
        """Calls a method of the sandbox."""
        return trio.run(partial(getattr(self.sandbox, method), *arguments, **options))

    def reset(self, **sandbox_options) -> None:
        """An empty database and a new world."""
        self.database.client.drop_database(self.database.name)
        self.tell("reset", **sandbox_options)

    def write(self, name: str, rows: Iterable[Mapping[str, object]]) -> Path:
        path = self.folder / f"{name}.jsonl"
        with path.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return path

    def first(self, count: int) -> tuple[Path, int]:
        """The start of the shared input, and its length."""
        with self.tokens.open() as lines:
            path = self.write(f"first-{count}", map(json.loads, itertools.islice(lines, count)))
        return path, min(count, self.count)

    def environment(self, **settings: object) -> dict[str, str]:
        """None of the user's own settings, keys or proxies."""
        values = dict.fromkeys(_KEYS, "sandbox-key") | {
            "HOME": self.folder,
            "MONGO_URI": self.uri,
            "DATABASE": self.database.name,
            "GATEWAY": self.sandbox.url,
            "RATE_SCALE": "inf",
            "DAILY_BUDGET": 10**6,
        }
        values |= {name.upper(): value for name, value in settings.items()}
        ours = {f"SOCIALREC_{name}": str(value) for name, value in values.items()}
        return ours | {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), "LANG": "C.UTF-8"}

    def measure(self, command: Sequence[object], *, stdin: Path | None = None, **settings: object) -> Run:
        """Times the whole process, from its start to its exit."""
        report, output = self.folder / "stopwatch.json", self.folder / "output"
        stopwatch = [sys.executable, "-I", "-S", ROOT / "bench" / "stopwatch.py", report]
        self.tell("clear_bill")
        before = sum(self.mongod.cpu_times()[:2])
        with open(stdin or os.devnull) as source, output.open("w") as sink:
            process = subprocess.run(
                [str(word) for word in (*stopwatch, *command)],
                stdin=source,
                stdout=sink,
                stderr=subprocess.PIPE,
                cwd=self.folder,
                env=self.environment(**settings),
                text=True,
            )
        if process.returncode not in _FINISHED:
            raise RuntimeError(f"{command} ended with {process.returncode}:\n{process.stderr[-4000:]}")
        mongod_cpu = sum(self.mongod.cpu_times()[:2]) - before
        return Run(**json.loads(report.read_text()), mongod_cpu=mongod_cpu, bill=self.tell("bill"), output=output)

    def record(self, tokens: Path, **settings: object) -> Run:
        return self.measure([*SOCIALREC, "record", tokens, "--json"], **settings)


def medians(runs: Sequence[Run], count: int, unit: str = "tokens") -> Row:
    """The columns that every timed table has."""
    seconds = statistics.median(run.seconds for run in runs)
    return {
        f"{unit}/s": count / seconds,
        "seconds": seconds,
        "CPU s": statistics.median(run.cpu for run in runs),
        "sandbox CPU s": statistics.median(run.bill.cpu_seconds for run in runs),
        "mongod CPU s": statistics.median(run.mongod_cpu for run in runs),
        "peak MB": statistics.median(run.peak_mb for run in runs),
        "requests": statistics.median_low(run.bill.requests for run in runs),
    }


@contextmanager
def open_rig(tokens: Iterable[Mapping[str, object]], runs: int) -> Iterator[Rig]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_240), most_files))
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        folder, rows = Path(name), list(tokens)
        try:
            with server.using(folder) as uri, sandbox_process() as url, MongoClient(uri) as client:
                mongod = psutil.Process(server.status(folder).pid)
                rig = Rig(
                    folder,
                    Sandbox(url),
                    uri,
                    client["bench"],
                    mongod,
                    folder / "tokens.jsonl",
                    len(rows),
                    runs,
                )
                rig.write("tokens", rows)
                yield rig
        finally:
            server.stop(folder)
