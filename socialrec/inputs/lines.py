"""The formats with one token to a line: JSON Lines and the plain list."""

from collections import deque
from collections.abc import Iterable, Iterator

from socialrec.errors import InputError
from socialrec.inputs.addresses import is_address, to_address
from socialrec.inputs.documents import found_in
from socialrec.inputs.limits import MAX_ROW
from socialrec.inputs.reading import Reading
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.text import REMARK, check_row, decode_json, json_fault, lines_of
from socialrec.inputs.wrapped import Found, rows_in, to_row
from socialrec.model import TokenRow


def read_list(chunks: Iterable[str], reading: Reading) -> Iterator[TokenRow | Rejected]:
    for number, line in enumerate(lines_of(chunks), 1):
        if is_address(line):
            yield TokenRow(line)
            continue
        try:
            check_row(line)
            if address := listed(line):
                yield TokenRow(to_address(address))
        except InputError as error:
            if not REMARK.match(line):
                yield Rejected(number, str(error))


def listed(line: str) -> str:
    """A list's line without what a spreadsheet or source code puts around an address."""
    return line.partition(" #")[0].strip(" \t\xa0\u200b\ufeff,;\"'")


def read_json_lines(chunks: Iterator[str], reading: Reading) -> Iterator[TokenRow | Rejected]:
    for number, line in enumerate(_lines_or_parts(chunks), 1):
        try:
            rows = _rows_of(line, reading) if isinstance(line, str) else found_in(line, reading)
            if type(rows) is list and len(rows) == 1:
                yield to_row(rows[0], reading)
                continue
            for item, found in enumerate(rows, 1):
                try:
                    yield to_row(found, reading)
                except InputError as error:
                    yield Rejected(item, str(error), f"line {number}, item")
        except InputError as error:
            if not (isinstance(line, str) and REMARK.match(line)):
                yield Rejected(number, str(error))


def _rows_of(line: str, reading: Reading) -> list[Found]:
    line = line.strip(" \t\ufeff,")
    try:
        value, end = decode_json(line)
    except (ValueError, RecursionError) as error:
        raise InputError(json_fault(error)) from None
    if end < len(line):
        raise InputError("more follows the first JSON value; give one object to a line")
    rows = rows_in(value, reading)
    if len(rows) == 1 and not (line.isascii() and len(line) <= MAX_ROW):
        check_row(line)
    return rows


def _lines_or_parts(chunks: Iterator[str]) -> Iterator[str | Iterator[str]]:
    """A line too long for a row comes in parts, since it may be a whole reply that wraps many."""
    rest = ""

    def parts(start: str) -> Iterator[str]:
        nonlocal rest
        yield start
        for chunk in chunks:
            part, end, rest = chunk.partition("\n")
            yield part
            if end:
                return

    for chunk in chunks:
        *lines, rest = (rest + chunk).split("\n")
        yield from lines
        while len(rest) > MAX_ROW:
            long, rest = parts(rest), ""
            yield long
            deque(long, maxlen=0)
            *lines, rest = rest.split("\n")
            yield from lines
    if rest:
        yield rest
