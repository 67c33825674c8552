"""A run's progress on standard error: a live table on a terminal, plain lines elsewhere."""

import sys
from collections import deque
from collections.abc import Iterator

import trio
lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.text import Text

from socialrec.api.operation import Operation
from socialrec.api.recorder import Recorder
from socialrec.api.statistics import Statistics
from socialrec.cli.text import duration, table
from socialrec.reports.words import usd

_REDRAW_SECONDS = 0.25
_LINE_SECONDS = 5
_PACE_SECONDS = 30


async def show_progress(recorder: Recorder, operation: Operation) -> None:
    if not sys.stderr.isatty():
        for headline, _ in _samples(recorder, operation):
            if headline:
                print(headline, file=sys.stderr, flush=True)
            await trio.sleep(_LINE_SECONDS)

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        for headline, statistics in _samples(recorder, operation):
            live.update(Text(f"{_platform_table(statistics)}\n{headline}"), refresh=True)
            await trio.sleep(_REDRAW_SECONDS)


def _platform_table(statistics: Statistics) -> str:
    rows = [
        (name, f"{own.done:,}", f"{own.waiting:,}", f"{own.reused:,}", f"{own.held:,}", usd(own.spent_usd))
        for name, own in statistics.platforms.items()
    ]
    return table([("platform", "done", "waiting", "reused", "held", "spent"), *rows])


def _samples(recorder: Recorder, operation: Operation) -> Iterator[tuple[str, Statistics]]:
    recent = deque([(trio.current_time(), recorder.statistics())])
    yield "", recent[0][1]
    while True:
        now, statistics = trio.current_time(), recorder.statistics()
        recent.append((now, statistics))
        while recent[1][0] < now - _PACE_SECONDS:
            recent.popleft()
        platforms = statistics.platforms.values()
        parts = [
            f"{operation.tokens_read:,} tokens read",
            f"{sum(own.done for own in platforms):,} links done",
            f"{sum(own.waiting for own in platforms):,} waiting",
            f"{usd(statistics.spent_usd)} spent",
            *(f"{name} paused ({why})" for name, why in statistics.paused.items()),
        ]
        if left := _seconds_left(recent[0][1], statistics, now - recent[0][0]):
            parts.append(f"{'at least' if operation.is_reading else 'about'} {duration(left)} left")
        yield ", ".join(parts), statistics


def _seconds_left(before: Statistics, now: Statistics, seconds: float) -> float:
    """The platforms run side by side, so the slowest decides."""
    paces = [(own.waiting, own.done - before.platforms[name].done) for name, own in now.platforms.items()]
    return max((waiting * seconds / done for waiting, done in paces if done), default=0)
