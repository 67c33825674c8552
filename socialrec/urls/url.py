"""A web URL, read as a browser reads it (WHATWG)."""

import re
from urllib.parse import unquote_plus

import ada_url
import attrs

MAX_URL_LENGTH = 4096

_PARTS = re.compile(
    r"""(https?)://(?:[^/@]*@)?
    (?: ((?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62})\.? | ([1-9][0-9.]+ | \[[0-9a-f:]+\]) )
    (:[0-9]+)? (/[^?\#]*) \??([^\#]*) \#?(.*)""",
    re.VERBOSE,
)
# Most URLs are spelled so plainly that a browser would change nothing, and asking it is half of their cost.
_PLAIN = re.compile(
    r"""(https?)://((?:(?!xn--)[a-z0-9-]{1,50}\.){1,4}[a-z]{2,20})
    ((?:/(?!\.|%2[eE])[\w!$%&()*+,.:;=@~-]*)*) (?:\?([\w!$%&()*+,.:;=@~/-]+))?""",
    re.ASCII | re.VERBOSE,
)
_MAX_HOST_LENGTH = 253
# Punycode takes quadratic time, so a host that cannot be valid is refused before it is encoded.
_HUGE_HOST = re.compile(r"\w+:[/\\]*[^/\\?#]{1000}")


@attrs.frozen
class Url:
    """An http(s) URL without credentials. Its parts are ASCII and still percent-encoded."""

    text: str
    scheme: str
    host: str
    path: str
    query: str
    fragment: str

    @property
    def origin(self) -> str:
        """Scheme, host and port."""
        return self.text[: self.text.index("/", len("https://"))]

    @property
    def segments(self) -> tuple[str, ...]:
        """The parts of the path that are not empty."""
        return tuple(filter(None, self.path.split("/")))

    def param(self, name: str) -> str | None:
        """The decoded value of the first query parameter of this name."""
        for pair in self.query.split("&"):
            key, _, value = pair.partition("=")
            if key == name:
                return unquote_plus(value)
        return None

    def escaped_param(self, name: str) -> str | None:
        """Like `param`, also in a link that was copied from a page's source with `&amp;` for `&`."""
        return self.param(name) or self.param(f"amp;{name}")


def compose(base: str, query: str = "", fragment: str = "") -> str:
    """A URL from what precedes its query, and the parts that it may lack."""
    if query:
        base = f"{base}?{query}"
    return f"{base}#{fragment}" if fragment else base


def parse(text: str) -> Url | None:
    """None unless the text is an http(s) URL whose host could be on the internet."""
    if len(text) < MAX_URL_LENGTH and (plain := _PLAIN.fullmatch(text)):
        scheme, host, path, query = plain.groups("")
        if path:
            return Url(text, scheme, host, path, query, "")
        return Url(compose(f"{scheme}://{host}/", query), scheme, host, "/", query, "")
    if _HUGE_HOST.match(text):
        return None
    try:
        parts = _PARTS.fullmatch(ada_url.normalize_url(text))
    except ValueError:
        return None
    if parts is None:
        return None
    scheme, name, address, port, path, query, fragment = parts.groups("")
    # A browser reads `https://100000000` as an IPv4 address, which is never what its writer meant.
    if len(name) > _MAX_HOST_LENGTH or ("." in address and address not in text):
        return None
    host = name or address
    text = compose(f"{scheme}://{host}{port}{path}", query, fragment)
    return Url(text, scheme, host, path, query, fragment) if len(text) <= MAX_URL_LENGTH else None


def resolve(base: str, reference: str) -> str | None:
    """Where a link or a `Location` on the page `base` points. The result may have any scheme."""
    try:
        return ada_url.join_url(base, reference)
    except ValueError:
        return None
