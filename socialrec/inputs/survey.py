"""Says what was understood of a file: the column of each field, and what may have been missed."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime

import attrs

from socialrec.errors import InputError
from socialrec.inputs.columns import Columns
from socialrec.inputs.limits import all_shown, shown
from socialrec.inputs.names import FIELDS, link_fields, words_of
from socialrec.inputs.overrules import Overrules, position_of
from socialrec.inputs.rows import time_or_none
from socialrec.inputs.tools import is_own_page
from socialrec.model import TokenRow

SAMPLE = 200
"""The rows whose unused cells are looked at."""

_MAX_COLUMNS = 500
_URL = re.compile(r"""(?:https?://|\bwww\.|\b(?:t\.me|x\.com|twitter\.com|discord\.gg)/)[^\s"'<>]+""", re.IGNORECASE)
_MEDIA = """
    animation audio avatar banner files graph header icon image images img logo metadata photo picture schema
    thumb thumbnail uri video
"""
_NOT_SOCIAL = frozenset(_MEDIA.split())
_LATER_EVENTS = frozenset({"last", "latest", "update", "updated", "expiry", "ath", "graduated", "completed", "king"})
_SOLANA_YEARS = range(2020, 2040)
_AMOUNTS = frozenset(
    {"supply", "cap", "mcap", "fdv", "volume", "liquidity", "reserve", "reserves", "amount", "balance"}
)


@attrs.frozen
class Note:
    text: str
    """Safe to print: the file's own text is escaped and cut."""
    is_warning: bool = False

    def __str__(self) -> str:
        return self.text


class Survey:
    def __init__(self, overrules: Overrules, tell: Callable[[Note], None], is_live: bool) -> None:
        self.tell = tell
        self._is_live = is_live
        self._unmet = [name for _, name in overrules if name]
        self._rows = self._with_links = self._untimed = 0
        self._last: Columns | None = None
        self._taken: dict[tuple[str, str], bool] = {}
        """By (field, column): whether it has been told."""
        self._filled, self._links, self._times = Counter[str](), Counter[str](), Counter[str]()
        self._is_sample_timed = False

    def see(self, columns: Columns, cells: Sequence[object], row: TokenRow) -> None:
        self._rows += 1
        if row.launched_at is None and row.links is not None:
            self._untimed += 1
        if columns is not self._last:
            self._meet(columns, cells, row)
        if self._rows <= SAMPLE:
            self._sample(columns, cells, row)

    def end(self) -> None:
        if 0 < self._rows < SAMPLE:
            if self._unmet and self._last:
                raise InputError(no_column(self._unmet[0], self._last.header))
            self._report()
        if self._untimed and (self._is_sample_timed or not self._with_links):
            self._warn(f"no launch time for {self._untimed:,} of {self._rows:,} rows.")

    def _meet(self, columns: Columns, cells: Sequence[object], row: TokenRow) -> None:
        self._last = columns
        self._unmet = [name for name in self._unmet if position_of(name, columns.header) is None]
        for field, position in columns.taken:
            pair = field, columns.header[position]
            is_new = pair not in self._taken and len(self._taken) < _MAX_COLUMNS
            if is_new and not (field == "link" and is_own_page(cells[position], row.address)):
                self._taken[pair] = False
        if self._is_live or self._rows > SAMPLE:  # A pipe may take hours to fill the sample.
            self._tell_columns()

    def _sample(self, columns: Columns, cells: Sequence[object], row: TokenRow) -> None:
        self._is_sample_timed |= row.launched_at is not None
        self._with_links += row.links is not None
        used = {position for _, position in columns.taken}
        if columns.launched_at is not None:
            used.add(-1 if columns.pool_time is None else columns.pool_time)
        for position, (name, cell) in enumerate(zip(columns.header[:_MAX_COLUMNS], cells, strict=False)):
            if position not in used and cell not in (None, "", 0, [], {}):
                self._filled[name] += 1
                self._links[name] += _is_link(cell, row.address)
                self._times[name] += _is_time(cell)
        if self._rows == SAMPLE:
            self._report()

    def _tell_columns(self) -> None:
        if all(self._taken.values()):
            return
        order = (*FIELDS, *link_fields())
        new = sorted((pair for pair, told in self._taken.items() if not told), key=lambda pair: order.index(pair[0]))
        start = "also reading" if len(new) < len(self._taken) else "reading"
        self.tell(Note(f"{start} {', '.join(f'{field} from {shown(name)}' for field, name in new)}."))
        self._taken = dict.fromkeys(self._taken, True)

    def _report(self) -> None:
        self._tell_columns()
        for name in self._unmet:
            self._warn(f"the first {SAMPLE} rows have no column {shown(name)}.")
        if not self._with_links:
            self.tell(Note("no column holds the tokens' links, so the upstreams are asked."))
        if not self._is_sample_timed:
            loss = "Reuse signals need it" if self._with_links else "The upstream's is used, if it has one"
            self._warn(f"no launch time was found. {loss}. Name its column with --column launched_at=NAME.")
        if times := self._full_of(self._times, _AMOUNTS | _LATER_EVENTS):
            self._warn(f"not read, though full of times: {all_shown(times)}. To use one: --column launched_at=NAME.")
        if links := self._full_of(self._links, _NOT_SOCIAL):
            self._warn(f"not read, though full of links: {all_shown(links)}. To use one: --column other=NAME.")

    def _full_of(self, counts: Counter[str], but: frozenset[str]) -> list[str]:
        return [
            name
            for name, filled in self._filled.items()
            if counts[name] * 2 > filled and but.isdisjoint(words_of(name))
        ]

    def _warn(self, text: str) -> None:
        self.tell(Note(text, is_warning=True))


def no_column(name: str, header: Sequence[str]) -> str:
    return f"there is no column {shown(name)}; the columns are {all_shown(header)}"


def _is_link(cell: object, address: str) -> bool:
    if isinstance(cell, list):
        first = cell[0]
        cell = first.get("url") if isinstance(first, dict) else first
    found = _URL.search(cell[:1000]) if isinstance(cell, str) else None
    return found is not None and not is_own_page(found[0], address)


def _is_time(cell: object) -> bool:
    if isinstance(cell, str) and re.match(r"\d\d?[-/.]\d\d?[-/.]20\d\d\b", cell):
        return True
    time = time_or_none(cell) if isinstance(cell, str | int | float | datetime) else None
    return time is not None and time.year in _SOLANA_YEARS
