"""Finds each peer's fastest client, and then its best concurrency at each latency."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.rig import RESULTS, Rig, Row, medians

LATENCIES_MS = (0, 100)
CLIENTS = {"Scrapy": ("twisted", "aiohttp"), "Crawlee": ("impit", "curl", "httpx"), "aiohttp": ("aiohttp",)}
"""The first is used until this part has been run."""

_CONCURRENCIES = {0: (64, 16, 256), 100: (512, 256, 1024)}
_TOKENS = 5000


def peer_command(peer: str, tokens: Path, client: str, concurrency: int) -> list[object]:
    return [sys.executable, "-m", f"bench.peers.on_{peer.lower()}", tokens, client, concurrency]


def best_setup(peer: str, latency_ms: int) -> tuple[str, int]:
    path = RESULTS / "tuning.json"
    if not path.exists():
        return CLIENTS[peer][0], _CONCURRENCIES[latency_ms][0]
    rows = json.loads(path.read_text())["rows"]
    best = _fastest([row for row in rows if (row["peer"], row["latency ms"]) == (peer, latency_ms)])
    return best["client"], best["concurrency"]


def run(rig: Rig) -> Iterator[Row]:
    tokens, count = rig.first(_TOKENS)

    def attempt(peer: str, latency_ms: int, client: str, concurrency: int) -> Row:
        runs = []
        for _ in range(rig.runs):
            rig.reset(latency=latency_ms / 1000)
            runs.append(rig.measure(peer_command(peer, tokens, client, concurrency)))
        setup = {"peer": peer, "latency ms": latency_ms, "client": client, "concurrency": concurrency}
        return setup | medians(runs, count)

    for peer, clients in CLIENTS.items():
        first = (0, _CONCURRENCIES[0][0])
        by_client = [attempt(peer, 0, client, first[1]) for client in clients]
        yield from by_client
        for latency_ms, concurrencies in _CONCURRENCIES.items():
            for concurrency in concurrencies:
                if (latency_ms, concurrency) != first:
                    yield attempt(peer, latency_ms, _fastest(by_client)["client"], concurrency)


def _fastest(rows: list[Row]) -> Row:
    return min(rows, key=lambda row: row["seconds"])
