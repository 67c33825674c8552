"""Excel workbooks (.xlsx), through the `xlsx` extra. Every sheet that holds tokens is read."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import Any, BinaryIO

from socialrec.errors import InputError
from socialrec.inputs.addresses import ADDRESS
from socialrec.inputs.columns import Columns
from socialrec.inputs.limits import all_shown, shown
from socialrec.inputs.reading import Reading
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.survey import Note
from socialrec.inputs.table import later_header
from socialrec.inputs.wrapped import is_of_others, is_of_pools
from socialrec.model import TokenRow

_HEAD_ROWS = 100
_MAX_HELD = 100 * 2**20
"""Bytes of the parts that are not sheets, such as the table of shared text, which must be in memory."""

_Cells = Sequence[object]


def read_workbook(stream: BinaryIO, reading: Reading) -> Iterator[TokenRow | Rejected]:
    with closing(_opened(stream)) as book:
        unread = []
        for sheet in book.worksheets:
            rows = _rows(sheet)
            head = list(islice(rows, _HEAD_ROWS))
            columns, start = _header(head, reading)
            if columns is None or (columns.vague_address and (is_of_others(sheet.title) or is_of_pools(sheet.title))):
                unread.append(sheet.title)
                continue
            reading.check_header(columns)
            unit = f"sheet {shown(sheet.title)}, row"
            yield from _tokens(enumerate(chain(head[start:], rows), start + 1), columns, reading, unit)
        if len(unread) == len(book.worksheets):
            raise InputError(f"no sheet of the workbook has a column of token addresses. {reading.advice}")
        if unread:
            reading.survey.tell(Note(f"sheets with no column of token addresses are not read: {all_shown(unread)}."))


def _opened(stream: BinaryIO) -> Any:
    with _failing_clearly():
        parts = {part.filename: part.file_size for part in zipfile.ZipFile(stream).infolist()}
    if "xl/workbook.xml" not in parts:
        raise InputError("the file is a zip archive and no .xlsx workbook; unpack it, or save the sheet as CSV")
    if sum(size for name, size in parts.items() if not name.startswith(("xl/worksheets/", "xl/media/"))) > _MAX_HELD:
        raise InputError(f"the workbook's text is over the limit of {_MAX_HELD // 2**20} MiB; save the sheet as CSV")
    try:
        import openpyxl
    except ImportError:
        raise InputError(
            "the file is a workbook, which needs the `xlsx` extra: run `pip install openpyxl defusedxml`, "
            "or save the sheet as CSV"
        ) from None
    with _failing_clearly(), warnings.catch_warnings(action="ignore"):  # They are about styles.
        return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)


def _rows(sheet: Any) -> Iterator[_Cells]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the rows off.
    with _failing_clearly():
        yield from sheet.iter_rows(values_only=True)


@contextmanager
def _failing_clearly() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"the workbook or zip archive is damaged or cut short ({shown(str(error))})") from None


def _header(head: Sequence[_Cells], reading: Reading) -> tuple[Columns | None, int]:
    """The best header above the first address, and how many rows end with it. A list needs none."""
    best: Columns | None = None
    start = 0
    for number, cells in enumerate(head, 1):
        texts = _texts(cells)
        has_address = any(map(ADDRESS.fullmatch, texts))
        if has_address and best:
            break
        if has_address and sum(map(bool, texts)) == 1:
            return reading.columns(["address" if text else "" for text in texts]), number - 1
        columns = reading.columns(texts)
        if columns.address is not None and columns.known >= max(best.known if best else 0, 1 + has_address):
            best, start = columns, number
    return best, start


def _tokens(
    rows: Iterator[tuple[int, _Cells]], columns: Columns, reading: Reading, unit: str
) -> Iterator[TokenRow | Rejected]:
    for number, cells in rows:
        try:
            yield reading.row(columns, [*cells, *[None] * (len(columns.header) - len(cells))])
        except InputError as error:
            texts = _texts(cells)
            if header := later_header(texts, columns, reading):
                columns = header
            elif any(texts):
                yield Rejected(number, str(error), unit)


def _texts(cells: _Cells) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]
