"""Turns an address, or a row under any of the usual column names, into a TokenRow."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from socialrec.errors import InputError
from socialrec.inputs.addresses import is_address, to_address
from socialrec.inputs.columns import Columns, columns_of
from socialrec.inputs.descriptions import links_with_description, with_description_links
from socialrec.inputs.limits import MAX_DESCRIPTION, MAX_LINKS, MAX_NAME, MAX_ROW, MAX_SYMBOL, all_shown, shown
from socialrec.inputs.links import DESCRIPTION, FieldText, links_in
from socialrec.inputs.names import folded, link_field, link_fields
from socialrec.inputs.nesting import flattened
from socialrec.inputs.times import to_time
from socialrec.inputs.tools import is_own_page
from socialrec.model import TokenRow
from socialrec.platforms.rows import text

_MONEY = (
    "So11111111111111111111111111111111111111112",  # Wrapped SOL.
    "11111111111111111111111111111111",  # SOL itself.
    "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",  # USDC.
    "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB",  # USDT.
)
_INDEXING_LAG = timedelta(hours=1)
_DATE_AND_CLOCK = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?)(?: 00:00:00)? (\d\d?:\d\d.*)")


def to_token_row(value: str | Mapping[str, object] | TokenRow) -> TokenRow:
    """A checked row whose text can be stored. Raises InputError, which names the cause.

    A row with a link column, even an empty one, has all the links that it will get. Otherwise its `links` are
    None, and an upstream is asked.
    """
    if isinstance(value, dict | Mapping):  # Naming dict first spares the slow check of the abstract class.
        header, cells = flattened(value)
        return row_of(token_side(columns_of(header), cells), cells)
    if isinstance(value, str):
        return TokenRow(to_address(value))
    if isinstance(value, TokenRow):
        return _checked(value)
    raise InputError(f"a token must be an address or an object that holds one, not {shown(value)}")


def token_side(columns: Columns, cells: Sequence[object]) -> Columns:
    """Of the two sides of a pool or a trade, the one that is not the money."""
    other = columns.other_side
    if other is None or columns.address is None or other.address is None:
        return columns
    if cells[other.address] in _MONEY:
        return columns
    if cells[columns.address] in _MONEY:
        return other
    names = all_shown([columns.header[columns.address], columns.header[other.address]])
    raise InputError(f"the row has two tokens ({names}); name the one to read with --column address=NAME")


def row_of(columns: Columns, cells: Sequence[object], sandbox: bool = False) -> TokenRow:
    if columns.address is None:
        raise InputError(no_address(columns.header))
    address = to_address(cells[columns.address])
    is_invented = columns.invented is not None and str(cells[columns.invented]).lower() in ("true", "1")
    if is_invented and not sandbox:
        raise InputError("the sandbox invented this row's links, so it is read only with --sandbox")
    description = None if columns.description is None else text(cells[columns.description], MAX_DESCRIPTION)
    links = _links(columns, cells, address) if columns.links else None
    return TokenRow(
        address,
        None if columns.symbol is None else to_symbol(cells[columns.symbol]),
        None if columns.image is None else text(cells[columns.image], MAX_ROW),
        _launch_time(columns, cells),
        links_with_description(links, description) if description and links is not None else links,
        "sandbox" if is_invented else None,  # So that the row stays marked when it is saved again.
        None if columns.name is None else to_symbol(cells[columns.name], MAX_NAME),
        description,
        None if columns.creator is None else _wallet(cells[columns.creator]),
    )


def no_address(keys: Sequence[object]) -> str:
    return (
        f"the row has no key for the token's address, such as 'address' or 'mint' (its keys: {all_shown(keys)}); "
        "name it with --column address=NAME"
    )


def to_symbol(value: object, limit: int = MAX_SYMBOL) -> str | None:
    if type(value) is str and value.isalnum():
        return value[:limit]
    # Exports write the symbol 420 as a number.
    return text(shown(value) if type(value) is int else value, limit)


def _links(columns: Columns, cells: Sequence[object], address: str) -> tuple[FieldText, ...] | None:
    """None if the columns hold nothing but the token's page on some tool, which says nothing of its links."""
    links: list[FieldText] = []
    pages, others, is_mixed = 0, len(columns.links) - 1, False
    for position, field, handles in columns.links:
        cell = cells[position]
        if cell is None or cell == "":
            continue
        # Among other link columns, a `website` that is such a page is what the launcher typed.
        if (field == "link" or pages == others) and is_own_page(cell, address):
            pages += 1
        elif (
            type(cell) is str and cell[:4] == "http" and cell.isprintable() and "&" not in cell and len(cell) < MAX_ROW
        ):
            links.append((field, cell.rstrip()))  # Most cells need no more cleaning.
        else:
            is_mixed = is_mixed or (field == "link" and bool(links))
            links += links_in(field, cell, handles)
    if is_mixed:  # A list of socials names its own fields.
        order = (*link_fields(), DESCRIPTION)
        links.sort(key=lambda link: order.index(link[0]))
    return None if pages > others else _within_limit(links)


def _launch_time(columns: Columns, cells: Sequence[object]) -> datetime | None:
    time = None
    if columns.launched_at is not None:
        cell = cells[columns.launched_at]
        if columns.clock is not None and (both := _DATE_AND_CLOCK.fullmatch(f"{cell} {cells[columns.clock]}")):
            cell = f"{both[1]} {both[2]}"
        time = time_or_none(cell) if columns.doubtful_time else to_time(cell)
    if columns.pool_time is None or not (pooled := time_or_none(cells[columns.pool_time])):
        return time
    if time is None:
        return pooled if columns.launchpad is not None and cells[columns.launchpad] else None
    # Well after its pool opened, this is when a vendor listed the token. Nor need that pool be its first.
    return min(time, pooled) if time - pooled <= _INDEXING_LAG else None


def time_or_none(value: object) -> datetime | None:
    try:
        return to_time(value)
    except InputError:
        return None


def _wallet(value: object) -> str | None:
    """A creator's nickname costs no row."""
    wallet = text(value)
    return wallet if wallet and is_address(wallet) else None


def _checked(row: TokenRow) -> TokenRow:
    links = [link for field, raw in row.links or () for link in links_in(_field(field), raw)]
    checked = TokenRow(
        to_address(row.address),
        to_symbol(row.symbol),
        text(row.image, MAX_ROW),
        to_time(row.launched_at),
        None if row.links is None else _within_limit(links),
        text(row.source),
        to_symbol(row.name, MAX_NAME),
        text(row.description, MAX_DESCRIPTION),
        _wallet(row.creator),
        to_symbol(row.launchpad),
    )
    return with_description_links(checked)


def _field(name: str) -> str:
    if name in link_fields() or name == DESCRIPTION:
        return name
    named = link_field(folded(name))
    return named[0] if named else "other"


def _within_limit(links: list[FieldText]) -> tuple[FieldText, ...]:
    if len(links) > MAX_LINKS:
        raise InputError(f"the row has {len(links):,} links, and the limit is {MAX_LINKS}")
    return tuple(links)
