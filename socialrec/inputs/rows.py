"""Turns an address, or a row under any of the usual column names, into a TokenRow."""

from collections.abc import Mapping, Sequence

from socialrec.errors import InputError
from socialrec.inputs.addresses import to_address
from socialrec.inputs.columns import Columns, columns_of
from socialrec.inputs.limits import MAX_LINKS, MAX_ROW, MAX_SYMBOL, shown
from socialrec.inputs.links import FieldText, links_in
from socialrec.inputs.names import LINK_FIELDS, folded, link_field
from socialrec.inputs.times import to_time
from socialrec.model import TokenRow
from socialrec.platforms.rows import text

_KEYS_SHOWN = 6


def to_token_row(value: str | Mapping[str, object] | TokenRow) -> TokenRow:
    """A checked row whose text can be stored. Raises InputError, which names the cause.

    A row with a link column, even an empty one, has all the links that it will get. Otherwise its `links` are
    None, and an upstream is asked.
    """
    if isinstance(value, dict | Mapping):  # Naming dict first spares the slow check of the abstract class.
        columns = columns_of(tuple(value))
        if columns.address is None:
            raise InputError(_no_address(value))
        return row_of(columns, tuple(value.values()))
    if isinstance(value, str):
        return TokenRow(to_address(value))
    if isinstance(value, TokenRow):
        return _checked(value)
    raise InputError(f"a token must be an address or an object that holds one, not {shown(value)}")


def row_of(columns: Columns, cells: Sequence[object]) -> TokenRow:
    links: list[FieldText] = []
    for position, field, handles in columns.links:
        links += links_in(field, cells[position], handles)
    return TokenRow(
        to_address(None if columns.address is None else cells[columns.address]),
        None if columns.symbol is None else to_symbol(cells[columns.symbol]),
        None if columns.image is None else text(cells[columns.image], MAX_ROW),
        None if columns.time is None else to_time(cells[columns.time]),
        _within_limit(links) if columns.links else None,
    )


def to_symbol(value: object) -> str | None:
    # Exports write the symbol 420 as a number.
    return text(shown(value) if type(value) is int else value, MAX_SYMBOL)


def _checked(row: TokenRow) -> TokenRow:
    links = [link for field, raw in row.links or () for link in links_in(_field(field), raw)]
    return TokenRow(
        to_address(row.address),
        to_symbol(row.symbol),
        text(row.image, MAX_ROW),
        to_time(row.launched_at),
        None if row.links is None else _within_limit(links),
        text(row.source),
    )


def _field(name: str) -> str:
    if name in LINK_FIELDS:
        return name
    named = link_field(folded(name))
    return named[0] if named else "other"


def _within_limit(links: list[FieldText]) -> tuple[FieldText, ...]:
    if len(links) > MAX_LINKS:
        raise InputError(f"the row has {len(links):,} links, and the limit is {MAX_LINKS}")
    return tuple(links)


def _no_address(row: Mapping[str, object]) -> str:
    for key, value in row.items():
        if isinstance(value, list) and value and not columns_of((key,)).links:
            return f"the row has no address; if the tokens are the list under {shown(key)}, give that list alone"
    keys = ", ".join(map(shown, list(row)[:_KEYS_SHOWN])) or "none"
    return f"the row has no key for the address, such as 'address' or 'mint' (its keys: {keys})"
