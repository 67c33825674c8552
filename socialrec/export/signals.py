"""One row for each token, with its signals."""

from collections import defaultdict
from collections.abc import Sequence

from socialrec.export.table import Pages, Table, columns, tokens_by_launch
from socialrec.model import Document
from socialrec.model.status import UNSETTLED
from socialrec.reports.facts import TokenFacts, read_facts
from socialrec.reports.sharing import Timelines
from socialrec.reports.signals import KINDS, Signal, reuse, signals_of
from socialrec.store import Database

_COLUMNS = dict(
    columns("address symbol launched_at:time recorded_at:time converged:bool url_count:int ok_count:int platforms")
)
for _name, _kind in KINDS.items():
    _COLUMNS |= {_name: _kind.type, f"{_name}_first": str} if _name in reuse.KINDS else {_name: _kind.type}
_BLANK: Document = dict.fromkeys(_COLUMNS)


async def _pages(database: Database, period: Document | None) -> Pages:
    timelines = Timelines(database)
    async for page in tokens_by_launch(database, period):
        tokens = await read_facts(database, page)
        yield list(map(_row, tokens, await signals_of(database, tokens, timelines)))


def _row(token: TokenFacts, signals: Sequence[Signal]) -> Document:
    platforms = [entry.link.platform for entry in token.entries if entry.row]
    row = _BLANK | {
        "address": token.address,
        "symbol": token.token["symbol"],
        "launched_at": token.launched_at,
        "recorded_at": token.token["social_recorded_at"],
        "converged": not any(entry.entry["status"] in UNSETTLED for entry in token.entries),
        "url_count": len(token.entries),
        "ok_count": len(platforms),
        "platforms": " ".join(sorted(set(platforms))),
    }
    by_name: dict[str, list[Signal]] = defaultdict(list)
    for signal in signals:
        by_name[signal.name].append(signal)
    for name, own in by_name.items():
        known = [signal.value for signal in own if signal.value is not None]
        value = KINDS[name].combine(known) if known else None
        # One entry's yes settles the question for the token. One entry's no does not.
        row[name] = value if value or len(known) == len(own) else None
        if value and name in reuse.KINDS:
            row[f"{name}_first"] = next(signal.evidence[0] for signal in own if signal.value == value)
    return row


SIGNALS = Table(_COLUMNS, _pages)
