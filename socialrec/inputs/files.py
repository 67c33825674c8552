"""Tells a file's format from its first lines, and streams its tokens."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from socialrec.errors import InputError
from socialrec.inputs.addresses import ADDRESS
from socialrec.inputs.array import read_array
from socialrec.inputs.limits import MAX_ROW, shown
from socialrec.inputs.lines import listed, read_json_lines, read_list
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.table import rate_header, read_table
from socialrec.inputs.text import REMARK, chunks_of
from socialrec.model import TokenRow

Reader = Callable[[Iterator[str]], Iterator[TokenRow | Rejected]]

_HEAD_LINES = 100
_ARRAY = re.compile(r'\s*(\[\s*["{\[\]]|[\[{]\s*\n)')
_OBJECT = re.compile(r"""\s*\{\s*["'}]""")
_NOT_OUR_TEXT = {
    rb"\xff\xfe|\xfe\xff|(.\0){4}|(\0.){4}": "UTF-16 text; save it as UTF-8 (in Excel, 'CSV UTF-8')",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or a zip archive; save the sheet as CSV, or unpack it",
    rb"\x1f\x8b": "compressed with gzip; unpack it, or pipe it in through `gzip -dc`",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY": "compressed; unpack it first",
    rb"PAR1\x15": "Parquet; export it as CSV or JSON Lines",
    rb"%PDF-|\{\\rtf|(?i:\s*<(!doctype|html|\?xml))": "a document or a web page; save it as plain text",
}


def read_tokens(stream: BinaryIO) -> Iterator[TokenRow | Rejected]:
    """The tokens in JSON Lines, a JSON array, CSV, TSV or a list of addresses, each as soon as it arrives.

    A bad row comes out as `Rejected`. InputError means that the file, or the rest of a JSON array, cannot be
    read at all. It blocks while the stream does, and leaves the stream open.
    """
    chunks = chunks_of(stream)
    head = ""
    for chunk in chunks:
        head += chunk
        _refuse_other_files(head)
        full = len(head) > MAX_ROW * 2 or head.count("\n") >= _HEAD_LINES
        reader = _choose(head, full)
        if reader or full:
            break
    else:
        reader = _choose(head + "\n", last_chance=True)
    if reader:
        yield from reader(chain([head], chunks))
    elif first := next((line for line in head.split("\n") if not REMARK.match(line)), None):
        raise InputError(
            f"the file has no address column and is not a list of addresses; it starts {shown(first)}. "
            "A table needs a header row with a column named 'address' or 'mint'"
        )
    else:
        yield from read_list(chain([head], chunks))


def _refuse_other_files(head: str) -> None:
    start = head[:32].encode(errors="surrogateescape")
    for signature, what in _NOT_OUR_TEXT.items():
        if re.match(signature, start):
            raise InputError(f"the file is {what}")


def _choose(head: str, last_chance: bool) -> Reader | None:
    """None while the head does not tell. A table's header is the best one above its first address."""
    table: Reader | None = None
    best = 0
    offset = 0
    for number, line in enumerate(head.split("\n", _HEAD_LINES)[:_HEAD_LINES]):
        if not table and _ARRAY.match(line + head[offset + len(line) :][:1]):
            return partial(_read_array_from, offset)
        if not table and _OBJECT.match(line):
            return read_json_lines
        offset += len(line) + 1
        if offset > len(head):  # The rest of this line is still to come.
            break
        has_address = bool(ADDRESS.search(line))
        if has_address and table:
            return table
        if ADDRESS.fullmatch(listed(line)):
            return read_list
        # `Address,9xQe...` describes the export, but a header's long name can also pass for base58.
        if (rating := rate_header(line)) and rating[0] >= max(best, 1 + has_address):
            best, _, separator = rating
            table = partial(read_table, separator=separator, title_lines=number)
    return table if last_chance else None


def _read_array_from(offset: int, chunks: Iterator[str]) -> Iterator[TokenRow | Rejected]:
    return read_array(chain([next(chunks)[offset:]], chunks))
