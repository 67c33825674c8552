"""JSON that is not laid out by lines: arrays, indented objects, and wrappers of any size.

Each value goes to the standard decoder, from a window that holds no more than one row, and a wrapper that does
not fit is entered. A streaming parser such as ijson cannot bound an item's size or depth, and gives up the whole
file at one NaN, lone surrogate or byte that is not UTF-8.
"""

import re
from collections.abc import Iterable, Iterator

from socialrec.errors import InputError
from socialrec.inputs.limits import MAX_DEPTH, MAX_ROW, TOO_LONG
from socialrec.inputs.reading import Reading
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.text import check_row, decode_json, is_utf8, json_fault
from socialrec.inputs.wrapped import (
    Cells,
    Found,
    Item,
    in_item,
    in_list,
    in_member,
    is_of_others,
    is_token,
    rows_in,
    to_row,
)
from socialrec.model import TokenRow

_BETWEEN = re.compile(r"(?:[\s,:\ufeff]+|//.*\n|```)*+")
_NEXT_OBJECT = (", {", ",{")
_NUMBER_GOES_ON = re.compile(r"[.eE+-]*\Z")
_MAX_SCALARS = 100
_UNREAD = object()


def read_documents(chunks: Iterator[str], reading: Reading) -> Iterator[TokenRow | Rejected]:
    number = 0
    try:
        for number, found in enumerate(found_in(chunks, reading), 1):
            try:
                yield to_row(found, reading)
            except InputError as error:
                yield Rejected(number, str(error), "item")
    except InputError as error:
        # Unlike a line, a broken item does not show where the next one starts.
        raise InputError(f"item {number + 1} and all after it cannot be read: {error}") from None


def found_in(chunks: Iterator[str], reading: Reading) -> Iterator[Found]:
    """Documents may follow one another, as saved pages of an API do."""
    window = _Window(chunks)
    while next_mark := window.peek():
        if next_mark == "[":
            for _ in window.members("]"):
                yield from _row(window, reading, is_outermost=False)
        else:
            yield from _row(window, reading, is_outermost=True)


def _row(window: _Window, reading: Reading, is_outermost: bool) -> Iterable[Found]:
    value = window.value(is_outermost)
    if value is _UNREAD:
        return _large_wrapper(window, reading)
    rows = rows_in(value, reading)
    if len(rows) == 1 and not window.is_plain:
        try:
            check_row(window.source)
        except InputError as error:
            return [error]
    return rows


def _large_wrapper(window: _Window, reading: Reading) -> Iterator[Found]:
    found = None
    for found in _entered(window, "", reading, 0):
        yield found
    if found is None:
        yield InputError(f"{TOO_LONG}, and wraps no list of tokens; see --column address=NAME")


def _entered(window: _Window, key: str, reading: Reading, depth: int) -> Iterator[Found]:
    if depth > MAX_DEPTH:
        raise InputError(f"its JSON is nested too deeply; the limit is {MAX_DEPTH} levels")
    if window.peek() == "[":
        yield from in_list(_item(window, key, reading, depth + 1) for _ in window.members("]"))
        return
    scalars: dict[str, object] = {}
    for _ in window.members("}"):
        name = window.value()
        if not isinstance(name, str):
            raise InputError("it is not valid JSON (expecting property name enclosed in double quotes)")
        value = _UNREAD if window.peek() == "[" else window.value(enter_if_cut=True)
        if value is _UNREAD:
            rows = _entered(window, name, reading, depth + 1)
            yield from (found for found in rows if not is_of_others(name))
        elif isinstance(value, dict):
            yield from in_member(name, value, reading, depth)
        elif len(scalars) < _MAX_SCALARS:
            scalars[name] = value
            if is_token(Cells(reading.columns(list(scalars)), list(scalars.values()))):
                raise InputError(window.fault)  # It is one row after all.


def _item(window: _Window, key: str, reading: Reading, depth: int) -> Item:
    value = window.value()
    return (_entered(window, key, reading, depth), None) if value is _UNREAD else in_item(value, key, reading, depth)


class _Window:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text, self._start = "", 0
        self._source_start = 0
        self.is_plain = True
        """Whether all of it is short and UTF-8, which spares checking each row."""
        self.fault = ""
        """Why the last value that was left unread could not be decoded."""

    @property
    def source(self) -> str:
        """Of the value that was just read."""
        return self._text[self._source_start : self._start]

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        if self._text.startswith(_NEXT_OBJECT, self._start):  # By far the most common case.
            self._start = self._text.index("{", self._start)
            return "{"
        while True:
            if between := _BETWEEN.match(self._text, self._start):
                self._start = between.end()
            mark = self._text[self._start : self._start + 1]
            is_whole = mark not in "/`" or self._text.find("\n", self._start) >= 0  # A remark ends with its line.
            if is_whole or self._is_full() or not self._fill():
                return mark

    def members(self, closer: str) -> Iterator[None]:
        """Stops before each member of the array or object that comes next."""
        self._start += 1
        while (mark := self.peek()) != closer:
            if not mark:
                what = "array" if closer == "]" else "object"
                raise InputError(f"the {what} is never closed, so the file may have been cut short")
            yield
        self._start += 1

    def value(self, enter_if_cut: bool = False) -> object:
        """The value that `peek` found, or `_UNREAD` for an array or object that has to be read in parts."""
        can_enter = True
        while True:
            try:
                value, end = decode_json(self._text, self._start)
            except (ValueError, RecursionError) as error:
                self.fault = json_fault(error)  # Or else the rest of the value is still to come.
            else:
                if type(value) in (int, float) and _NUMBER_GOES_ON.match(self._text, end) and self._fill():
                    continue
                self._source_start, self._start = self._start, end
                return value
            if self._is_full():
                self.fault = f"{TOO_LONG}, or {self.fault}"
                break
            if not self._fill():
                can_enter = enter_if_cut
                break
        if can_enter and self._text.startswith(("[", "{"), self._start):
            return _UNREAD
        raise InputError(self.fault)

    def _is_full(self) -> bool:
        return len(self._text) - self._start > MAX_ROW

    def _fill(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._text, self._start = self._text[self._start :] + chunk, 0
            self.is_plain = len(self._text) <= MAX_ROW and is_utf8(self._text)
        return chunk is not None
