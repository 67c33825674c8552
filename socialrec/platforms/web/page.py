"""Reads a page into a content row."""

import contextlib
import re
from datetime import datetime
from email.utils import parsedate_to_datetime

from socialrec.model import Document, Result, Status
from socialrec.platforms import rows
from socialrec.platforms.web import marks
from socialrec.platforms.web.hosts import SITE
from socialrec.platforms.web.shown import MAX_TEXT, Fetched, Shown
from socialrec.platforms.web.sites import page_at
from socialrec.platforms.web.urls import NAME
from socialrec.urls import resolve

_FEEDS = ("application/rss+xml", "application/atom+xml")
_DATE_NAMES = ("article:published_time", "datepublished", "citation_publication_date", "dc.date", "date")
_JSON_DATE = re.compile(rb'"datePublished"\s{0,9}:\s{0,9}"([^"]{8,40})"')
_JSON_ARTICLE = re.compile(rb'"@type"\s{0,9}:\s{0,9}\[?\s{0,9}"(?:\w{0,20}Article|BlogPosting)"')
_UNSET_DAYS = ("0001-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1969-12-31", "1970-01-01", "9999-12-31")
_FEW_WORDS = 80
_LITTLE_TEXT = 200
_LONG_TEXT = 1500


def read_page(shown: Shown, pattern: str | None = None) -> Result:
    """The row has the subtype `site`: the host lists are applied when an entry's bundle is gathered."""
    page = shown.page
    data: Document = {"contentType": rows.text(page.media_type), "finalUrl": _final_url(page), "pattern": "none"}
    if page.is_html:
        return _read_html(shown, data, pattern)
    text = None
    if page.media_type == "text/plain":
        text = page.source()[:MAX_TEXT]
        data["addresses"] = marks.addresses(page.body)
    media = [page.final_url] if str(page.media_type).startswith(("image/", "video/")) else []
    row = rows.content(NAME, page.key, SITE, url=page.url, body=text, media_urls=media, data=data)
    return Result(Status.OK, rows=(row,))


def parked_elsewhere(page: Fetched) -> Result:
    """Nothing that the marketplace shows is the site's."""
    data = {"finalUrl": page.final_url, "pattern": "parked", "description": rows.EMPTY, "trackers": [], "addresses": []}
    row = rows.content(NAME, page.key, SITE, url=page.url, title="", body="", outbound_urls=(), data=data)
    return Result(Status.OK, rows=(row,))


def _final_url(page: Fetched) -> str:
    return page.final_url if page.final_url != page.url else rows.EMPTY


def _read_html(shown: Shown, data: Document, pattern: str | None) -> Result:
    page, meta, is_article = shown.page, shown.meta, _is_article(shown)
    text = (is_article and shown.text_of("article, main", MAX_TEXT, least=_LITTLE_TEXT)) or shown.text
    title = meta.get("og:title") or shown.heading or shown.text_of("h1", rows.MAX_NAME)
    published_at, image = _published_at(shown, is_article), meta.get("og:image")
    data |= {
        "pattern": pattern or ("article" if is_article else _pattern(shown)),
        "description": rows.text(meta.get("og:description") or meta.get("description")) or rows.EMPTY,
        "trackers": marks.trackers(shown.scripts),
        "addresses": marks.addresses(shown.visible + b" " + shown.scripts),
    }
    row = rows.content(
        NAME,
        page.key,
        SITE,
        url=page.url,
        title=title,
        body=text,
        published_at=published_at,
        outbound_urls=shown.outbound,
        media_urls=[resolve(page.final_url, image)] if image else (),
        data=data,
    )
    feed = _feed_to_ask(shown) if is_article and not (title and published_at) else None
    return Result(Status.OK, rows=(row,), facts=feed)


def _is_article(shown: Shown) -> bool:
    return (
        shown.meta.get("og:type", "").lower() == "article"
        or "article:published_time" in shown.meta
        or _JSON_ARTICLE.search(shown.scripts) is not None
        # A page of cards has many of these elements, and a story has one.
        or (len(shown.tree.tags("article")) == 1 and bool(shown.text_of("article", _LONG_TEXT, least=_LONG_TEXT)))
    )


def _published_at(shown: Shown, is_article: bool) -> datetime | None:
    written = [shown.meta[name] for name in _DATE_NAMES if name in shown.meta]
    if found := _JSON_DATE.search(shown.scripts):
        written.append(found[1].decode(errors="replace"))
    if is_article and (time := shown.tree.css_first("time[datetime]")):
        written.append(time.attrs.sget("datetime"))
    return next(filter(None, map(_date, written)), None)


def _date(written: str) -> datetime | None:
    """Site generators write the zero of their language for a date that was never set."""
    found = rows.when(written.replace("/", "-"))
    if found is None:
        with contextlib.suppress(ValueError, OverflowError):
            found = rows.when(parsedate_to_datetime(written))
    return found if found and found.date().isoformat() not in _UNSET_DAYS else None


def _pattern(shown: Shown) -> str:
    if len(shown.text) >= _FEW_WORDS or (shown.text and shown.outbound):
        return "landing"
    return "app_shell" if b"src" in shown.scripts else "none"


def _feed_to_ask(shown: Shown) -> Document | None:
    """The feed that the page announces, and the keys under which that may list the page."""
    page = shown.page
    for link in shown.tree.css('link[rel~="alternate" i][href]'):
        if link.attrs.sget("type").lower() in _FEEDS and (feed := page_at(page.final_url, link.attrs.sget("href"))):
            final = page_at(page.final_url, "")
            keys = [page.key, final.key] if final else [page.key]
            return {"feed_key": feed.key, "feed_url": feed.url, "page_keys": keys}
    return None
