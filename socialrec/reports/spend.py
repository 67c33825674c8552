"""What was spent and saved, from the ledger."""

from datetime import date
from decimal import Decimal
from typing import Literal

import attrs

from socialrec.model import Document, to_usd
from socialrec.store import Database
from socialrec.store.ledger import COUNTERS, sum_lines

Grouping = Literal["provider", "day", "run"]


@attrs.frozen(kw_only=True)
class Spending:
    period: str | None
    """The day or the run."""
    provider: str | None
    """None for a total."""
    requests: int
    items: int
    billed_items: int
    spent_usd: Decimal
    reused: int
    saved_by_reuse_usd: Decimal
    saved_by_batching_usd: Decimal


@attrs.frozen
class SpendReport:
    lines: tuple[Spending, ...]
    total: Spending


async def spend(database: Database, *, by: Grouping = "provider", since: date | None = None) -> SpendReport:
    lines = await sum_lines(database, tuple(dict.fromkeys((by, "provider"))), since=since)
    total = {name: sum(line[name] for line in lines) for name in COUNTERS}
    return SpendReport(tuple(map(_spending, lines)), _spending(total))


def _spending(line: Document) -> Spending:
    return Spending(
        period=line.get("day") or line.get("run"),
        provider=line.get("provider"),
        requests=line["requests"],
        items=line["items"],
        billed_items=line["billed_items"],
        spent_usd=to_usd(line["spent"]),
        reused=line["reused"],
        saved_by_reuse_usd=to_usd(line["saved_by_reuse"]),
        saved_by_batching_usd=to_usd(line["saved_by_batching"]),
    )
