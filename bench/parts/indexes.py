"""Collection scans, by MongoDB's profiler. Only `verify` and the totals of `spend` must read everything."""

from collections import Counter
from collections.abc import Iterator

from bench.cases import CALLS, COMMANDS, measure
from bench.rig import Rig, Row

_TOKENS = 300
_PROFILE_BYTES = 256 * 2**20


def run(rig: Rig) -> Iterator[Row]:
    database = rig.database
    for case in (*COMMANDS, *CALLS):
        command = case.prepare(rig, min(_TOKENS, rig.count))
        profile = database.create_collection("system.profile", capped=True, size=_PROFILE_BYTES)
        database.command("profile", 2)
        measure(rig, command)
        database.command("profile", 0)
        planned = list(profile.find({"planSummary": {"$exists": True}}, {"ns": 1, "planSummary": 1}))
        scans = Counter(query["ns"].partition(".")[2] for query in planned if "COLLSCAN" in query["planSummary"])
        yield {
            "case": case.name,
            "queries": len(planned),
            "collection scans": scans.total(),
            "of": ", ".join(f"{name} ({count})" for name, count in sorted(scans.items())),
        }
