"""Finds the URLs in what a person typed: a link field, a bio or a post."""

import re
from collections.abc import Callable, Iterator

from socialrec.urls.domains import has_known_suffix
from socialrec.urls.url import Url, parse

MAX_FIELD_LENGTH = 8192

_FLAGS = re.ASCII | re.IGNORECASE
_ONE_WORD = re.compile(r"https?://[a-zA-Z0-9][!-~]*")
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
# Launch sites put `https://` before whatever was typed, which may have its own scheme, or a slip of one.
_LEADING_SCHEMES = re.compile(r"(?:(https?|h[a-z]{2,5}(?=:)|ttps?)(?:[:;]?[/\\]+|:(?=[a-z]))(?:\s|%20)*)+", _FLAGS)
_OTHER_SCHEME = re.compile(r"(?:about|blob|data|file|ftp|javascript|mailto|vbscript):\S", _FLAGS)
_SCHEME = re.compile(r"https?://", _FLAGS)
_BARE_HOST = re.compile(r"(?://)?((?:[\w-]{1,63}\.){1,10}[^\W\d_][\w-]{1,62})(?::\d{1,5})?(?![\w@-])")
_LIKELY_DOMAIN = re.compile(r"www\..*|[a-z0-9.-]+\.(?:[a-z]{3,}|ai|cc|co|fi|gg|io|me|so|to|tv|uk|us)")
_OPEN_SEARCH = re.compile(r"(?:q|query|search_query|text)=[^#]*")
_REST_OF_FILE_NAME = re.compile(r"[\w ()-]{1,100}\.(?:gif|html?|jpe?g|pdf|png|webp)", re.IGNORECASE)
_WORD = re.compile(r"[^\s<>\"`“”«»、。，！？；（）【】「」]+")
_PUNCTUATION = ".,;:!?*|'’…([{"
_OPENERS = {")": "(", "]": "[", "}": "{"}
_HOST = re.compile(r"(?:www\.)?([^/?#]*)")
_READERS = re.compile(r"(?:.*\.)?archive\.\w+|12ft\.io|freedium\.cfd|r\.jina\.ai|removepaywalls?\.com|smry\.ai")
_ENDS_A_VALUE = re.compile(r"(?!%..).{2}[a-z0-9_,;|-]", _FLAGS)

HostTest = Callable[[str], bool]


def urls_in_value(text: str, has_plain_paths: HostTest) -> list[Url]:
    """The URLs in a value that is meant to be one. `has_plain_paths` knows hosts whose paths hold no URL."""
    if len(text) > MAX_FIELD_LENGTH:
        return []
    if text.count("//") == 1 and _ONE_WORD.fullmatch(text) and (url := parse(text)):
        return [url]
    return [url for written in _written_in_value(text, has_plain_paths) if (url := parse(written))]


def _written_in_value(text: str, has_plain_paths: HostTest) -> list[str]:
    text = _INVISIBLE.sub("", text).strip()
    schemes = _LEADING_SCHEMES.match(text)
    typed = text[schemes.end() :] if schemes else text
    if not typed or _OTHER_SCHEME.match(typed):
        return []
    if schemes and not typed.startswith("@"):
        text = ("http://" if schemes[1].lower() == "http" else "https://") + typed
    else:
        text = _with_scheme(typed, in_prose=False)
    first, *rest = text.split(maxsplit=1)
    if not _SCHEME.match(first):
        return urls_in_prose(text, has_plain_paths)
    if (not rest or _goes_on(first, rest[0])) and _unglued(text, has_plain_paths) == [text] and parse(text):
        # All of it is one URL, so a final full stop may belong to it, as in `/wiki/King_Jr.`.
        return [text]
    # In `https://happy dog.com` the last word is the end of a broken host, not a site.
    return urls_in_prose(text, has_plain_paths, bare_domains="." in first)


def _goes_on(url: str, rest: str) -> bool:
    """Whether the space after a URL is a part of it that was left unencoded."""
    if "://" in rest:
        return False
    if "?" in url:
        return bool(_OPEN_SEARCH.fullmatch(url.partition("?")[2].rpartition("&")[2]))
    return url.count("/") > 2 and bool(_REST_OF_FILE_NAME.fullmatch(rest))


def urls_in_prose(text: str, has_plain_paths: HostTest, *, bare_domains: bool = True) -> list[str]:
    """The URLs in running text, each with a scheme and without the punctuation around it."""
    return [
        without_punctuation(written)
        for word in _WORD.findall(_INVISIBLE.sub("", text))
        if "." in word and len(word) <= MAX_FIELD_LENGTH and (bare_domains or "/" in word)
        for written in _unglued(_with_scheme(word.lstrip(_PUNCTUATION), in_prose=True), has_plain_paths)
    ]


def _with_scheme(text: str, *, in_prose: bool) -> str:
    """Puts `https://` before a text that starts with a domain."""
    bare = _BARE_HOST.match(text)
    if bare is None:
        return text
    # In a sentence, `main.py` and `sold.Now` are more likely a file and a missing space.
    if in_prose and not text.startswith("/", bare.end()) and not _LIKELY_DOMAIN.fullmatch(bare[1]):
        return text
    return "https://" + text[bare.start(1) :] if has_known_suffix(bare[1].lower()) else text


def _unglued(word: str, has_plain_paths: HostTest) -> list[str]:
    """The URLs that run together in one word, without any text before the first."""
    starts = list(_starts(word, has_plain_paths))
    urls = [word[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
    return [url for url in urls[:-1] if not _is_form_prefix(url, has_plain_paths)] + urls[-1:]


def _is_form_prefix(url: str, has_plain_paths: HostTest) -> bool:
    """A form that asks for a handle puts `https://t.me/` before the whole URL that was pasted into it."""
    site = url.partition("://")[2].rstrip("/@")
    return "/" not in site and has_plain_paths(_host(site))


def _starts(word: str, has_plain_paths: HostTest) -> Iterator[int]:
    outer = None
    for scheme in _SCHEME.finditer(word):
        if outer and _carries(word[outer.end() : scheme.start()], word[scheme.end() :], has_plain_paths):
            return
        outer = scheme
        yield scheme.start()


def _carries(outer: str, inner: str, has_plain_paths: HostTest) -> bool:
    """Whether the second URL is a part of the first. Both come without their scheme."""
    host = _host(outer)
    if "." not in host:
        return False
    if outer.endswith(("=", ":")) or _READERS.fullmatch(host):
        return True
    if "?" in outer or "#" in outer:
        return not _ENDS_A_VALUE.fullmatch(outer[-3:])
    if not outer.endswith("/") or host == _host(inner) or has_plain_paths(host):
        return False
    # After a slash it is what a proxy fetches, unless a social link was pasted after a home page.
    return outer.count("/") > 1 or not has_plain_paths(_host(inner))


def _host(text: str) -> str:
    return _HOST.split(text.lower(), maxsplit=1)[1]


def without_punctuation(text: str, marks: str = _PUNCTUATION) -> str:
    """Without the marks that end it, and the closing brackets that it never opened."""
    text = text.rstrip(marks)
    if text[-1:] not in _OPENERS:
        return text
    unopened = {closer: text.count(closer) - text.count(opener) for closer, opener in _OPENERS.items()}
    while unopened.get(text[-1:], 0) > 0:
        unopened[text[-1]] -= 1
        text = text[:-1].rstrip(marks)
    return text
