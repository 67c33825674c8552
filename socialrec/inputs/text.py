"""A stream's text, handed on as soon as it arrives and never held whole."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator

from socialrec.errors import InputError
from socialrec.inputs.limits import MAX_ROW, TOO_LONG

_CHUNK = 2**16
_UNDECODED = re.compile("[\udc80-\udcff]")

NOT_UTF8 = "the row is not UTF-8 text; save the file as UTF-8 (in Excel, 'CSV UTF-8')"
decode_json = json.JSONDecoder(strict=False).raw_decode

REMARK = re.compile(r"[\s\ufeff]*(?:$|#|//|```)")
"""Matches a line that is blank, a comment or a Markdown fence."""


def chunks_of(read: Callable[[int], bytes]) -> Iterator[str]:
    """Every kind of line end becomes a newline. Bytes that are not UTF-8 stay marked, for `check_row`."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), translate=True)
    while data := read(_CHUNK):
        yield decoder.decode(data)
    yield decoder.decode(b"", final=True)


def lines_of(chunks: Iterable[str]) -> Iterator[str]:
    """Lines without their ends. Of an overlong one, only enough is kept for `check_row` to refuse it."""
    start = ""
    for chunk in chunks:
        lines = chunk.split("\n")
        lines[0] = start + lines[0] if len(start) <= MAX_ROW else start
        start = lines.pop()
        yield from lines
    if start:
        yield start


def check_row(row: str) -> None:
    if len(row) > MAX_ROW:
        raise InputError(TOO_LONG)
    if not is_utf8(row):
        raise InputError(NOT_UTF8)


def is_utf8(text: str) -> bool:
    return text.isascii() or not _UNDECODED.search(text)


def json_fault(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting').lower()})"
    return "its JSON is nested too deeply, or holds a number with thousands of digits"
