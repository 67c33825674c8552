"""Invented names, words, numbers and dates. Each depends only on a seed and an id, in any process."""

import time
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from zlib import crc32

DAY = 86_400
PRESENT = 1_748_736_000
"""1 June 2025: sample tokens launch from here on, and young domains were registered in the week before."""
_PAST = 1_730_000_000  # Everything else invented is older than this.
_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
_MOST_FATES = 8

BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_BASE58_PAIRS = [first + second for first in BASE58 for second in BASE58]
_SYLLABLES = [start + vowel + end for start in "bdfgklmnprstvz" for vowel in "aeiou" for end in "bfkqvxz"]
_WORDS = """
    amber anchor badger balloon barley beacon bridge button canal candle canyon carrot cellar cloud comet
    copper cricket desert engine falcon feather forest garden glacier hammer harbour island jacket kettle
    ladder lantern lemon marble meadow mirror needle orchard otter paddle pebble pepper planet pocket puzzle
    rabbit ribbon river rocket saddle shadow signal spider summit teapot thunder timber tunnel valley velvet
    wagon walnut window
""".split()  # noqa: SIM905
_VERBS = ("finds", "follows", "builds", "outruns", "paints", "carries", "greets", "measures")
_TLDS = ("com", "com", "com", "fun", "fun", "xyz", "xyz", "lol", "top", "site", "io", "org")


class Dice:
    """A stream of numbers fixed by its parts. `random.Random` takes ten times as long to seed."""

    __slots__ = ("_state",)

    def __init__(self, seed: int, kind: str, key: object) -> None:
        text = f"{seed} {kind} {key}".encode(errors="surrogatepass")
        self._state = int.from_bytes(blake2b(text, digest_size=16).digest())

    def below(self, bound: int) -> int:
        """`bound` is at most 2**64."""
        self._state = state = (self._state * 0xDA942042E4DD58B5 + 1) & 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF
        return (state >> 64) % bound

    def percent(self, chance: int) -> bool:
        return self.below(100) < chance

    def pick[T](self, choices: Sequence[T]) -> T:
        return choices[self.below(len(choices))]

    def count(self, digits: int) -> int:
        """A counter, as likely to have few digits as many."""
        return int(10 ** (self.below(digits * 1000) / 1000))

    def past(self, years: int = 10) -> int:
        return _PAST - self.below(years * 365 * DAY)

    def code(self, length: int) -> str:
        """Letters and digits."""
        text = base58(self.below(2**64) + 2**64)[1:]
        return text[:length] if length <= 10 else text[:10] + self.code(length - 10)

    def name(self) -> str:
        """Twelve letters that are nobody's name."""
        number, first = divmod(self.below(490**4), 490)
        number, second = divmod(number, 490)
        return _SYLLABLES[first] + _SYLLABLES[second] + _SYLLABLES[number % 490] + _SYLLABLES[number // 490]

    def domain(self) -> str:
        return f"{self.name()}.{self.pick(_TLDS)}"

    def title(self) -> str:
        return f"{self.pick(_WORDS)} {self.pick(_WORDS)}".title()

    def sentence(self) -> str:
        return _sentence(self.below(4096))

    def paragraph(self) -> str:
        return _paragraph(self.below(256))


@cache
def _sentence(number: int) -> str:
    dice = Dice(0, "sentence", number)
    who, what, where, which = (dice.pick(_WORDS) for _ in range(4))
    return f"The {which} {who} {dice.pick(_VERBS)} every {what} beyond the {where}."


@cache
def _paragraph(number: int) -> str:
    return " ".join(_sentence(number * 8 + line) for line in range(8))


def base58(number: int) -> str:
    text = ""
    while number:
        number, pair = divmod(number, 58 * 58)
        text = _BASE58_PAIRS[pair] + text
    return text.lstrip("1")


def lot(seed: int, key: str) -> int:
    """0 to 99. The lowest lots are the targets that are not alive."""
    return crc32(f"{seed} {key}".encode(errors="surrogatepass")) % 100


def living_name(seed: int, dice: Dice, suffix: str = "") -> str:
    """A name that is alive as any kind of target."""
    while lot(seed, name := dice.name() + suffix) < _MOST_FATES:
        pass
    return name


def author_of(seed: int, post_id: str) -> str:
    """A quarter of all posts come from a few thousand busy accounts."""
    dice = Dice(seed, "author", post_id)
    return living_name(seed, Dice(seed, "busy", dice.below(3000)) if dice.percent(25) else dice)


def subreddit_of(seed: int, post_id: str) -> str:
    return Dice(seed, "subreddit", Dice(seed, "board", post_id).below(500)).name()


def snowflake(dice: Dice, seconds: float) -> str:
    """An X id made at that time."""
    return str(max(int(seconds * 1000) - _SNOWFLAKE_EPOCH_MS, 1) << 22 | dice.below(2**22))


def snowflake_time(x_id: str) -> int:
    return ((int(x_id) % 2**63 >> 22) + _SNOWFLAKE_EPOCH_MS) // 1000


def tiktok_id(dice: Dice) -> str:
    return str(dice.past(4) << 32 | dice.below(2**32))


def reddit_id(dice: Dice) -> str:
    return "1" + dice.code(6).lower()


def iso(seconds: float, ending: str = "Z") -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + ending


def iso_ms(milliseconds: int) -> str:
    return iso(milliseconds // 1000, f".{milliseconds % 1000:03}Z")
