"""When X is finished, under scaled limits, with Telegram answering and with Telegram stalled."""

import re
import statistics
import subprocess
import time
from collections.abc import Iterator

from bench.rig import SOCIALREC, Rig, Row

_SCALE = 15
_POLL_SECONDS = 0.2
_WAITS_FOR_X = {"social_urls": {"$elemMatch": {"status": "pending", "url": re.compile(r"^https://x\.com/")}}}


def run(rig: Rig) -> Iterator[Row]:
    times = {"answering": [], "stalled": []}
    for _ in range(rig.runs):
        for state, seconds in times.items():
            rig.reset(rate_scale=_SCALE)
            if state == "stalled":
                rig.tell("fail", "telegram", "hang")
            seconds.append(_until_x_is_stored(rig))
    for state, seconds in times.items():
        yield {
            "Telegram": state,
            "X stored after, s": statistics.median(seconds),
            "fastest run, s": min(seconds),
            "slowest run, s": max(seconds),
        }


def _until_x_is_stored(rig: Rig) -> float:
    """The rest of the run is not waited for."""
    began, tokens = time.perf_counter(), rig.database.tokens
    with subprocess.Popen(
        [*SOCIALREC, "record", rig.tokens],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=rig.folder,
        env=rig.environment(rate_scale=_SCALE),
    ) as process:
        try:
            while True:
                has_ended = process.poll() is not None
                if tokens.estimated_document_count() == rig.count and not tokens.find_one(_WAITS_FOR_X):
                    return time.perf_counter() - began
                if has_ended:
                    raise RuntimeError(f"record ended with {process.returncode} before X was finished")
                time.sleep(_POLL_SECONDS)
        finally:
            process.kill()
