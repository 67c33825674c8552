"""Inputs that nothing was tuned to. Each function gives this many token rows."""

import itertools
from collections.abc import Callable, Iterator

from socialrec.platforms.links import classify_raw
from socialrec.sandbox.samples import SampleToken, sample_tokens

LINK_FIELDS = ("twitter", "telegram", "website")
_ENDLESS = 10**9

Shape = Callable[[int], Iterator[SampleToken]]


def seeded(seed: int) -> Shape:
    return lambda count: sample_tokens(count, seed)


def one_target(count: int) -> Iterator[SampleToken]:
    return _linking(count, lambda _: "https://x.com/jack/status/20")


def one_channel(count: int) -> Iterator[SampleToken]:
    return _linking(count, lambda _: "https://t.me/telegram")


def all_websites(count: int) -> Iterator[SampleToken]:
    return _linking(count, lambda number: f"https://coin{number}.{('com', 'fun', 'xyz')[number % 3]}/")


def one_host(count: int) -> Iterator[SampleToken]:
    return _linking(count, lambda number: f"https://en.wikipedia.org/wiki/Coin_{number}")


def no_repeats(count: int) -> Iterator[SampleToken]:
    """Sample tokens that have links, less every link whose target has come before."""
    seen = set()

    def if_new(raw: str | None) -> str | None:
        link = raw and classify_raw(raw)
        if not link or (link.target or link.url) in seen:
            return None
        seen.add(link.target or link.url)
        return raw

    rows = (row | {field: if_new(row[field]) for field in LINK_FIELDS} for row in sample_tokens(_ENDLESS, 13))
    return itertools.islice((row for row in rows if any(row[field] for field in LINK_FIELDS)), count)


def _linking(count: int, url_of: Callable[[int], str]) -> Iterator[SampleToken]:
    for number, row in enumerate(sample_tokens(count, 14)):
        yield row | {"twitter": None, "telegram": None, "website": url_of(number)}
