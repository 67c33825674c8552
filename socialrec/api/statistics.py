"""A snapshot of a running recorder."""

from collections.abc import Mapping
from decimal import Decimal

import attrs

from socialrec.model import to_usd
from socialrec.pipeline.engine import Engine


@attrs.frozen(kw_only=True)
class PlatformStatistics:
    done: int
    waiting: int
    reused: int
    """Those of `done` that needed no look-up of their own."""
    held: int
    """Left `pending` by a budget or a paused provider."""
    spent_usd: Decimal


@attrs.frozen(kw_only=True)
class Statistics:
    """Entries and dollars since the recorder was opened."""

    platforms: Mapping[str, PlatformStatistics]
    tokens_converged: int
    second_looks: Mapping[str, int]
    """How many were `made`, and how many were overdue and `merged` into the next."""
    changes: Mapping[str, int]
    """By kind."""
    spent_usd: Decimal
    paused: Mapping[str, str]
    """Why each paused provider is paused."""
    targets_held: int
    writes_waiting: int
    store_away: bool

    @classmethod
    def of(cls, engine: Engine) -> Statistics:
        load, spent = engine.load(), engine.context.treasury.spent_by_platform
        return cls(
            platforms={
                name: PlatformStatistics(**attrs.asdict(own), spent_usd=to_usd(spent[name]))
                for name, own in load.platforms.items()
            },
            tokens_converged=load.tokens_converged,
            spent_usd=to_usd(spent.total()),
            second_looks={name: engine.looks[name] for name in ("made", "merged")},
            changes=load.changes,
            paused=load.paused,
            targets_held=load.targets_held,
            writes_waiting=load.writes_waiting,
            store_away=engine.context.database.away,
        )
