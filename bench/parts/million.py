"""Speed and peak memory on 1,000,000 sample tokens, in one run."""

from collections.abc import Iterator

from bench.parts import scale
from bench.rig import Rig, Row


def run(rig: Rig) -> Iterator[Row]:
    return scale.run(rig, 1_000_000)
