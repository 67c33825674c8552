"""Work on what is stored, and how speed and memory hold as that grows."""

import io
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from bench.inputs import corpus
from bench.rig import ROOT, Rig, Row
from socialrec.sandbox.samples import sample_tokens

# Code that wrote format 1, under the first bridge that runs on today's Python.
_FORMAT_1 = (("9549184", "socialrec", "actors"), ("7394611", "socialrec/bridge.py"))


def export(rig: Rig) -> Iterator[Row]:
    """`export` with signals, on a small store and on one ten times as large."""
    for count in map(rig.sized, (3000, 30_000)):
        rig.socialrec("record", rig.write(sample_tokens(count)))
        yield _exported(rig, count)


def million(rig: Rig) -> Iterator[Row]:
    """A million tokens beside 50,000: `record`, the same input again, and `export`."""
    small = {}
    for count in map(rig.sized, (50_000, 1_000_000)):
        rig.reset()
        tokens = rig.write(sample_tokens(count))
        rows = [{"command": name} | rig.socialrec("record", tokens).figures(count) for name in ("record", "again")]
        for row in (*rows, _exported(rig, count)):
            yield row | {
                "% of the small run": 100 * row["a second"] / small.setdefault(row["command"], row["a second"])
            }


def _exported(rig: Rig, count: int) -> Row:
    return {"command": "export"} | rig.socialrec("export", "signals").figures(count)


def upkeep(rig: Rig) -> Iterator[Row]:
    """`reparse` and the migration from format 1, beside `record` of the same tokens."""
    rows = corpus(rig.sized(10_000))
    tokens = rig.write(rows)
    runs = {"record": rig.socialrec("record", tokens), "reparse": rig.socialrec("reparse")}
    rig.reset()
    rig.socialrec("record", tokens, code=_old_code(rig.folder / "format-1"))
    runs["migration"] = rig.socialrec("spend")  # Any command migrates, and this one does little else.
    if "targets" in rig.database.list_collection_names():
        raise RuntimeError("the database was not migrated")
    for name, run in runs.items():
        yield {"command": name, "× record's speed": runs["record"].seconds / run.seconds} | run.figures(len(rows))


def _old_code(folder: Path) -> Path:
    for words in _FORMAT_1:
        archive = subprocess.run(["git", "archive", *words], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder)
    return folder
