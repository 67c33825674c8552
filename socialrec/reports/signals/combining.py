"""One value of each signal for a token, from those of its entries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from socialrec.reports.signals import KINDS, Signal

Value = bool | int | str | None


def by_name(signals: Iterable[Signal]) -> dict[str, list[Signal]]:
    named = defaultdict(list)
    for signal in signals:
        named[signal.name].append(signal)
    return named


def combined(own: Sequence[Signal]) -> Value:
    """Of signals of one name. One entry's yes settles the question for the token. One entry's no does not."""
    if len(own) == 1:
        return own[0].value
    known = [signal.value for signal in own if signal.value is not None]
    value: Value = KINDS[own[0].name].combine(known) if known else None
    return value if value or len(known) == len(own) else None


def values_of(signals: Iterable[Signal]) -> dict[str, Value]:
    return {name: combined(own) for name, own in by_name(signals).items()}
