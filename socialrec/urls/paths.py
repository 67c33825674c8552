"""Paths on sites whose layout is known."""

import re
from urllib.parse import unquote

from socialrec.urls.typed import without_punctuation

_NEEDLESS_ESCAPE = re.compile(r"%(?:2[bd]|3[0-9]|[46][0-9a-f](?<!60)|[57][0-9a]|5f)", re.IGNORECASE)
_SLASHES = re.compile(r"//+")
# White space, quotation marks, and general and CJK punctuation, as they look once encoded.
_ENCODED_PUNCTUATION = re.compile(r"(?:%(?:0[9AD]|2[02]|3E|60|7D|C2%A0|E[23]%80%..|EF%BC%8[19C]))+")


def tidy(path: str) -> str:
    """Without repeated slashes, needless escapes, and a final slash or punctuation. The root is `/`."""
    if "%" in path:
        path = _NEEDLESS_ESCAPE.sub(lambda escape: unquote(escape[0]), path)
        path = _ENCODED_PUNCTUATION.sub(lambda run: run[0] if run.end() < len(run.string) else "", path)
    if "//" in path:
        path = _SLASHES.sub("/", path)
    if path[-1].isalnum():
        return path
    return without_punctuation(path).rstrip("/") or "/"


def any_of(words: str) -> str:
    """A pattern for one whole segment that is any of these space-separated words."""
    return f"(?:{'|'.join(map(re.escape, words.split()))})(?![^/])"


class Shapes:
    """The kinds of page on a site, as (kind, pattern) pairs that are tried in order, in one pass.

    A pattern has one group, the key. It matches whole segments from the start of the path, in any case.
    """

    def __init__(self, *shapes: tuple[str, str]) -> None:
        self._kinds = [kind for kind, _ in shapes]
        patterns = "|".join(pattern for _, pattern in shapes)
        self._match = re.compile(f"(?:{patterns})(?![^/])", re.ASCII | re.IGNORECASE).match

    def find(self, path: str) -> tuple[str, str]:
        """The kind and the key, or two empty strings."""
        found = self._match(path)
        if found and (group := found.lastindex):
            return self._kinds[group - 1], found[group]
        return "", ""
