"""Reads the body of a page into a content row."""

import re

import attrs
from selectolax.lexbor import LexborHTMLParser

from socialrec.model import Document, Result, Status
from socialrec.platforms import markup, rows
from socialrec.platforms.web import marks
from socialrec.platforms.web.hosts import SITE
from socialrec.platforms.web.sites import page_at
from socialrec.platforms.web.urls import NAME
from socialrec.urls import resolve

MAX_TEXT = 8000
MAX_LINKS = 50
CHALLENGED = Result(Status.BLOCKED, "challenge")

_HTML = ("", "text/html", "application/xhtml+xml")
_FEEDS = ("application/rss+xml", "application/atom+xml")
_DATE_NAMES = ("article:published_time", "datepublished", "citation_publication_date", "dc.date", "date")
_JSON_DATE = re.compile(rb'"datePublished"\s{0,9}:\s{0,9}"([^"]{8,40})"')
_JSON_ARTICLE = re.compile(rb'"@type"\s{0,9}:\s{0,9}\[?\s{0,9}"(?:\w{0,20}Article|BlogPosting)"')
_ABSOLUTE = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#:]*)", re.IGNORECASE)
_CHALLENGE_TITLES = re.compile(
    r"just a moment(?:\.\.\.|…)|attention required! \| cloudflare|ddos-guard|vercel security checkpoint"
    r"|pardon our interruption|checking your browser.*|client challenge",
    re.IGNORECASE,
)
_FOR_SALE = re.compile(
    r"domain (?:name )?(?:is (?:for sale|parked|available for)|may be for sale|has expired|parking)"
    r"|(?:buy|purchase) this domain|parked (?:domain|free)|recently been registered with"
)
_PARKING_SCRIPTS = (b'"/lander"', b"sedoparking.com", b"parkingcrew.net", b"window.park =", b"parking-lander")
_FEW_WORDS = 80
_LITTLE_TEXT = 200
_SHORT_TEXT = 1500


@attrs.frozen
class Fetched:
    """A page as it was served."""

    key: str
    url: str
    final_url: str
    site: str
    """Links to this host and its subdomains are not outbound."""
    content_type: str
    body: bytes


def read_page(page: Fetched) -> Result:
    """The row has the subtype `site`: the host lists are applied when an entry's bundle is gathered."""
    media_type = page.content_type.partition(";")[0].strip().lower()
    data: Document = {
        "contentType": rows.text(media_type),
        "finalUrl": page.final_url if page.final_url != page.url else None,
        "pattern": "none",
    }
    if media_type in _HTML:
        return _read_html(page, data)
    text = None
    if media_type == "text/plain":
        text = markup.decode(page.body, page.content_type)[:MAX_TEXT]
        data["addresses"] = marks.addresses(page.body)
    media = [page.final_url] if media_type.startswith(("image/", "video/")) else []
    row = rows.content(NAME, page.key, SITE, url=page.url, body=text, media_urls=media, data=data)
    return Result(Status.OK, rows=(row,))


def _read_html(page: Fetched, data: Document) -> Result:
    parsed = markup.parse(markup.decode(page.body, page.content_type))
    tree, scripts = parsed.tree, parsed.scripts
    heading = _text_of(tree, "title", rows.MAX_NAME)
    if _CHALLENGE_TITLES.fullmatch(heading):
        return CHALLENGED
    meta = _meta(tree)
    tree.strip_tags(["noscript", "iframe"])
    is_article = _is_article(tree, meta, scripts)
    text = (is_article and _text_of(tree, "article, main", MAX_TEXT, least=_LITTLE_TEXT)) or _text_of(
        tree, "body", MAX_TEXT
    )
    title = meta.get("og:title") or heading or _text_of(tree, "h1", rows.MAX_NAME)
    published_at = _published_at(tree, meta, scripts, is_article)
    image = meta.get("og:image")
    links = _outbound([markup.refresh_target(meta.get("refresh", "")) or "", *markup.hrefs(tree)], page.site)
    data |= {
        "pattern": _pattern(title, text, scripts, is_article=is_article, links_out=bool(links)),
        "description": rows.text(meta.get("og:description") or meta.get("description")),
        "trackers": marks.trackers(scripts),
        "addresses": marks.addresses(parsed.visible + b" " + scripts),
    }
    row = rows.content(
        NAME,
        page.key,
        SITE,
        url=page.url,
        title=title,
        body=text,
        published_at=published_at,
        outbound_urls=links,
        media_urls=[resolve(page.final_url, image)] if image else (),
        data=data,
    )
    feed = _feed_to_ask(tree, page) if is_article and not (title and published_at) else None
    return Result(Status.OK, rows=(row,), facts=feed)


def _meta(tree: LexborHTMLParser) -> dict[str, str]:
    """The first content under each name."""
    found: dict[str, str] = {}
    for node in tree.tags("meta"):
        get = node.attributes.get
        name = get("property") or get("name") or get("itemprop") or get("http-equiv")
        if name and (content := get("content")):
            found.setdefault(name.lower(), content.strip())
    return found


def _text_of(tree: LexborHTMLParser, selector: str, limit: int, least: int = 0) -> str:
    node = tree.css_first(selector)
    text = node.text(separator=" ", strip=True) if node else ""
    text = " ".join(text.split(maxsplit=limit)[:limit])[:limit]
    return text if len(text) >= least else ""


def _is_article(tree: LexborHTMLParser, meta: dict[str, str], scripts: bytes) -> bool:
    return (
        meta.get("og:type", "").lower() == "article"
        or "article:published_time" in meta
        or _JSON_ARTICLE.search(scripts) is not None
        # A page of cards has many of these elements, and a story has one.
        or (len(tree.tags("article")) == 1 and bool(_text_of(tree, "article", _SHORT_TEXT, least=_SHORT_TEXT)))
    )


def _published_at(tree: LexborHTMLParser, meta: dict[str, str], scripts: bytes, is_article: bool) -> object:
    written = [meta[name] for name in _DATE_NAMES if name in meta]
    if found := _JSON_DATE.search(scripts):
        written.append(found[1].decode(errors="replace"))
    if is_article and (time := tree.css_first("time[datetime]")):
        written.append(time.attrs.sget("datetime"))
    return next(filter(None, (rows.when(date.replace("/", "-")) for date in written)), None)


def _pattern(title: str, text: str, scripts: bytes, *, is_article: bool, links_out: bool) -> str:
    if len(text) < _SHORT_TEXT and (
        _FOR_SALE.search(f"{title} {text}".lower()) or any(mark in scripts for mark in _PARKING_SCRIPTS)
    ):
        return "parked"
    if is_article:
        return "article"
    if len(text) >= _FEW_WORDS or (text and links_out):
        return "landing"
    return "app_shell" if b"src" in scripts else "none"


def _outbound(links: list[str], site: str) -> list[str]:
    found: dict[str, None] = {}
    below = "." + site
    for link in links:
        if (absolute := _ABSOLUTE.match(link)) and not ("." + absolute[1].lower()).endswith(below):
            found["https:" + link if link[0] == "/" else link] = None
            if len(found) == MAX_LINKS:
                break
    return list(found)


def _feed_to_ask(tree: LexborHTMLParser, page: Fetched) -> Document | None:
    """The feed that the page announces, and the keys under which that may list the page."""
    for link in tree.css('link[rel~="alternate" i][href]'):
        if link.attrs.sget("type").lower() in _FEEDS and (feed := page_at(page.final_url, link.attrs.sget("href"))):
            final = page_at(page.final_url, "")
            keys = [page.key, final.key] if final else [page.key]
            return {"feed_key": feed.key, "feed_url": feed.url, "page_keys": keys}
    return None
