"""Tokens a second beside the peers, with rate limits lifted."""

import logging
from collections.abc import Iterator

from pymongo.database import Database

from bench.parts.tuning import CLIENTS, LATENCIES_MS, best_setup, peer_command
from bench.rig import Rig, Row, medians
from socialrec.store.schema import COLLECTION_OF

log = logging.getLogger(__name__)

OURS = "socialrec"


def run(rig: Rig) -> Iterator[Row]:
    for latency_ms in LATENCIES_MS:
        runs = {engine: [] for engine in (OURS, *CLIENTS)}
        differing = dict.fromkeys(runs, 0)
        expected = None
        for _ in range(rig.runs):  # In turns, so that a busy spell of the machine falls on all alike.
            for engine in runs:
                rig.reset(latency=latency_ms / 1000)
                if engine == OURS:
                    runs[engine].append(rig.record(rig.tokens))
                else:
                    runs[engine].append(rig.measure(peer_command(engine, rig.tokens, *best_setup(engine, latency_ms))))
                stored = _facts(rig.database)
                expected = expected or stored
                if difference := stored ^ expected:
                    log.warning("%s differs from our first run, as in %s", engine, sorted(difference)[:4])
                differing[engine] = max(differing[engine], len(difference))
        ours = medians(runs[OURS], rig.count)
        for engine in runs:
            figures = medians(runs[engine], rig.count)
            yield {
                "latency ms": latency_ms,
                "engine": engine,
                "setup": "defaults" if engine == OURS else "{}, {} at once".format(*best_setup(engine, latency_ms)),
                **figures,
                "socialrec's speed ×": figures["seconds"] / ours["seconds"],
                "facts stored": len(expected),
                "facts that differ": differing[engine],
            }


def _facts(database: Database) -> set[tuple[str, ...]]:
    """Each token, each entry with its status, the key of each object and series, and each link."""
    facts = set()
    for token in database.tokens.find({}, {"social_urls": 1}):
        facts.add(("token", token["_id"]))
        facts.update(("entry", token["_id"], entry["url"], entry["status"]) for entry in token["social_urls"])
    for name in (*COLLECTION_OF.values(), "metric_series"):
        facts.update((name, row["_id"]) for row in database[name].find({}, {"_id": 1}))
    facts.update(
        ("link", link["token_address"], link["entry_url"], link["object_id"], str(link["link_depth"]))
        for link in database.token_links.find()
    )
    return facts
