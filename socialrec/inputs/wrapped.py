"""The rows in a JSON value: the value itself, or the tokens in the lists and objects that it wraps."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import attrs

from socialrec.errors import InputError
from socialrec.inputs.addresses import ADDRESS, to_address
from socialrec.inputs.columns import Columns, columns_of
from socialrec.inputs.limits import MAX_DEPTH, shown
from socialrec.inputs.names import OTHER_WORDS, POOL_WORDS, TOKEN_WORDS, words_of
from socialrec.inputs.nesting import flattened
from socialrec.inputs.reading import Reading
from socialrec.inputs.rows import no_address, to_token_row
from socialrec.inputs.text import NOT_UTF8, is_utf8
from socialrec.model import TokenRow

_MAX_STRAYS = 1000
_SHORTEST_ADDRESS = 32


@attrs.define
class Cells:
    columns: Columns
    cells: Sequence[object]


Found = Cells | str | InputError
"""A row, a bare address, or what is wrong with an item."""


def to_row(found: Found, reading: Reading) -> TokenRow:
    if isinstance(found, Cells):
        return reading.row(found.columns, found.cells)
    if isinstance(found, str):
        return TokenRow(to_address(found))
    raise found


def rows_in(value: object, reading: Reading) -> list[Found]:
    """For a value that stands where a row should: with no token in it, it is a bad row or an empty reply."""
    if isinstance(value, dict) and is_token(row := _cells(value, reading)):
        return [row]
    if isinstance(value, str):
        return [value]
    if found := list(_search(value, "", reading, 0)):
        return found
    if _is_empty_reply(value):
        return []
    if isinstance(value, dict):
        return [row if row.columns.address is not None else InputError(no_address(_keys(value)))]
    return [stray(value)]


def is_token(row: Cells) -> bool:
    """Whether an object is one token beyond doubt, so that its own lists of pools and holders are not read."""
    columns = row.columns
    if columns.address is None or not columns.own_address:
        return False
    address = row.cells[columns.address]
    is_described = not columns.vague_address or columns.symbol is not None or bool(columns.links)
    return is_described and isinstance(address, str) and len(address) >= _SHORTEST_ADDRESS and "-" not in address


def in_member(key: str, value: object, reading: Reading, depth: int) -> Iterator[Found]:
    """The rows under one key of a wrapper."""
    if not isinstance(value, dict | list) or is_of_others(key):
        return
    if isinstance(value, list):
        yield from in_list(in_item(item, key, reading, depth + 1) for item in value)
    elif ADDRESS.fullmatch(key):  # Replies about several tokens are often keyed by address.
        yield from list(_search(value, "", reading, depth + 1)) or [_cells({**value, "mint": key}, reading)]
    else:
        yield from _search(value, key, reading, depth + 1)


Item = tuple[Iterable[Found], object]
"""The rows in an item of a list, and the item."""


def in_item(item: object, key: str, reading: Reading, depth: int) -> Item:
    if isinstance(item, str):
        return [item] if ADDRESS.fullmatch(item.strip()) and not is_of_pools(key) else [], item
    return _search(item, key, reading, depth), item


def in_list(items: Iterable[Item]) -> Iterator[Found]:
    """An item with no token is a bad row in a list of tokens. Any other list is about something else."""
    strays: list[Found] = []
    has_tokens = False
    for rows, item in items:
        is_stray = True
        for found in rows:
            has_tokens, is_stray = True, False
            yield from strays
            strays.clear()
            yield found
        if is_stray and item is not None and not _is_empty_reply(item):
            if has_tokens:
                yield stray(item)
            elif len(strays) < _MAX_STRAYS:
                strays.append(stray(item))


def stray(item: object) -> InputError:
    try:
        to_token_row(item)  # type: ignore[arg-type]
    except InputError as error:
        return error.with_traceback(None)
    return InputError("the row has no address in the column that was named for it")


def is_of_others(key: str) -> bool:
    """`holders` and `quoteTokens` hold addresses too. `dev_tokens` and `creatorCoins` do hold tokens."""
    words = words_of(key)
    return bool(words) and not ADDRESS.fullmatch(key) and (words[-1] in OTHER_WORDS or words[0] in ("quote", "lp"))


def is_of_pools(key: str) -> bool:
    words = {word.removesuffix("s") for word in words_of(key)}
    return not POOL_WORDS.isdisjoint(words) and TOKEN_WORDS.isdisjoint(words)


def _search(value: object, key: str, reading: Reading, depth: int) -> Iterator[Found]:
    if depth > MAX_DEPTH:
        return
    if isinstance(value, list):  # Pages of rows. Cells are not taken from it, since nothing says whose they are.
        yield from in_list((_search(item, key, reading, depth + 1), item) for item in value)
    if not isinstance(value, dict):
        return
    row = _cells(value, reading)
    if not is_token(row):
        inner = (found for name, member in value.items() for found in in_member(name, member, reading, depth))
        first = list(islice(inner, 2))
        address = row.columns.address
        # An address deeper in the object is found there again, but without what stands around it.
        is_same = len(first) == 1 and address is not None and "." in row.columns.header[address]
        if first and not (is_same and _has(first[0], row.cells[address or 0])):
            yield from first
            yield from inner
            return
        if not _is_meant_as_token(row):
            return
    if row.columns.vague_address and key and is_of_pools(key) and row.columns.symbol is None:
        column = row.columns.header[row.columns.address or 0]
        yield InputError(
            f"under {shown(key)}, {shown(column)} is a pool's; name the token's column with --column address=NAME"
        )
    elif all(is_utf8(cell) for cell in row.cells if isinstance(cell, str)):
        yield row
    else:
        yield InputError(NOT_UTF8)


def _cells(value: dict[str, object], reading: Reading) -> Cells:
    header, cells = flattened(value)
    return Cells(columns_of(header, reading.overrules), cells)


def _has(found: Found, address: object) -> bool:
    return isinstance(found, Cells) and address in found.cells


def _is_meant_as_token(row: Cells) -> bool:
    """Many things have an `id`."""
    columns = row.columns
    if columns.address is None:
        return False
    address = row.cells[columns.address]
    if isinstance(address, str) and (ADDRESS.search(address) or address.startswith("0x")):
        return True
    return not isinstance(address, list) and (not columns.vague_address or columns.symbol is not None)


def _is_empty_reply(value: object) -> bool:
    """It has a place for a list, and nothing that could be a row, an address under an unknown name, or a fault."""
    if not isinstance(value, dict):
        return value == []
    header, cells = flattened(value)
    return (
        any(cell in ([], None) for cell in cells)
        and not (columns_of(header).known or value.get("error") or value.get("errors"))
        and not any(isinstance(cell, list) and cell and isinstance(cell[0], dict | list) for cell in cells)
        and not any(isinstance(cell, str) and ADDRESS.fullmatch(cell) for cell in cells)
    )


def _keys(value: dict[str, object]) -> Sequence[object]:
    """Those of the first row that it wraps, if any, since that is where the address was missed."""
    header, cells = flattened(value)
    rows = (cell[0] for cell in cells if isinstance(cell, list) and cell and isinstance(cell[0], dict))
    return flattened(first)[0] if (first := next(rows, None)) and not columns_of(header).known else header
