"""The commands that make no request, each as a whole process."""

from collections.abc import Iterator

from bench.rig import SOCIALREC, Rig, Row, medians
from bench.shapes import LINK_FIELDS
from socialrec.sandbox.samples import sample_tokens

_SAMPLES_PER_TOKEN = 5
"""A larger input shows the rate with less of the start-up in it."""


def run(rig: Rig) -> Iterator[Row]:
    count = rig.count * _SAMPLES_PER_TOKEN
    rows = list(sample_tokens(count, seed=5))
    samples = rig.write("samples", rows)
    values = [row[field] for row in rows for field in LINK_FIELDS if row[field]]
    urls = rig.folder / "urls.txt"
    urls.write_text("\n".join(values))

    def timed(name: str, items: int, *words: object, stdin=None) -> Row:
        runs = [rig.measure([*SOCIALREC, *words], stdin=stdin) for _ in range(rig.runs)]
        return {"command": name, "items": items} | medians(runs, items, "items")

    rig.reset()
    yield timed("--help", 1, "--help")
    yield timed("classify, sample URLs", len(values), "classify", stdin=urls)
    yield timed("plan --empty-store", rig.count, "plan", rig.tokens, "--empty-store")
    yield timed("plan --empty-store, sample tokens", count, "plan", samples, "--empty-store")
    yield timed("plan, nothing stored", rig.count, "plan", rig.tokens)
    rig.record(rig.tokens)
    yield timed("plan, all stored", rig.count, "plan", rig.tokens)
    yield timed("record, the same input again", rig.count, "record", rig.tokens)
