"""The commands and the library's calls, on inputs that nothing was tuned to."""

import csv
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta

from bench.inputs import LINK_FIELDS, linking
from bench.library import CALLS
from bench.rig import Rig, Row
from socialrec.sandbox.samples import sample_tokens


def calls(rig: Rig) -> Iterator[Row]:
    """The library: `submit` and `record` awaited one by one, and the bulk calls."""
    for name, (_, count) in CALLS.items():
        count = rig.sized(count)
        rig.reset()
        run = rig.measure(sys.executable, "-m", "bench.library", name, rig.write(sample_tokens(count, seed=11)))
        yield {"call": name, "a second, calls alone": count / run.json()["seconds"]} | run.figures(count)


def commands(rig: Rig) -> Iterator[Row]:
    """The commands, and `record` on inputs of other forms and shapes."""

    def timed(name: str, count: int, *words: object, **options) -> Row:
        return {"command": name} | rig.socialrec(*words, **options).figures(count)

    many = list(sample_tokens(rig.sized(50_000), seed=5))
    urls, values = rig.folder / "urls.txt", [row[field] for row in many for field in LINK_FIELDS if row[field]]
    urls.write_text("\n".join(values))
    yield timed("--help", 1, "--help")
    yield timed("classify", len(values), "classify", stdin=urls)
    yield timed("plan", len(many), "plan", rig.write(many))

    count = rig.sized(3000)
    rows = list(sample_tokens(count))
    tokens, table, addresses = rig.write(rows), rig.folder / "tokens.csv", rig.folder / "addresses.txt"
    addresses.write_text("\n".join(row["address"] for row in rows))
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *map(dict.values, rows)])
    end = datetime.fromisoformat(rows[-1]["created_at"]) + timedelta(seconds=1)
    for name, words in {
        "record, one token": ("record", rig.write(rows[:1], "one")),
        "record, all websites": ("record", rig.write(linking(count, "https://coin{}.com/".format), "sites")),
        "record, one tweet on all": ("record", rig.write(linking(count, lambda _: "x.com/jack/status/20"), "tweet")),
        "record addresses": ("record", addresses),
        "backfill": ("backfill", "--from", rows[0]["created_at"], "--to", end.isoformat()),
        "record CSV": ("record", table),
    }.items():
        rig.reset()
        run = rig.socialrec(*words, "--json", solana_tracker_api_key="sandbox-key")
        yield {"command": name} | run.figures(run.json()["tokens"])
    yield timed("record, all stored", count, "record", tokens)
    yield timed("plan, all stored", count, "plan", tokens)
    yield timed("refresh", count, "refresh", tokens)
    for command in ("retry", "verify", "spend"):
        yield timed(command, count, command)
