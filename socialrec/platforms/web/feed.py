"""Reads an RSS or Atom feed into the titles and dates of its pages."""

import io
from calendar import timegm

from socialrec.model import Document, Result, Status
from socialrec.platforms import markup, rows
from socialrec.platforms.replies import invalid
from socialrec.platforms.web.sites import page_at

MAX_BYTES = 256 * 1024
MAX_ITEMS = 100


def read_feed(url: str, content_type: str, body: bytes) -> Result:
    import feedparser  # Few runs need it, and it is slow to load.

    # No entity may be declared, since one can be made to expand to gigabytes.
    text = markup.decode(body, content_type).replace("\0", "").replace("<!ENTITY", "")
    try:
        feed = feedparser.parse(
            io.BytesIO(text.encode(errors="replace")),  # It would take plain bytes for the name of a file.
            response_headers={"content-type": "application/xml; charset=utf-8"},
            resolve_relative_uris=False,
            sanitize_html=False,
        )
    except Exception:  # Its lenient parser fails in many ways on what is no feed.
        return invalid("bad_feed", body)
    items = [item for entry in feed.entries[:MAX_ITEMS] if (item := _item(url, entry))]
    return Result(Status.OK, facts={"items": items})


def _item(base: str, entry: Document) -> Document | None:
    target = page_at(base, entry["link"]) if entry.get("link") else None
    if target is None:
        return None
    title = rows.text(entry.get("title"), 4 * rows.MAX_NAME)
    if title and "html" in entry.get("title_detail", {}).get("type", ""):
        title = markup.parse(title).tree.text()
    time = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    return rows.plain(
        {
            "key": target.key,
            "title": rows.text(title),
            "published_at": rows.when(timegm(time)) if time else None,
        }
    )
