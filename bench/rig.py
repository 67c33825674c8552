"""One sandbox and one mongod, and the running of commands against them."""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import attrs
import trio
from pymongo import MongoClient
from pymongo.database import Database

from bench import meter
from socialrec.local import server
from socialrec.platforms import all_keys
from socialrec.sandbox.control import Sandbox, sandbox_process
from socialrec.sandbox.reports import Bill
from socialrec.sandbox.settings import KEY

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "bench" / "results"
SOCIALREC = (sys.executable, "-m", "socialrec")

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

    def figures(self, count: int) -> Row:
        """The columns that every timed table has."""
        return {
            "count": count,
            "a second": count / self.seconds,
            "seconds": self.seconds,
            "own CPU s": self.cpu,
            "mongod CPU s": self.mongod_cpu,
            "sandbox CPU s": self.bill.cpu_seconds,
            "peak MB": self.peak_mb,
            "requests": self.bill.requests,
        }

    def json(self) -> dict:
        """What it printed. The next run overwrites that."""
        return json.loads(self.output.read_text())


@attrs.frozen
class Rig:
    folder: Path
    sandbox: Sandbox
    uri: str
    database: Database
    mongod: int
    scale: float
    runs: int

    def sized(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def tell(self, method: str, *arguments, **options):
        """Calls a method of the sandbox."""
        return trio.run(partial(getattr(self.sandbox, method), *arguments, **options))

    def reset(self, **sandbox_options) -> None:
        """An empty database and a new world."""
        self.database.client.drop_database(self.database.name)
        self.tell("reset", **sandbox_options)

    def write(self, rows: Iterable[Mapping[str, object]], name: str = "tokens") -> Path:
        path = self.folder / f"{name}.jsonl"
        with path.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return path

    def measure(
        self,
        *command: object,
        stdin: Path | None = None,
        until: Callable[[], bool] = lambda: False,
        code: Path = ROOT,
        **settings: object,
    ) -> Run:
        """Times the whole process, from its start to its exit, or kills it once `until` is true."""
        output, errors = self.folder / "output", self.folder / "errors"
        self.tell("clear_bill")
        before = meter.cpu_seconds(self.mongod)
        with (
            open(stdin or os.devnull) as source,
            output.open("w") as sink,
            errors.open("w") as complaints,
            subprocess.Popen(
                list(map(str, command)),
                stdin=source,
                stdout=sink,
                stderr=complaints,
                cwd=self.folder,
                env=self._environment(code, settings),
                process_group=0,
            ) as process,
        ):
            try:
                figures = meter.watch(process, until)
                status = process.poll()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        if status not in (None, *_FINISHED):
            raise RuntimeError(f"{command} ended with {status}:\n{errors.read_text()[-4000:]}")
        return Run(*figures, meter.cpu_seconds(self.mongod) - before, self.tell("bill"), output)

    def socialrec(self, *words: object, **options) -> Run:
        return self.measure(*SOCIALREC, *words, **options)

    def _environment(self, code: Path, settings: Mapping[str, object]) -> dict[str, str]:
        """None of the user's own settings, keys or proxies."""
        values = dict.fromkeys(all_keys(), KEY) | {
            "home": self.folder,
            "mongo_uri": self.uri,
            "database": self.database.name,
            "gateway": self.sandbox.url,
            "rate_scale": "inf",
            "daily_budget": 10**6,
        }
        ours = {f"SOCIALREC_{name.upper()}": str(value) for name, value in (values | settings).items()}
        return ours | {"PATH": os.environ["PATH"], "PYTHONPATH": str(code), "LANG": "C.UTF-8"}


def median(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


@contextmanager
def open_rig(scale: float, runs: int) -> Iterator[Rig]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_240), most_files))
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        folder = Path(name)
        try:
            with server.using(folder) as uri, sandbox_process() as url, MongoClient(uri, tz_aware=True) as client:
                yield Rig(folder, Sandbox(url), uri, client["bench"], server.status(folder).pid, scale, runs)
        finally:
            server.stop(folder)
