"""socialrec beside the scripts in bench/peers."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bench.inputs import CORPUS_TOKENS, LINK_FIELDS, corpus
from bench.rig import ROOT, Rig, Row, Run, median

_TOKENS = 10_000
_PYTHON = os.environ.get("BENCH_PEERS_PYTHON") or ROOT / ".venv-bench/bin/python"
_NOT_FOR_PEERS = re.compile(r"tiktok|instagr|redd|youtu|github|\b(t\.co|bit\.ly|buff\.ly|t\.ly|shorturl\.at)/", re.I)
_OURS, _RIVAL = "socialrec", "Crawlee"


def first_rows(rig: Rig) -> Iterator[Row]:
    """Tokens a second beside Crawlee, Scrapy and bare aiohttp, on the first 10,000 tokens."""
    return _race(rig, corpus(rig.sized(_TOKENS)))


def other_rows(rig: Rig) -> Iterator[Row]:
    """The same race on the other 9,085 tokens."""
    return _race(rig, corpus(rig.sized(CORPUS_TOKENS - _TOKENS), _TOKENS))


def _race(rig: Rig, rows: list[dict]) -> Iterator[Row]:
    tokens = rig.write(
        row | {field: None for field in LINK_FIELDS if _NOT_FOR_PEERS.search(row[field] or "")} for row in rows
    )
    for latency_ms in (100, 0):
        runs, linked = {}, {}
        # In turns, so that a busy spell of the machine falls on both alike.
        for engine in (*[_OURS, _RIVAL] * rig.runs, "Scrapy", "aiohttp"):
            rig.reset(plain=True, latency=latency_ms / 1000)
            runs.setdefault(engine, []).append(_run(rig, engine, tokens))
            linked[engine] = len(rig.database.token_links.distinct("token_address"))
            if not 0.9 < linked[engine] / linked[_OURS] < 1.1:
                raise RuntimeError(f"the engines did not do the same job; tokens with a stored link: {linked}")
        for engine, own in runs.items():
            yield {
                "latency ms": latency_ms,
                "engine": engine,
                "socialrec is ×": median(own).seconds / median(runs[_OURS]).seconds,
                **median(own).figures(len(rows)),
                "tokens linked": linked[engine],
                "runs": len(own),
            }


def _run(rig: Rig, engine: str, tokens: Path) -> Run:
    if engine == _OURS:
        return rig.socialrec("record", tokens)
    peers = ROOT / "bench" / "peers"
    script = peers / f"on_{engine.lower()}.py"
    return rig.measure(_PYTHON, script, tokens, rig.sandbox.url, rig.uri, rig.database.name, code=peers)
