"""What the URL rules of the platforms have in common."""

from socialrec.model import Target
from socialrec.platforms import rows
from socialrec.platforms.contract import Link
from socialrec.urls import Url
from socialrec.urls.paths import Shapes
from socialrec.urls.tracking import without_tracking
from socialrec.urls.url import compose
from socialrec.urls.wrappers import wrapped_url

_MAX_ID = 2**63 - 1

NUMBER = r"0*([1-9]\d{0,18})"
"""A pattern for a numeric id, whose group leaves leading zeros out. Check it with `fits_64_bits`."""


def fits_64_bits(number: str) -> bool:
    """A provider may refuse a whole batch for one id that does not."""
    return int(number) <= _MAX_ID


def with_www(names: str) -> frozenset[str]:
    """These space-separated hosts, with and without `www.`."""
    return frozenset(prefix + name for name in names.split() for prefix in ("", "www."))


def without_trackers(home: str, url: Url, tracking: frozenset[str] = frozenset()) -> str:
    """The canonical form of a page whose query may matter, such as a playlist or a signed file."""
    return compose(home + url.path, without_tracking(url.query, tracking))


def by_shape(
    home: str, path: str, url: Url, shapes: Shapes, *, wraps: tuple[str, ...], tracking: frozenset[str]
) -> str:
    """The canonical form on a site whose known shapes are named by their path alone, here already tidied.

    The shape `wrapper` gives the URL in one of the parameters `wraps`.
    """
    if not url.query:
        return home + path
    kind, _ = shapes.find(path)
    if kind == "wrapper" and (wrapped := wrapped_url(url, *wraps)):
        return wrapped
    return home + path if kind else without_trackers(home, url, tracking)


def plain_words(text: str | None) -> str:
    """Printable text with single spaces."""
    if text and not text.isprintable():
        text = "".join(" " if character < " " else character for character in text)
    return " ".join(text.split()) if text else ""


def target_link(url: Url, platform: str, kind: str, key: str) -> Link:
    """A link whose public kind and key are also those of its target."""
    return Link(url.text, platform, kind, key, Target(kind, key))


def search_link(url: Url, platform: str, kind: str, query: str | None) -> Link:
    """A search, whose row is made from the URL alone. It is `unsupported` without a query."""
    words = plain_words(query)
    if not words:
        return unsupported(url, platform)
    key = words.lower()
    row = rows.content(platform, f"search:{key}", "search", url=url.text, body=words)
    return Link(url.text, platform, kind, key, row=row)


def unsupported(url: Url, platform: str) -> Link:
    return Link(url.text, platform, "unsupported")
