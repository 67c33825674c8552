"""Builds and merges the rows of upstreams. An odd optional field is left out, and costs no token."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import attrs

from socialrec.errors import InputError
from socialrec.inputs.addresses import ADDRESS
from socialrec.inputs.limits import MAX_LINKS, MAX_NAME, MAX_ROW
from socialrec.inputs.links import FieldText, links_in
from socialrec.inputs.rows import to_symbol
from socialrec.inputs.times import to_time
from socialrec.model import TokenRow
from socialrec.model.profiles import MENDABLE, joined_sources
from socialrec.platforms.replies import string_at
from socialrec.platforms.rows import text
from socialrec.sources.upstream import Upstream

logger = logging.getLogger(__name__)


def profile(
    source: str,
    address: str,
    *,
    symbol: object,
    name: object,
    image: object,
    launched_at: datetime | None,
    links: Iterable[tuple[str, object]],
    launchpad: object = None,
) -> TokenRow:
    """`links` pairs a field's name with a value of any shape."""
    found = [link for field, value in links for link in _links(field, value)]
    return TokenRow(
        address,
        to_symbol(symbol),
        text(image, MAX_ROW),
        launched_at,
        _distinct(found),
        source,
        to_symbol(name, MAX_NAME),
        launchpad=to_symbol(launchpad),
    )


def merged(first: TokenRow, second: TokenRow) -> TokenRow:
    """The links of both. For the rest, `second` fills in what `first` lacks, or does not have from the chain."""
    overruled = set(second.on_chain).difference(first.on_chain)
    values = {
        name: value
        for name in (*MENDABLE, "uri", "graduated")
        if (value := getattr(second, name)) is not None and (getattr(first, name) is None or name in overruled)
    }
    return attrs.evolve(
        first,
        **values,
        links=_distinct([*(first.links or ()), *(second.links or ())]),
        source=joined_sources(first.source, second.source),
        on_chain=tuple(dict.fromkeys((*first.on_chain, *second.on_chain))),
    )


def merge_into(known: dict[str, TokenRow], rows: Iterable[TokenRow]) -> None:
    for row in rows:
        known[row.address] = merged(known[row.address], row) if row.address in known else row


def time_or_none(value: object) -> datetime | None:
    try:
        return to_time(value)
    except InputError:
        return None


def batches[T](items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def identified(upstream: Upstream, items: object, *path: str) -> list[tuple[str, object]]:
    """Each item of a look-up with the address at `path`.

    An item with none fails the reply: it may hold the links of a token that would be stored without them.
    """
    found = [(string_at(item, *path), item) for item in _list(upstream, items)]
    if not all(address for address, _ in found):
        raise upstream.changed(f"a row has no {'.'.join(path)}")
    return found


def listed(upstream: Upstream, items: object, key: str) -> list[tuple[str, object]]:
    """Each item of a listing with the address under `key`. One odd item does not stop the listing."""
    items = _list(upstream, items)
    found = [(address, item) for item in items if ADDRESS.fullmatch(address := string_at(item, key))]
    if items and not found:
        raise upstream.changed(f"no row has an address as its {key}")
    if len(found) < len(items):
        logger.warning("skipped %d listed tokens that have no address", len(items) - len(found))
    return found


def _list(upstream: Upstream, items: object) -> list[object]:
    if not isinstance(items, list):
        raise upstream.changed("the reply holds no list of rows")
    return items


def _links(field: str, value: object) -> list[FieldText]:
    try:
        return links_in(field, value)
    except InputError:
        return []


def _distinct(links: Iterable[FieldText]) -> tuple[FieldText, ...]:
    return tuple(dict.fromkeys(links))[:MAX_LINKS]
