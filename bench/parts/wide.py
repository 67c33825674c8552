"""Commands and library calls on small and large inputs that nothing was tuned to."""

from collections.abc import Iterator

from bench.cases import CALLS, COMMANDS, INPUTS, measure
from bench.rig import Rig, Row, medians

_SMALL, _LARGE = 20, 5000


def run(rig: Rig) -> Iterator[Row]:
    for case in (*INPUTS, *COMMANDS, *CALLS):
        for count in sorted({_SMALL, min(_LARGE, rig.count, case.most_tokens)}):
            runs = [measure(rig, case.prepare(rig, count)) for _ in range(rig.runs)]
            paid = {
                "dollars": float(runs[0].bill.usd),
                "paid twice": max(run.bill.paid_repeats for run in runs),
            }
            yield {"case": case.name, "tokens": count} | medians(runs, count) | paid
