"""Finds what ties a page to other pages and to tokens: analytics ids and Solana addresses.

Every pattern starts with fixed text and has a bounded length, which keeps the search quick and linear.
"""

import re
import string

from socialrec import base58

MAX_MARKS = 20

_TRACKERS = (
    # (text without which the pattern is not tried, prefix of the stored id, pattern)
    (b"gtag", "", rb"""(?:id=|['"])((?:G|GT|AW)-[A-Z0-9]{6,12})\b"""),
    (b"GTM-", "", rb"(GTM-[A-Z0-9]{4,10})\b"),
    (b"UA-", "", rb"(UA-\d{4,10}-\d{1,4})\b"),
    (b"ca-pub-", "", rb"(ca-pub-\d{10,20})\b"),
    (b"fbq(", "meta:", rb"""fbq\(\s{0,9}['"]init['"]\s{0,9},\s{0,9}['"]?(\d{6,20})"""),
    (b"ttq.load", "tiktok:", rb"""ttq\.load\(\s{0,9}['"](\w{6,30})['"]"""),
    (b"twq(", "x:", rb"""twq\(\s{0,9}['"](?:init|config)['"]\s{0,9},\s{0,9}['"](\w{4,12})['"]"""),
    (b"hjid", "hotjar:", rb"hjid\s{0,9}:\s{0,9}(\d{4,12})"),
    (b"mc.yandex", "yandex:", rb"ym\(\s{0,9}(\d{5,12})\s{0,9},"),
    (b"clarity.ms", "clarity:", rb"""(?:clarity\.ms/tag/|['"]script['"],\s{0,9}['"])([a-z0-9]{8,12})\b"""),
    (b"data-cf-beacon", "cloudflare:", rb'"token":\s{0,9}"([0-9a-f]{32})"'),
    (b"data-website-id", "umami:", rb"""data-website-id=['"]([0-9a-f-]{36})['"]"""),
)
_COMPILED = [(hint, prefix, re.compile(pattern)) for hint, prefix, pattern in _TRACKERS]

_ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
_WORD_MASK = bytes(b"w"[0] if byte in _ALPHANUMERIC else b" "[0] for byte in range(256))
_SHORTEST = b"w" * 42
_ADDRESS = re.compile(f"[{base58.DIGITS}]{{42,44}}".encode())


def trackers(scripts: bytes) -> list[str]:
    """Google's ids say what they are. The others get the service as a prefix."""
    found = {
        prefix + id.decode()
        for hint, prefix, pattern in _COMPILED
        if hint in scripts
        for id in pattern.findall(scripts)
    }
    return sorted(found)[:MAX_MARKS]


def addresses(source: bytes) -> list[str]:
    """In order of appearance. Long words are found in a mask, at a tenth of the cost of a pattern."""
    mask = source.translate(_WORD_MASK) + b" "
    found: dict[str, None] = {}
    end = 0
    while len(found) < MAX_MARKS and (start := mask.find(_SHORTEST, end)) >= 0:
        end = mask.find(b" ", start)
        word = source[start:end]
        if _ADDRESS.fullmatch(word) and len(base58.decode(word.decode())) == 32:
            found[word.decode()] = None
    return list(found)
