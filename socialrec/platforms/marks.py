"""What tokens can share besides their links and image: a wallet, a name, a description."""

import functools
import hashlib
import unicodedata

lazy from confusable_homoglyphs.confusables import confusables_data

CREATOR, NAME, DESCRIPTION, GRADUATED = "creator:", "name:", "description:", "graduated:"
"""The last is a wallet's too, on its tokens that have graduated."""

_LOOK_ALIKE = str.maketrans("01i", "oll")
_SHORTEST_DESCRIPTION = 12
"""In letters. Shorter ones are the same by chance."""


def marks_of_token(
    name: str | None, symbol: str | None, description: str | None, creator: str | None, graduated: bool | None
) -> tuple[str, ...]:
    marks = []
    if creator:
        marks += [CREATOR + creator, GRADUATED + creator] if graduated else [CREATOR + creator]
    if name and symbol:
        marks.append(NAME + _digest(f"{folded(name)} {folded(symbol)}"))
    if description and len(words := folded(description)) >= _SHORTEST_DESCRIPTION:
        marks.append(DESCRIPTION + _digest(words))
    return tuple(marks)


def folded(text: str) -> str:
    """The same for texts that differ only in case, spacing, punctuation, accents and letters that look alike."""
    if not text.isascii():
        text = "".join(map(_as_latin, unicodedata.normalize("NFKD", text)))
    letters = "".join(filter(str.isalnum, text.casefold()))
    return letters.translate(_LOOK_ALIKE) or "".join(text.split())


@functools.lru_cache(maxsize=4096)
def _as_latin(character: str) -> str:
    twins = () if character.isascii() else confusables_data.get(character, ())
    return next((twin["c"] for twin in twins if twin["c"].isascii() and twin["c"].isalnum()), character)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()
