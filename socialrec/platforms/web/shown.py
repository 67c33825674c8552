"""What a site sent, and what a browser that runs no script would show of it."""

import functools
import re

import attrs
from selectolax.lexbor import LexborHTMLParser

from socialrec.platforms import markup, rows

MAX_TEXT = 8000
MAX_LINKS = 50

_HTML = (None, "text/html", "application/xhtml+xml")
_ABSOLUTE = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#:]*)", re.IGNORECASE)


@attrs.frozen
class Fetched:
    """The last response of a visit."""

    key: str
    url: str
    final_url: str
    site: str
    """Links to this host and its subdomains are not outbound."""
    media_type: str | None
    body: bytes
    charset: str | None = None
    status: int = 200
    header_names: frozenset[str] = frozenset()

    @property
    def is_html(self) -> bool:
        return self.media_type in _HTML

    def source(self) -> str:
        return markup.decode(self.body, f"text/html; charset={self.charset}" if self.charset else None)


class Shown:
    """Anything but HTML shows nothing."""

    def __init__(self, page: Fetched) -> None:
        parsed = markup.parse(page.source() if page.is_html else "")
        self.page = page
        self.tree, self.scripts, self.visible = parsed.tree, parsed.scripts, parsed.visible
        self.heading = self.text_of("title", rows.MAX_NAME)
        self.meta = _meta(self.tree)
        self.tree.strip_tags(["noscript", "iframe"])
        self.text = self.text_of("body", MAX_TEXT)

    def text_of(self, selector: str, limit: int, least: int = 0) -> str:
        node = self.tree.css_first(selector)
        text = node.text(separator=" ", strip=True, skip_empty=True).strip() if node else ""
        if "  " in (start := text[:limit]) or not start.isprintable():
            start = " ".join(text.split(maxsplit=limit)[:limit])[:limit]
        return start if len(start) >= least else ""

    @functools.cached_property
    def outbound(self) -> list[str]:
        found: dict[str, None] = {}
        below = "." + self.page.site
        for link in (markup.refresh_target(self.meta.get("refresh", "")) or "", *markup.hrefs(self.tree)):
            if (absolute := _ABSOLUTE.match(link)) and not ("." + absolute[1].lower()).endswith(below):
                found["https:" + link if link[0] == "/" else link] = None
                if len(found) == MAX_LINKS:
                    break
        return list(found)


def _meta(tree: LexborHTMLParser) -> dict[str, str]:
    """The first content under each name."""
    found: dict[str, str] = {}
    for node in tree.tags("meta"):
        get = node.attributes.get
        name = get("property") or get("name") or get("itemprop") or get("http-equiv")
        if name and (content := get("content")):
            found.setdefault(name.lower(), content.strip())
    return found
