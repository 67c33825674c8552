"""The tokens that the benchmarks use."""

import itertools
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from socialrec.sandbox.samples import sample_tokens

LINK_FIELDS = ("twitter", "telegram", "website")
CORPUS = Path(os.environ.get("BENCH_CORPUS") or Path(__file__).parents[2] / "shared/corpus/tokens.jsonl")
CORPUS_TOKENS = 19_085


def corpus(count: int, first: int = 0) -> list[dict]:
    """Real tokens if the corpus is there, and else invented ones."""
    rows = map(json.loads, CORPUS.read_bytes().splitlines()) if CORPUS.exists() else sample_tokens(first + count)
    return list(itertools.islice(rows, first, first + count))


def linking(count: int, url_of: Callable[[int], str | None]) -> Iterator[dict]:
    """Tokens with one link each."""
    for number, row in enumerate(sample_tokens(count, seed=14)):
        yield row | dict.fromkeys(LINK_FIELDS) | {"website": url_of(number)}
