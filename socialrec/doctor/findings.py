"""What the doctor can say of a server, a provider or an upstream."""

from enum import StrEnum

import attrs


class State(StrEnum):
    OK = "ok"
    """It was asked, and answered as it should."""
    READY = "ready"
    """It can be called, and was not."""
    NO_KEY = "no_key"
    OFF = "off"
    """The settings leave it out."""
    HELD = "held"
    """The budget has no room for its live check."""
    FAILED = "failed"


@attrs.frozen(kw_only=True)
class Finding:
    name: str
    state: State
    platforms: tuple[str, ...] = ()
    detail: str | None = None
    missing_key: str | None = None
    """The setting without which it cannot be called, if that is unset."""
    advice: str | None = None
    """What a key that is not set would bring."""
    differences: tuple[str, ...] = ()
    """How a live reply differs from the fields that are read from it."""
    routes: tuple[Finding, ...] = ()
    """Of a provider that was tried, each under its kind of target."""

    def now(self, state: State, detail: str) -> Finding:
        return attrs.evolve(self, state=state, detail=detail)
