"""What a rule asks of one signal."""

from collections.abc import Mapping
from typing import Any

import attrs

from socialrec.errors import SettingsError, is_it
from socialrec.reports.signals import KINDS
from socialrec.reports.signals.combining import Value

_WRITTEN = {bool: "true or false", int: "a number, or a table with `min` or `max`", str: "a text that it must contain"}


@attrs.frozen
class Condition:
    least: float | None = None
    most: float | None = None
    contains: str | None = None

    @classmethod
    def of(cls, name: str, given: Any) -> Condition:
        """As it is written in a rule."""
        if name not in KINDS:
            raise SettingsError(f"there is no signal {name!r}{is_it(name, KINDS, alike=0)}")
        kind = KINDS[name].type
        if kind is str and isinstance(given, str):
            return cls(contains=given)
        if kind is not str and isinstance(given, bool):  # Of a count, true means any.
            return cls(least=1) if given else cls(0, 0)
        bounds = given if isinstance(given, Mapping) else {"min": given, "max": given}
        is_numeric = all(type(bound) in (int, float) and bound == bound for bound in bounds.values())
        if kind is not int or not (bounds and bounds.keys() <= {"min", "max"} and is_numeric):
            raise SettingsError(f"{name} takes {_WRITTEN[kind]}")
        if len(bounds) == 2 and bounds["min"] > bounds["max"]:
            raise SettingsError(f"{name} has a `min` above its `max`")
        return cls(bounds.get("min"), bounds.get("max"))

    def holds(self, value: Value) -> bool:
        """An unknown value meets no condition."""
        if value is None or isinstance(value, str):
            return value is not None and (self.contains or "").casefold() in value.casefold()
        return (self.least is None or value >= self.least) and (self.most is None or value <= self.most)

    def is_lasting(self, name: str) -> bool:
        """Whether it goes on holding, whatever further links add to the signal's value."""
        return (self.most if KINDS[name].combine is max else self.least) is None


def all_hold(conditions: Mapping[str, Condition], values: Mapping[str, Value]) -> bool:
    return all(condition.holds(values.get(name)) for name, condition in conditions.items())
