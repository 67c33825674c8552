"""Facts about a token, each with its evidence, from stored data alone. docs/signals.md lists them."""

from collections.abc import Collection, Sequence

from socialrec.reports.crowds import CROWD
from socialrec.reports.facts import TokenFacts
from socialrec.reports.sharing import Counter
from socialrec.reports.signals import ages, gone, imitation, mentions, renames, reuse
from socialrec.reports.signals.signal import Kind, Signal

__all__ = ["KINDS", "Kind", "Signal", "describe", "signals_of", "stands_out"]

_OWN = (renames, ages, mentions, gone, imitation)
"""Each has `KINDS`, and a pure function `signals` of one token's facts."""
KINDS: dict[str, Kind] = reuse.KINDS | {name: kind for module in _OWN for name, kind in module.KINDS.items()}


async def signals_of(
    tokens: Sequence[TokenFacts], count: Counter, names: Collection[str] = KINDS
) -> list[list[Signal]]:
    """For each token. The signals of one entry are in the order of KINDS. Only `names` are counted."""
    shared = [[each for each in reuse.shareables(token) if each.name in names] for token in tokens]
    earlier = await count(reuse.questions(shared))
    return [
        [*reuse.signals(token, own, earlier), *(signal for module in _OWN for signal in module.signals(token))]
        for token, own in zip(tokens, shared, strict=True)
    ]


def describe(signal: Signal) -> str:
    """The value in words. They can hold a stranger's text."""
    return "unknown" if signal.value is None else KINDS[signal.name].says(signal.value, signal)


def stands_out(signal: Signal) -> bool:
    return bool(signal.value) and KINDS[signal.name].stands_out and signal.shared_by != CROWD
