"""One row for each token, with its signals."""

from collections.abc import Sequence

import attrs

from socialrec.export.table import RowMaker, TokenTable, columns
from socialrec.model import Document, Token
from socialrec.reports.as_of import AsOf
from socialrec.reports.facts import TokenFacts
from socialrec.reports.reading import Histories, read_facts
from socialrec.reports.sharing import Timelines
from socialrec.reports.signals import KINDS, Signal, reuse, signals_of
from socialrec.reports.signals.combining import by_name, combined
from socialrec.reports.token import first_recorded_at, is_converged
from socialrec.store import Database

_COLUMNS = dict(
    columns("address symbol launched_at:time recorded_at:time converged:bool url_count:int ok_count:int platforms")
)
for _name, _kind in KINDS.items():
    _COLUMNS |= {_name: _kind.type, f"{_name}_first": str} if _name in reuse.KINDS else {_name: _kind.type}
_COLUMNS |= columns("observed_at:time name creator launchpad graduated:bool graduated_observed_at:time")
_BLANK: Document = dict.fromkeys(_COLUMNS)


def _maker(database: Database, as_of: AsOf) -> RowMaker:
    timelines, histories = Timelines(database), Histories(database)

    async def rows(page: Sequence[Token]) -> list[Document]:
        tokens = await read_facts(database, page, as_of, histories=histories)
        if as_of is None:  # A late link changes no cell.
            tokens = [
                attrs.evolve(each, entries=[own for own in each.entries if not own.entry.added_at]) for each in tokens
            ]
        return list(map(_row, tokens, await signals_of(tokens, timelines), strict=True))

    return rows


def _row(token: TokenFacts, signals: Sequence[Signal]) -> Document:
    platforms = [entry.link.platform for entry in token.entries if entry.objects]
    row = _BLANK | {
        "address": token.address,
        "symbol": token.token.symbol,
        "launched_at": token.launched_at,
        "recorded_at": first_recorded_at(token),
        "converged": is_converged(token),
        "url_count": len(token.entries),
        "ok_count": len(platforms),
        "platforms": " ".join(sorted(set(platforms))),
        "observed_at": max((entry.observed_at for entry in token.entries if entry.observed_at), default=None),
        "name": token.token.name,
        "creator": token.token.creator,
        "launchpad": token.token.launchpad,
    }
    row["graduated"], row["graduated_observed_at"] = token.graduation
    for name, own in by_name(signals).items():
        value = row[name] = combined(own)
        if value and name in reuse.KINDS:
            row[f"{name}_first"] = next(signal.evidence[0] for signal in own if signal.value == value)
    return row


SIGNALS = TokenTable(_COLUMNS, _maker)
