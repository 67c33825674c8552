"""Facts about a token, each with its evidence, from stored data alone. docs/signals.md lists them."""

from collections.abc import Sequence

from socialrec.reports.facts import TokenFacts
from socialrec.reports.sharing import Counter
from socialrec.reports.signals import ages, gone, imitation, mentions, renames, reuse
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.store import Database

__all__ = ["KINDS", "Kind", "Signal", "describe", "signals_of", "stands_out"]

KINDS: dict[str, Kind] = reuse.KINDS | renames.KINDS | ages.KINDS | mentions.KINDS | gone.KINDS | imitation.KINDS


async def signals_of(database: Database, tokens: Sequence[TokenFacts], count: Counter) -> list[list[Signal]]:
    """For each token. The signals of one entry are in the order of KINDS."""
    earlier = await count(reuse.questions(tokens))
    owners = await renames.read_owners(database, tokens)
    answers = await gone.read_answers(database, tokens)
    return [
        [
            *reuse.signals(token, earlier),
            *renames.signals(token, owners),
            *ages.signals(token),
            *mentions.signals(token),
            *gone.signals(token, answers),
            *imitation.signals(token),
        ]
        for token in tokens
    ]


def describe(signal: Signal) -> str:
    """The value in words. They can hold a stranger's text."""
    return "unknown" if signal.value is None else KINDS[signal.name].says(signal.value, signal)


def stands_out(signal: Signal) -> bool:
    return bool(signal.value) and KINDS[signal.name].stands_out
