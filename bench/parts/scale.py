"""Speed and peak memory on 100,000 sample tokens, in one run."""

from collections.abc import Iterator

from bench.rig import Rig, Row, medians
from socialrec.sandbox.samples import sample_tokens


def run(rig: Rig, count: int = 100_000) -> Iterator[Row]:
    tokens = rig.write("scale", sample_tokens(count))
    rig.reset()
    for name in ("record", "the same input again"):
        yield {"command": name, "tokens": count} | medians([rig.record(tokens)], count)
