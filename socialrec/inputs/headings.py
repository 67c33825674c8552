"""What one column's name says: the field at its end, and by the words before that, whose field it is.

A nested key is named by its path, so `baseToken.address` and `base_token_address` read alike.
"""

from functools import lru_cache

import attrs

from socialrec.inputs.names import (
    LONGEST_NAME,
    NAMES,
    OTHER_WORDS,
    OWN_WORDS,
    POOL_WORDS,
    TOKEN_WORDS,
    VAGUE_ADDRESSES,
    link_field,
    words_of,
)

_RANKS = {name: (field, rank) for field, names in NAMES.items() for rank, name in reversed(list(enumerate(names)))}
_SIDES = {"buy": 0, "bought": 0, "sell": 1, "sold": 1}
_SIDES_OF_A_TOKEN = {"0": 0, "a": 0, "x": 0, "1": 1, "b": 1, "y": 1}


@attrs.frozen
class Heading:
    field: str
    name: str
    """The known name that it ends in, folded."""
    rank: int
    """Among the names of the field."""
    words: tuple[str, ...]
    before: tuple[str, ...]
    """The words before the name."""
    owner: tuple[str, ...]
    """Those of them that say whose it is. With none, it is the token's own."""
    side: int | None
    """Which token of a pool or a trade it is about, as in `mintA` and `mintB`."""
    handles: bool = False

    @property
    def is_link(self) -> bool:
        return self.field not in NAMES

    @property
    def is_foreign(self) -> bool:
        return not OTHER_WORDS.isdisjoint(self.owner)

    @property
    def is_of_pool(self) -> bool:
        return not POOL_WORDS.isdisjoint(self.owner)

    @property
    def is_of_base(self) -> bool:
        return "base" in self.words

    @property
    def names_token(self) -> bool:
        return not TOKEN_WORDS.isdisjoint(self.words[:-1])

    @property
    def is_vague(self) -> bool:
        """An address that could be anything's."""
        return self.name in VAGUE_ADDRESSES and not self.names_token


def heading_of(column: str) -> Heading | None:
    return _heading_of(column) if len(column) <= LONGEST_NAME else None


@lru_cache(maxsize=4096)
def _heading_of(column: str) -> Heading | None:
    words, side = words_of(column), None
    if not link_field("".join(words)):  # `token_x` is a link.
        words, side = _without_side(words)
    for start in range(len(words)):
        name, before = "".join(words[start:]), tuple(words[:start])
        if known := _RANKS.get(name):
            return Heading(known[0], name, known[1], tuple(words), before, _owner(words, start), side)
        if link := link_field(name):
            return Heading(link[0], name, 0, tuple(words), before, _owner(words, start), side, link[1])
    return None


def _without_side(words: list[str]) -> tuple[list[str], int | None]:
    for place, word in enumerate(words):
        sides = _SIDES | _SIDES_OF_A_TOKEN if place and words[place - 1] in TOKEN_WORDS else _SIDES
        if word in sides:
            return words[:place] + words[place + 1 :], sides[word]
    return words, None


def _owner(words: list[str], start: int) -> tuple[str, ...]:
    """The token of a pool is the token again: `pair.baseToken.symbol`, but not `pair.name`."""
    return tuple(
        word
        for place, word in enumerate(words[:start])
        if word not in OWN_WORDS and not (word in POOL_WORDS and TOKEN_WORDS.intersection(words[place:]))
    )
