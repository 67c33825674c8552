"""Parses strangers' HTML in bounded time and memory.

A limit on the download is not enough, because the HTML standard itself has two costly rules.

- A formatting element that is left open (`<b>`, `<a>`...) is copied, attributes and all, into every later
  paragraph, so 8 kB of input can take 100 MB. We show nothing, so we rename these elements to unknown ones.
- Nesting, and the attributes of one tag, take quadratic time. So only `MAX_MARKUP` bytes reach the parser,
  counted after the bulk of a real page (scripts, styles, drawings, inline images) has been set aside.
"""

import math
import re

import attrs
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

MAX_MARKUP = 256 * 1024
_ABSOLUTE_LINKS = 'x-a[href*="//"]'

# The first letter is tested by itself, which halves the time that the other tags take.
_FORMATTING = rb"(?=[abcefinstu])(?=(?:[abisu]|big|code|em|font|nobr|s(?:mall|trike|trong)|tt)[\s/>])"
_OPENS_FORMATTING = re.compile(b"<" + _FORMATTING, re.IGNORECASE)
_CLOSES_FORMATTING = re.compile(b"</" + _FORMATTING, re.IGNORECASE)
_INLINE_DATA = re.compile(rb";base64,[A-Za-z0-9+/=]+")
_OPENS_BULK = re.compile(rb"<(script(?=[\s>])|style(?=[\s>])|svg(?=[\s>])(?![^<>]*/>)|!--)", re.IGNORECASE)
_CLOSES_BULK = {
    b"script": re.compile(rb"</script\s*>", re.IGNORECASE),
    b"style": re.compile(rb"</style\s*>", re.IGNORECASE),
    b"svg": re.compile(rb"</svg\s*>", re.IGNORECASE),
    b"!--": re.compile(rb"-->"),
}
_IN_A_VALUE = re.compile(rb"""=["']data:[^"'<>]*\Z""")
_LOOK_BACK = 100
_DELAY = re.compile(r"\s*(\d{1,9})")
_REFRESH = re.compile(r"""[\s\d.]*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)


@attrs.frozen
class Markup:
    tree: LexborHTMLParser
    visible: bytes
    """The source of the tree, in UTF-8."""
    scripts: bytes
    """The source of the script elements, which the tree lacks."""


def decode(body: bytes, content_type: str | None) -> str:
    """The text of a page or feed, in the encoding that a browser would choose."""
    return html_to_unicode(content_type, body)[1]


def parse(html: str, *, scripting: bool = True) -> Markup:
    """Without `scripting`, the content of `<noscript>` is markup rather than one piece of text."""
    visible, scripts = _set_bulk_aside(_INLINE_DATA.sub(b",", html.encode(errors="replace")))
    tame = _CLOSES_FORMATTING.sub(b"</x-", _OPENS_FORMATTING.sub(b"<x-", visible))
    tree = LexborHTMLParser(tame, options=LexborDocumentOptions.WO_EVENTS, scripting=scripting)
    return Markup(tree, visible, scripts)


def _set_bulk_aside(source: bytes) -> tuple[bytes, bytes]:
    visible: list[bytes] = []
    scripts: list[bytes] = []
    at = 0
    while opening := _OPENS_BULK.search(source, at):
        name = opening[1].lower()
        if _IN_A_VALUE.search(source, max(at, opening.start() - _LOOK_BACK), opening.start()):
            visible.append(source[at : opening.end()])
            at = opening.end()
            continue
        closing = _CLOSES_BULK[name].search(source, opening.start())
        if not closing and name == b"svg":
            break  # Browsers end it with its parent, so what follows still shows.
        visible.append(source[at : opening.start()])
        at = closing.end() if closing else len(source)
        if name == b"script":
            scripts.append(source[opening.start() : at])
    visible.append(source[at:])
    return b"".join(visible)[:MAX_MARKUP], b"".join(scripts)


def hrefs(node: LexborHTMLParser | LexborNode) -> list[str]:
    """The targets of the links below a node that may name a host, as written."""
    return [link.attrs.sget("href").strip() for link in node.css(_ABSOLUTE_LINKS)]


def refresh_target(content: str) -> str | None:
    """Where the `content` of a meta refresh leads, as written."""
    found = _REFRESH.match(content)
    return found[1].strip() if found else None


def refresh_delay(content: str) -> float:
    """In seconds."""
    return int(found[1]) if (found := _DELAY.match(content)) else math.inf
