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
    spent_usd: Decimal
    paused: Mapping[str, str]
    """Why each paused provider is paused."""
    targets_held: int
    writes_waiting: int
    store_away: bool

    @classmethod
    def of(cls, engine: Engine) -> "Statistics":
        counters = engine.context.counters
        return cls(
            platforms={
                name: PlatformStatistics(
                    done=own.done,
                    waiting=own.waiting,
                    reused=own.reused,
                    held=own.held,
                    spent_usd=to_usd(own.spent),
                )
                for name, own in counters.items()
            },
            tokens_converged=engine.writer.announcer.converged,
            spent_usd=to_usd(sum(own.spent for own in counters.values())),
            paused=engine.lock.pools.pauses(),
            targets_held=engine.lock.held,
            writes_waiting=engine.writer.waiting,
            store_away=engine.context.database.away,
        )
