"""CSV and its kin."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from socialrec.errors import InputError
from socialrec.inputs.addresses import ADDRESS
from socialrec.inputs.columns import Columns
from socialrec.inputs.limits import MAX_ROW
from socialrec.inputs.reading import Reading
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.text import REMARK, check_row, lines_of
from socialrec.model import TokenRow

_SEPARATORS = ",;\t|"
_MAX_ROW_LINES = 1000
_MAX_HEADER = 2**16


def rate_header(line: str, reading: Reading) -> tuple[int, int, str] | None:
    """For a line that names an address column: how many columns we know, how many it has, its separator."""
    if len(line) > _MAX_HEADER:
        return None
    ratings = []
    for separator in _SEPARATORS:
        columns = reading.columns(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        if columns.address is not None:
            ratings.append((columns.known, len(columns.header), separator))
    return max(ratings, key=lambda rating: rating[:2], default=None)


def read_table(
    chunks: Iterable[str], reading: Reading, separator: str, title_lines: int
) -> Iterator[TokenRow | Rejected]:
    lines = _Lines(islice(lines_of(chunks), title_lines, None), title_lines + 1)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        columns = reading.columns(next(reader))
    except (csv.Error, InputError) as error:
        raise InputError(f"line {lines.number}, the header: {_csv_fault(error)}") from None
    reading.check_header(columns)
    while True:
        lines.start_row()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except (csv.Error, InputError) as error:
            if not REMARK.match(lines.row[0]):
                yield Rejected(lines.number, _csv_fault(error))
            lines.keep_first()
            continue
        try:
            if len(lines.row) > 1:
                _check_quoted_lines(lines, columns, separator)
            yield reading.row(columns, _fitted(cells, len(columns.header)))
        except InputError as error:
            if header := later_header(cells, columns, reading):
                columns = header
            elif not _is_filler(cells):
                yield Rejected(lines.number, str(error))


class _Lines:
    """Feeds the CSV reader, and can take back the lines that an unclosed quote has swallowed."""

    def __init__(self, lines: Iterator[str], number: int) -> None:
        self._lines = lines
        self._returned: deque[str] = deque()
        self._size = 0
        self.number = number
        """Of the current row's first line."""
        self.row: list[str] = []

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        if len(self.row) == _MAX_ROW_LINES or self._size > MAX_ROW:
            raise csv.Error("the row does not end")
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.row.append(line)
        self._size += len(line)
        check_row(line)
        return line + "\n"

    def start_row(self) -> None:
        self.number += len(self.row)
        self.row, self._size = [], 0

    def keep_first(self) -> None:
        self._returned.extendleft(reversed(self.row[1:]))
        del self.row[1:]


def _csv_fault(error: csv.Error | InputError) -> str:
    if isinstance(error, InputError):
        return str(error)
    if "field limit" in str(error):
        return f"a quote is never closed, or a cell is over the limit of {csv.field_size_limit():,} characters"
    return 'a quote is never closed, or text follows it; inside quotes, write " as ""'


def _check_quoted_lines(lines: _Lines, columns: Columns, separator: str) -> None:
    """Two stray quotes make valid CSV of the rows between them, which must not vanish unremarked."""
    for line in lines.row[1:]:
        cells = line.split(separator)
        if len(cells) == len(columns.header) and ADDRESS.fullmatch(cells[columns.address or 0].strip()):
            last = lines.number + len(lines.row) - 1
            raise InputError(f"a quoted cell runs on to line {last} and takes in other rows; close its quote")


def _fitted(cells: list[str], width: int) -> list[str]:
    if len(cells) == width:
        return cells
    if any(map(str.strip, cells[width:])):
        raise InputError(
            f"the row has {len(cells)} cells and the header {width}; quote any cell that holds the separator"
        )
    return cells + [""] * (width - len(cells))


def later_header(cells: Sequence[str], current: Columns, reading: Reading) -> Columns | None:
    """Files that were joined end to end each bring a header. A bad row with the symbol MINT is not one."""
    if any(ADDRESS.fullmatch(cell) or "://" in cell for cell in cells):
        return None
    found = reading.columns(cells)
    is_header = found.address is not None and (found.known > 1 or len(cells) == 1 or found.header == current.header)
    return found if is_header else None


def _is_filler(cells: Sequence[str]) -> bool:
    """An empty row, a comment, or the rule under a Markdown table's header."""
    row = "".join(cells)
    return not row.strip(" \t\xa0-:") or bool(REMARK.match(row) and not ADDRESS.search(row) and len(cells) == 1)
