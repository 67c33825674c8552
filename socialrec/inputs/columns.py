"""Which cell of a row holds what. It is worked out once for each header or set of keys."""

from collections.abc import Sequence
from functools import lru_cache

import attrs

from socialrec.inputs.names import (
    ADDRESS_NAMES,
    IMAGE_NAMES,
    LINK_FIELDS,
    SYMBOL_NAMES,
    TIME_NAMES,
    folded,
    link_field,
)


@attrs.frozen
class Columns:
    """Positions in a row. None means that there is no such column."""

    names: tuple[str, ...]
    address: int | None
    symbol: int | None
    image: int | None
    time: int | None
    links: tuple[tuple[int, str, bool], ...]
    """(position, field, whether it holds handles)"""

    @property
    def known(self) -> int:
        """How many of the columns are read."""
        return len({self.address, self.symbol, self.image, self.time} - {None}) + len(self.links)


@lru_cache(maxsize=128)
def columns_of(header: tuple[object, ...]) -> Columns:
    names = tuple(map(folded, header))
    links = [(position, *named) for position, name in enumerate(names) if (named := link_field(name))]
    links.sort(key=lambda link: (LINK_FIELDS.index(link[1]), names[link[0]]))
    return Columns(
        names,
        address=_first(ADDRESS_NAMES, names),
        symbol=_first(SYMBOL_NAMES, names),
        image=_first(IMAGE_NAMES, names),
        time=_first(TIME_NAMES, names),
        links=tuple(links),
    )


def _first(wanted: Sequence[str], names: Sequence[str]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)
