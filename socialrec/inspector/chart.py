"""The geometry of the chart of spend against budget. Lengths are percentages, so its text keeps its size."""

from collections.abc import Sequence
from decimal import Decimal

import attrs

from socialrec.reports.overview import Day

_HEADROOM = Decimal("1.08")


@attrs.frozen
class Bar:
    day: Day
    x: float
    width: float
    daily: float
    jobs: float
    cap: float | None


@attrs.frozen
class Chart:
    bars: list[Bar]
    top_usd: Decimal
    top: float


def spend_chart(days: Sequence[Day]) -> Chart:
    top = max(max(day.daily_usd + day.jobs_usd, day.cap_usd or 0) for day in days) or 1

    def height(usd: Decimal | int) -> float:
        return round(float(100 * usd / (top * _HEADROOM)), 2)

    step = 100 / len(days)
    bars = [
        Bar(
            day,
            round(place * step, 2),
            round(step, 2),
            height(day.daily_usd),
            height(day.jobs_usd),
            None if day.cap_usd is None else height(day.cap_usd),
        )
        for place, day in enumerate(days)
    ]
    return Chart(bars, Decimal(top), height(top))
