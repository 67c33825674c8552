"""What a token's signals come to: what was used before, by whom first, and what could not be checked."""

from collections.abc import Iterator, Sequence

import attrs

from socialrec.reports.crowds import CROWD
from socialrec.reports.facts import TokenFacts
from socialrec.reports.signals import KINDS, Signal, stands_out
from socialrec.reports.things import Thing, things_of

_ORDER = ("wallet", "account", "telegram", "site", "tracker", "community", "page", "post", "author", "image")
_WARNINGS = ("other_handles", "handle_changed_owner", "mentions_only_others", "gone", "handle_mismatch", "fake_guard")


@attrs.frozen
class Use:
    thing: Thing
    earlier: int
    first: str
    """The address of the token that had it first."""


@attrs.frozen(kw_only=True)
class Headline:
    used: list[Use]
    """What few earlier tokens had, the most telling first."""
    crowds: list[Use]
    unused: list[str]
    """The kinds of thing that it has and that no earlier token had."""
    graduates: int
    """Earlier tokens of its wallet that had been seen to graduate."""
    warnings: list[Signal]
    """One for each other kind of signal that a buyer would want to hear of."""

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(use.thing.kind for use in self.used))


def headline(token: TokenFacts, signals: Sequence[Signal]) -> Headline:
    by_trait = {(each.name, each.entry_url, each.subject): each for each in signals}
    used: dict[str, Use] = {}
    crowds: dict[str, Use] = {}
    unused, graduates = [], 0
    for thing, signal in _with_signals(token, by_trait):
        if thing.signal == "earlier_graduated":
            graduates = int(signal.value or 0)
        elif signal.value == 0:
            unused.append(thing.kind)
        elif signal.value:
            use, into = (
                Use(thing, int(signal.value), str(signal.evidence[0])),
                crowds if signal.shared_by == CROWD else used,
            )
            # One link is told once: a site before its tracker, a post before its author.
            into.setdefault(thing.entry_url or thing.kind, use)
    told = {use.thing.kind for use in (*used.values(), *crowds.values())}
    warnings = {each.name: each for each in signals if each.name in _WARNINGS and stands_out(each)}
    return Headline(
        used=list({(use.thing.kind, use.thing.name): use for use in used.values()}.values()),
        crowds=list({use.thing.name: use for use in crowds.values()}.values()),
        unused=[kind for kind in dict.fromkeys(unused) if kind not in told and kind != "author"],
        graduates=graduates,
        warnings=[warnings[name] for name in KINDS if name in warnings],
    )


def _with_signals(
    token: TokenFacts, signals: dict[tuple[str, str | None, str | None], Signal]
) -> Iterator[tuple[Thing, Signal]]:
    things = sorted(things_of(token), key=lambda thing: (*_ORDER, thing.kind).index(thing.kind))
    for thing in things:
        if thing.signal:
            yield thing, signals[thing.signal, thing.entry_url, thing.trait.subject]
