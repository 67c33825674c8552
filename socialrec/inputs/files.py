"""Tells a file's format from its first bytes and lines, and streams its tokens."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import BinaryIO

from socialrec.errors import InputError
from socialrec.inputs.addresses import ADDRESS
from socialrec.inputs.documents import read_documents
from socialrec.inputs.limits import MAX_ROW, shown
from socialrec.inputs.lines import listed, read_json_lines, read_list
from socialrec.inputs.overrules import to_overrules
from socialrec.inputs.packing import Damaged, Peeked, Unpacked
from socialrec.inputs.parquet import read_parquet
from socialrec.inputs.reading import Reading
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.survey import Note, Survey
from socialrec.inputs.table import rate_header, read_table
from socialrec.inputs.text import REMARK, chunks_of, decode_json
from socialrec.inputs.workbook import read_workbook
from socialrec.model import TokenRow

Reader = Callable[[Iterator[str], Reading], Iterator[TokenRow | Rejected]]

_HEAD_LINES = 100
_ARRAY = re.compile(r'\s*(\[\s*["{\[\]]|[\[{]\s*\n)')
_OBJECT = re.compile(r"""\s*\{\s*["'}]""")
_NOT_OUR_TEXT = {
    rb"\xff\xfe|\xfe\xff|(.\0){4}|(\0.){4}": "UTF-16 text; save it as UTF-8 (in Excel, 'CSV UTF-8')",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted workbook; save it as .xlsx with no password, or as CSV",
    rb"\x1f\x8b|PK\x03\x04|PAR1\x15": "Parquet, a workbook or an archive inside gzip; unpack it first",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY": "compressed; unpack it first",
    rb"%PDF-|\{\\rtf|(?i:\s*<(!doctype|html|\?xml))": "a document or a web page; save it as plain text",
}


def read_tokens(
    stream: BinaryIO,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    sandbox: bool = False,
    on_note: Callable[[Note], None] | None = None,
) -> Iterator[TokenRow | Rejected]:
    """The tokens in JSON, a table, a list of addresses, Parquet or a workbook, each as soon as it arrives.

    `columns` names the column of a field, `sandbox` admits rows that the sandbox invented, and `on_note` is told
    which columns are read and what may have been missed.

    A bad row comes out as `Rejected`. InputError means that the file, or the rest of it, cannot be read at all.
    It blocks while the stream does, and leaves the stream open.
    """
    overrules = to_overrules(columns or {})
    survey = Survey(overrules, on_note or (lambda _: None), is_live=not stream.seekable())
    reading = Reading(overrules, sandbox, survey)
    peeked = Peeked(stream)
    if peeked.start.startswith(b"PAR1\x15"):
        yield from read_parquet(_whole(stream, "Parquet"), reading)
    elif peeked.start.startswith(b"PK\x03\x04"):
        yield from read_workbook(_whole(stream, "a workbook"), reading)
    elif peeked.start.startswith(b"\x1f\x8b"):
        try:
            yield from _read_text(chunks_of(Unpacked(peeked).read), reading)
        except Damaged as error:
            raise InputError(str(error)) from None
    else:
        yield from _read_text(chunks_of(peeked.read), reading)
    survey.end()


def _whole(stream: BinaryIO, what: str) -> BinaryIO:
    if not stream.seekable():
        raise InputError(f"the file is {what}, which is read from its end; give its path rather than a pipe")
    return stream


def _read_text(chunks: Iterator[str], reading: Reading) -> Iterator[TokenRow | Rejected]:
    head = ""
    for chunk in chunks:
        head += chunk
        _refuse_other_files(head)
        full = len(head) > MAX_ROW * 2 or head.count("\n") >= _HEAD_LINES
        reader = _choose(head, reading, full)
        if reader or full:
            break
    else:
        reader = _choose(head + "\n", reading, last_chance=True)
    if reader:
        yield from reader(chain([head], chunks), reading)
    elif first := next((line for line in head.split("\n") if not REMARK.match(line)), None):
        raise InputError(
            f"the file has no address column and is not a list of addresses; it starts {shown(first)}. "
            + reading.advice
        )
    else:
        yield from read_list(chain([head], chunks), reading)


def _refuse_other_files(head: str) -> None:
    start = head[:32].encode(errors="surrogateescape")
    for signature, what in _NOT_OUR_TEXT.items():
        if re.match(signature, start):
            raise InputError(f"the file is {what}")


def _choose(head: str, reading: Reading, last_chance: bool) -> Reader | None:
    """None while the head does not tell. A table's header is the best one above its first address."""
    table: Reader | None = None
    best = 0
    offset = 0
    for number, line in enumerate(head.split("\n", _HEAD_LINES)[:_HEAD_LINES]):
        if not table and _ARRAY.match(line + head[offset + len(line) :][:1]):
            return partial(_read_documents_from, offset)
        if not table and _OBJECT.match(line):
            return _choose_for_object(head, offset, last_chance)
        offset += len(line) + 1
        if offset > len(head):  # The rest of this line is still to come.
            break
        has_address = bool(ADDRESS.search(line))
        if has_address and table:
            return table
        if ADDRESS.fullmatch(listed(line)):
            return read_list
        # `Address,9xQe...` describes the export, but a header's long name can also pass for base58.
        if (rating := rate_header(line, reading)) and rating[0] >= max(best, 1 + has_address):
            best, _, separator = rating
            table = partial(read_table, separator=separator, title_lines=number)
    return table if last_chance else None


def _choose_for_object(head: str, offset: int, last_chance: bool) -> Reader | None:
    """An object that is open at the end of its line goes on in the next, unless it is a row that was cut short."""
    line, end, rest = head[offset:].partition("\n")
    line, rest = line.strip(), rest.lstrip()
    if not end:
        return read_json_lines if last_chance else None
    if _fault_at(line) != len(line):
        return read_json_lines
    if not rest and not last_chance:
        return None
    goes_on = rest and _fault_at(line + rest[0]) != len(line)
    return partial(_read_documents_from, offset) if goes_on or rest.startswith('"') else read_json_lines


def _fault_at(text: str) -> int | None:
    try:
        decode_json(text)
    except (ValueError, RecursionError) as error:
        return error.pos if isinstance(error, json.JSONDecodeError) else None
    return None


def _read_documents_from(offset: int, chunks: Iterator[str], reading: Reading) -> Iterator[TokenRow | Rejected]:
    return read_documents(chain([next(chunks)[offset:]], chunks), reading)
