"""Which cell of a row holds what. It is worked out once for each header or set of keys."""

from functools import cached_property, lru_cache

import attrs

from socialrec.inputs.headings import Heading, heading_of
from socialrec.inputs.names import (
    CLOCK_TIMES,
    DOUBTFUL_TIMES,
    ENVELOPE_WORDS,
    FIELDS,
    LAUNCH_TIMES,
    NAMES,
    folded,
    link_fields,
)
from socialrec.inputs.overrules import Overrules, position_of
from socialrec.platforms import all_platforms

_Headings = dict[int, Heading]
_TOKEN_ADDRESS = NAMES["address"].index("tokenaddress")
_BASE_ADDRESS = NAMES["address"].index("basemint")


@attrs.frozen(eq=False)
class Columns:
    """Positions in a row. None means that there is no such column."""

    header: tuple[str, ...]
    address: int | None = None
    symbol: int | None = None
    name: int | None = None
    image: int | None = None
    launched_at: int | None = None
    description: int | None = None
    creator: int | None = None
    links: tuple[tuple[int, str, bool], ...] = ()
    """(position, field, whether it holds handles)"""
    clock: int | None = None
    """The time of day, where `launched_at` is only the date."""
    pool_time: int | None = None
    launchpad: int | None = None
    """Given only with the time of the first pool, which is the launch on a launchpad."""
    invented: int | None = None
    doubtful_time: bool = False
    vague_address: bool = False
    """Its name does not say that it is a token's."""
    own_address: bool = True
    """False in an object that we know nothing of, which may be one token of many."""
    other_side: Columns | None = None
    """The second token of a pool or a trade that names neither as its base."""

    @cached_property
    def taken(self) -> list[tuple[str, int]]:
        """(field, position) of all that becomes a part of the token."""
        fields = [(field, getattr(self, field)) for field in FIELDS]
        fields.append(("launched_at", self.clock if self.launchpad is None else self.pool_time))
        links = [(field, position) for position, field, _ in self.links]
        return [(field, position) for field, position in fields + links if position is not None]

    @property
    def known(self) -> int:
        """How many of the columns are read."""
        return len(self.taken)


@lru_cache(maxsize=256)
def columns_of(names: tuple[object, ...], overrules: Overrules = ()) -> Columns:
    header = tuple([str(name).strip(" \t\ufeff") for name in names])
    named = [(field, position_of(name, header)) for field, name in overrules]
    headings = {position: heading for position, name in enumerate(header) if (heading := heading_of(name))}
    for _, position in named:
        if position is not None:
            headings.pop(position, None)
    unsided = _on_side(headings, None)
    if "address" in dict(named):
        return _around(header, headings, named, dict(named)["address"], is_named=True)
    address = _address(unsided)
    if address is None or headings[address].is_vague or headings[address].owner:
        first, second = (_address(_on_side(headings, side)) for side in (0, 1))
        if first is not None and second is not None:
            other = _around(header, headings, named, second)
            return attrs.evolve(_around(header, headings, named, first), other_side=other)
    return _around(header, headings, named, address)


def _on_side(headings: _Headings, side: int | None) -> _Headings:
    return {position: heading for position, heading in headings.items() if heading.side == side}


def _address(headings: _Headings) -> int | None:
    symbols = [heading for heading in headings.values() if heading.field == "symbol"]
    addresses = {position: heading for position, heading in headings.items() if heading.field == "address"}
    is_pool = (
        any(symbol.is_of_base for symbol in symbols)
        and any("quote" in symbol.owner for symbol in symbols)
        and not any(address.is_of_pool for address in addresses.values())
    )

    with_symbol = {symbol.owner for symbol in symbols}

    def fits(heading: Heading) -> bool:
        if heading.is_foreign or heading.is_of_pool:
            return False
        if heading.is_vague and is_pool:
            return False
        if heading.owner and (heading.is_vague or heading.name == "token"):
            return heading.owner in with_symbol
        return True

    fitting = [position for position, heading in addresses.items() if fits(heading)]
    return min(fitting, key=lambda position: _address_rank(headings[position]), default=None)


def _address_rank(heading: Heading) -> tuple[bool, int, int, bool, int]:
    rank = heading.rank
    if heading.is_of_base:
        rank = min(rank, _BASE_ADDRESS)
    elif heading.names_token and heading.name in ("address", "addr"):
        rank = _TOKEN_ADDRESS
    is_remote = bool(heading.owner) and not heading.is_of_base
    return is_remote, rank, heading.rank, not heading.names_token, len(heading.before)


def _around(
    header: tuple[str, ...],
    headings: _Headings,
    named: list[tuple[str, int | None]],
    address: int | None,
    is_named: bool = False,
) -> Columns:
    """The other fields of the token whose address is at this position."""
    token = None if address is None else heading_of(header[address])
    overruled = dict(named)
    found: dict[str, int | None] = {}
    links = [
        (position, field, _holds_handles(field, header[position]))
        for field, position in named
        if position is not None and field not in FIELDS
    ]
    ours = [(position, heading) for position, heading in headings.items() if _belongs(heading, header[position], token)]
    for position, heading in sorted(ours, key=lambda column: _rank(column[1], token)):
        if not heading.is_link:
            found.setdefault(heading.field, position)
        elif heading.field not in overruled:
            links.append((position, heading.field, heading.handles))
    found |= overruled
    time = next((heading for position, heading in ours if position == found.get("launched_at")), None)
    pool_time = found.get("pool_time")
    if "launched_at" in overruled or (time and time.name in LAUNCH_TIMES):
        pool_time = None
    is_first_pool = pool_time is not None and headings[pool_time].name.startswith("firstpool")
    return Columns(
        header,
        address,
        symbol=found.get("symbol"),
        name=found.get("name"),
        image=found.get("image"),
        launched_at=found.get("launched_at"),
        description=found.get("description"),
        creator=found.get("creator"),
        links=_in_order(header, links),
        clock=_clock(time, ours),
        pool_time=pool_time,
        launchpad=found.get("launchpad") if is_first_pool and time is None else None,
        invented=found.get("invented"),
        doubtful_time=time is not None and time.name in DOUBTFUL_TIMES,
        vague_address=token is not None and token.is_vague and not is_named,
        own_address=token is None or not token.owner or is_named,
    )


def _belongs(heading: Heading, column: str, token: Heading | None) -> bool:
    if token is None:
        return not heading.owner and heading.side is None
    if heading.side not in (None, token.side) or (heading.is_of_base and token.is_foreign):
        return False
    if heading.field == "name" and (token.is_of_base or token.side is not None) and not heading.names_token:
        return False  # It is the pool's: `FROG / SOL`.
    if heading.name in CLOCK_TIMES and ENVELOPE_WORDS.intersection(token.before).difference(heading.before):
        return False  # It is the reply's.
    if not heading.owner or heading.owner == token.owner:
        return True
    if heading.is_foreign or heading.is_of_pool:
        return False
    # `profile.twitter` is a link wherever it stands. `profile.url`, `chart.x` and `has_twitter` are not.
    leaf = heading_of(column.rpartition(".")[2])
    return heading.is_link and leaf is not None and not leaf.owner and leaf.name not in ("url", "link", "x", "other")


def _rank(heading: Heading, token: Heading | None) -> tuple[bool, bool, int, int]:
    """What stands with the token's address comes before what its pool or its trade says."""
    if token is None or heading.name in CLOCK_TIMES:
        return True, True, heading.rank, len(heading.before)
    is_apart = (heading.owner, heading.side) != (token.owner, token.side)
    return is_apart, token.is_of_base and not heading.is_of_base, heading.rank, len(heading.before)


def _clock(time: Heading | None, columns: list[tuple[int, Heading]]) -> int | None:
    if time is None or not time.name.endswith("date"):
        return None
    return next((position for position, heading in columns if heading.name == "time"), None)


def _holds_handles(field: str, column: str) -> bool:
    """A user who names a column for X means its bare words as handles, unless its name says that it holds URLs."""
    heading = heading_of(column)
    if heading and heading.is_link:
        return heading.handles
    return any(field in platform.handle_fields for platform in all_platforms().values())


def _in_order(header: tuple[str, ...], links: list[tuple[int, str, bool]]) -> tuple[tuple[int, str, bool], ...]:
    return tuple(sorted(links, key=lambda link: (link_fields().index(link[1]), folded(header[link[0]]))))
