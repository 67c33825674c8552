"""Reads an RSS or Atom feed into the titles and dates of its pages.

feedparser gets only the few short elements that we use. It is slow on whole articles, takes minutes over a
long `<author>` or XML declaration, and would expand the entities that a feed declares.
"""

import io
import re
from calendar import timegm
from itertools import islice

lazy import feedparser

from socialrec.model import Document, Result, Status
from socialrec.platforms import markup, rows
from socialrec.platforms.replies import invalid
from socialrec.platforms.web.sites import page_at

MAX_BYTES = 256 * 1024
MAX_ITEMS = 100

_MAX_ELEMENTS = 12
_ROOT = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
_OPENS_ITEM = re.compile(r"<(?:item|entry)[\s>]")
_OPENS_USED = re.compile(r"<(?:title|link|guid|pubDate|published|updated|dc:date)[\s>]")
_SHORT_ELEMENT = re.compile(r"<[^<>]{1,1000}/>|<([\w:]+)[\s>].{0,1000}?</\1>", re.DOTALL)
_FRAME = '<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>{}</channel></rss>'


def read_feed(url: str, content_type: str, body: bytes) -> Result:

    text = markup.decode(body, content_type)
    if not _ROOT.search(text):
        return invalid("not_a_feed", body)
    outline = _FRAME.format("".join(map(_outline, _OPENS_ITEM.split(text)[1 : 1 + MAX_ITEMS])))
    try:
        feed = feedparser.parse(
            io.BytesIO(outline.encode(errors="replace")),  # It would take plain bytes for a file's name.
            resolve_relative_uris=False,
            sanitize_html=False,
        )
    except Exception:  # Its lenient parser fails in many ways on broken markup.
        return invalid("bad_feed", body)
    items = [item for entry in feed.entries[:MAX_ITEMS] if (item := _item(url, entry))]
    return Result(Status.OK, facts={"items": items})


def _outline(item: str) -> str:
    openings = islice(_OPENS_USED.finditer(item), _MAX_ELEMENTS)
    elements = (_SHORT_ELEMENT.match(item, opening.start()) for opening in openings)
    return f"<item>{''.join(dict.fromkeys(element[0] for element in elements if element))}</item>"


def _item(base: str, entry: Document) -> Document | None:
    page = page_at(base, entry["link"]) if entry.get("link") else None
    if page is None:
        return None
    title = entry.get("title", "")
    if "html" in entry.get("title_detail", {}).get("type", ""):
        title = markup.parse(title).tree.text()
    time = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    published_at = rows.when(timegm(time)) if time else None
    return rows.plain({"key": page.key, "title": rows.text(title), "published_at": published_at})
