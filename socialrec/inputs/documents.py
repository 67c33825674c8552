"""JSON that is not laid out by lines: arrays, and objects that each span several lines.

Each item goes to the standard decoder, from a window that holds no more than one row. A streaming parser
cannot bound an item's size or depth, and gives up the whole file at one NaN or lone surrogate.
"""

import re
from collections.abc import Iterator
from typing import Any

from socialrec.errors import InputError
from socialrec.inputs.limits import MAX_ROW, TOO_LONG
from socialrec.inputs.lines import decode_json, json_fault
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.rows import to_token_row
from socialrec.inputs.text import check_row
from socialrec.model import TokenRow

_BETWEEN = re.compile(r"(?:[\s,\ufeff]+|//.*\n|```)*+")


def read_array(chunks: Iterator[str]) -> Iterator[TokenRow | Rejected]:
    number = 0
    try:
        for number, (value, source) in enumerate(_items(chunks), 1):
            try:
                check_row(source)
                yield to_token_row(value)
            except InputError as error:
                yield Rejected(number, str(error), "item")
    except InputError as error:
        # Unlike a line, a broken item does not show where the next one starts.
        raise InputError(f"item {number + 1} and all after it cannot be read: {error}") from None


def _items(chunks: Iterator[str]) -> Iterator[tuple[Any, str]]:
    """Each value with its source. Arrays may follow one another, as saved pages of an API do."""
    window, start, inside = "", 0, False
    fault = None
    for chunk in chunks:
        window, start, fault = window[start:] + chunk, 0, None
        while (start := _skip(window, start)) < len(window):
            if window[start] == ("]" if inside else "["):
                start, inside = start + 1, not inside
                continue
            try:
                value, end = decode_json(window, start)
            except (ValueError, RecursionError) as error:
                fault = json_fault(error)  # Or else the rest of the item is still to come.
                break
            yield value, window[start:end]
            start = end
        if len(window) - start > MAX_ROW:
            if not inside:
                check_row(window[start:])
            raise InputError(f"{TOO_LONG}, or {fault}")
    if fault or inside:
        raise InputError(fault or "the array is never closed, so the file may have been cut short")


def _skip(window: str, start: int) -> int:
    between = _BETWEEN.match(window, start)
    return between.end() if between else start
