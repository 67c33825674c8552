"""The formats with one token to a line: JSON Lines and the plain list."""

import json
from collections.abc import Callable, Iterable, Iterator

from socialrec.errors import InputError
from socialrec.inputs.addresses import to_address
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.rows import to_token_row
from socialrec.inputs.text import REMARK, check_row, lines_of
from socialrec.model import TokenRow

decode_json = json.JSONDecoder(strict=False).raw_decode


def read_json_lines(chunks: Iterable[str]) -> Iterator[TokenRow | Rejected]:
    return _read(chunks, _from_json)


def read_list(chunks: Iterable[str]) -> Iterator[TokenRow | Rejected]:
    return _read(chunks, _from_list)


def listed(line: str) -> str:
    """A list's line without what a spreadsheet or source code puts around an address."""
    return line.partition(" #")[0].strip(" \t\xa0\u200b\ufeff,;\"'")


def json_fault(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting').lower()})"
    return "its JSON is nested too deeply, or holds a number with thousands of digits"


def _read(chunks: Iterable[str], parse: Callable[[str], TokenRow | None]) -> Iterator[TokenRow | Rejected]:
    for number, line in enumerate(lines_of(chunks), 1):
        try:
            check_row(line)
            if row := parse(line):
                yield row
        except InputError as error:
            if not REMARK.match(line):
                yield Rejected(number, str(error))


def _from_list(line: str) -> TokenRow | None:
    address = listed(line)
    return TokenRow(to_address(address)) if address else None


def _from_json(line: str) -> TokenRow:
    line = line.strip(" \t\ufeff,")
    try:
        value, end = decode_json(line)
    except (ValueError, RecursionError) as error:
        raise InputError(json_fault(error)) from None
    if end < len(line):
        raise InputError("more follows the first JSON value; give one object to a line")
    return to_token_row(value)
