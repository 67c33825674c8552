"""The commands and library calls that `wide` times and `indexes` profiles."""

import csv
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import attrs

from bench import library, shapes
from bench.rig import SOCIALREC, Rig, Run


@attrs.frozen
class Case:
    name: str
    command: Sequence[str]
    """With the placeholders {jsonl}, {csv}, {addresses}, {start} and {end}. The tokens are also its stdin."""
    shape: shapes.Shape = attrs.field(default=shapes.seeded(11))
    after: Sequence[str] = ()
    """A command that is run first, and not measured."""
    most_tokens: int = sys.maxsize
    sandbox: Mapping[str, object] = attrs.field(factory=dict)

    def prepare(self, rig: Rig, count: int) -> list[str]:
        """Sets the input, the database and the sandbox up, and gives the command to `measure`."""
        rows = list(self.shape(count))
        places = {
            "jsonl": rig.write("case", rows),
            "csv": rig.folder / "case.csv",
            "addresses": rig.folder / "case.txt",
            "start": rows[0]["created_at"],
            "end": (datetime.fromisoformat(rows[-1]["created_at"]) + timedelta(seconds=1)).isoformat(),
        }
        with places["csv"].open("w", newline="") as file:
            table = csv.DictWriter(file, rows[0])
            table.writeheader()
            table.writerows(rows)
        places["addresses"].write_text("\n".join(row["address"] for row in rows))
        rig.reset(**self.sandbox)
        if self.after:
            rig.measure([word.format(**places) for word in self.after])
        return [word.format(**places) for word in self.command]


def measure(rig: Rig, command: list[str]) -> Run:
    return rig.measure(command, stdin=rig.folder / "case.jsonl")


_RECORD = (*SOCIALREC, "record", "{jsonl}")

INPUTS = (
    Case("record: seed 11", _RECORD),
    Case("record: seed 12", _RECORD, shapes.seeded(12)),
    Case("record: one tweet on every token", _RECORD, shapes.one_target),
    Case("record: one Telegram channel on every token", _RECORD, shapes.one_channel),
    Case("record: no repeats", _RECORD, shapes.no_repeats),
    Case("record: all websites", _RECORD, shapes.all_websites),
    Case("record: all pages of one host", _RECORD, shapes.one_host),
    Case("record: pages of 1 MB", _RECORD, shapes.all_websites, most_tokens=500, sandbox={"page_bytes": 10**6}),
)
COMMANDS = (
    Case("record CSV", (*SOCIALREC, "record", "{csv}")),
    Case("record addresses", (*SOCIALREC, "record", "{addresses}")),
    Case("record stdin", (*SOCIALREC, "record", "-")),
    Case("record again", _RECORD, after=_RECORD),
    Case("backfill", (*SOCIALREC, "backfill", "--from", "{start}", "--to", "{end}"), shapes.seeded(0)),
    Case("retry, nothing due", (*SOCIALREC, "retry"), after=_RECORD),
    Case("retry, after --no-paid", (*SOCIALREC, "retry"), after=(*_RECORD, "--no-paid")),
    Case("retry --reopen not_found", (*SOCIALREC, "retry", "--reopen", "not_found"), after=_RECORD),
    Case("refresh", (*SOCIALREC, "refresh", "{jsonl}"), after=_RECORD),
    Case("plan", (*SOCIALREC, "plan", "{jsonl}"), after=_RECORD),
    Case("verify", (*SOCIALREC, "verify"), after=_RECORD),
    Case("spend", (*SOCIALREC, "spend"), after=_RECORD),
)
CALLS = tuple(
    Case(
        f"library: {name}",
        (sys.executable, "-m", "bench.library", name, "{jsonl}"),
        most_tokens=500 if name in library.ONE_BY_ONE else sys.maxsize,
    )
    for name in library.CALLS
)
