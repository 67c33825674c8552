"""The HTML of invented websites, and their RSS feeds."""

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import NamedTuple
from urllib.parse import quote

from socialrec.sandbox.facts import Page, Pattern
from socialrec.sandbox.invent import Dice, iso
from socialrec.sandbox.wire import Request
from socialrec.sandbox.world import World, given, given_time

_STYLE = "".join(
    f".c{n}{{margin:{n % 9}px auto;padding:{n % 5}px;color:#{n * 4099:06x};display:flex}}" for n in range(60)
)
_MENU = "".join(f'<li class="c{n}"><a href="/section/{n}">Section {n}</a></li>' for n in range(24))
_FILLER = b'<div class="c1"><p>%s</p></div>\n' % Dice(0, "filler", 0).paragraph().encode()
_END = b"</body></html>"


class Content(NamedTuple):
    """All text is escaped already."""

    title: str
    summary: str
    published: int
    links: Sequence[str]
    trackers: Sequence[str]
    text: str | None
    dice: Dice


def content(world: World, page: Page) -> Content:
    dice = world.dice("page", page.key)
    name = dice.name()
    # Some sites share an analytics id, as those of one serial launcher do.
    site = world.dice("tracker", dice.below(200) if dice.percent(10) else page.key.partition("/")[0])
    trackers = [f"G-{site.below(16**10):010X}"] if site.percent(45) else []
    title, sentence = dice.title(), dice.sentence()
    return Content(
        escape(given(page.title, title)),
        escape(given(page.text, sentence)[:160]),
        given_time(page.published_at, dice.past(2)),
        [escape(link) for link in given(page.links, (f"https://x.com/{name}", f"https://t.me/{name}"))],
        [escape(tracker) for tracker in given(page.trackers, trackers)],
        None if page.text is None else escape(page.text),
        dice,
    )


def render(pattern: Pattern, request: Request, page: Content, least_bytes: int) -> bytes:
    match pattern:
        case "landing":
            html = _landing(page)
        case "article" | "undated_article":
            html = _article(page, request, dated=pattern == "article")
        case "app_shell":
            scripts = '<script type="module" crossorigin src="/assets/index-4f1c2a.js"></script>'
            html = f"""{_head(page, scripts)}
<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>"""
        case "parked":
            host = escape(request.host)
            html = f"""<!DOCTYPE html><html><head><meta charset="utf-8">
<title>{host} is for sale</title></head><body><h1>{host}</h1><p>This domain is for sale. Buy this domain today.</p>
<p>This domain is parked free of charge by its registrar.</p>"""
        case "bare":
            html = f"<!DOCTYPE html><html><body>{page.text or 'ok'}"
    body = html.encode(errors="surrogatepass")
    padding = _padding(least_bytes)[: -len(body) // len(_FILLER) * len(_FILLER)] if least_bytes else b""
    return b"".join((body, padding, _END))


def feed(host: str, contents: Mapping[str, Content]) -> str:
    items = "".join(
        f"<item><title>{item.title}</title><link>{escape(url)}</link><guid>{escape(url)}</guid>"
        f"<pubDate>{time.strftime('%a, %d %b %Y %H:%M:%S +0000', time.gmtime(item.published))}</pubDate>"
        f"<description>{item.summary}</description></item>"
        for url, item in contents.items()
    )
    host = escape(host)
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0"><channel><title>{host}</title><link>https://{host}/</link>{items}</channel></rss>"""


@lru_cache(maxsize=1)
def _padding(size: int) -> memoryview:
    return memoryview(_FILLER * (size // len(_FILLER) + 2))


def _tracker(tracker: str) -> str:
    if tracker.startswith("GTM-"):
        return f'<script async src="https://www.googletagmanager.com/gtm.js?id={tracker}"></script>'
    return f"""<script async src="https://www.googletagmanager.com/gtag/js?id={tracker}"></script>
<script>window.dataLayer=window.dataLayer||[];function gtag(){{dataLayer.push(arguments)}}\
gtag('js',new Date());gtag('config','{tracker}')</script>"""


def _head(page: Content, more: str) -> str:
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{page.title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="description" content="{page.summary}">
<meta property="og:title" content="{page.title}"><meta property="og:image" content="/cover.png">
{more}{"".join(map(_tracker, page.trackers))}<style>{_STYLE}</style></head><body>"""


def _links(page: Content) -> str:
    return "".join([f'<a class="c2" href="{link}" rel="noopener">Follow us</a>' for link in page.links])


def _paragraphs(page: Content, count: int) -> str:
    return _prose(page.dice.below(64), count) if page.text is None else f"<p>{page.text}</p>"


@lru_cache(maxsize=4096)
def _prose(variant: int, count: int) -> str:
    dice = Dice(0, "prose", variant)
    return "\n".join(f"<p>{dice.paragraph()}</p>" for _ in range(count))


def _landing(page: Content) -> str:
    return f"""{_head(page, '<meta property="og:type" content="website">')}
<header><nav><a href="#about">About</a><a href="#tokenomics">Tokenomics</a><a href="#buy">How to buy</a></nav>
</header><main><section class="hero"><h1>{page.title}</h1>
<img src="/mascot.png" alt="">{_links(page)}</section>
<section id="about"><h2>About</h2>{_paragraphs(page, 1 + page.dice.below(4))}</section>
<section id="tokenomics"><h2>Tokenomics</h2><ul><li>Supply: 1,000,000,000</li><li>Tax: 0%</li></ul></section>
<section id="buy"><h2>How to buy</h2>
<ol><li>Get a wallet</li><li>Get some SOL</li><li>Swap</li></ol></section>
</main><footer>A meme coin with no value.</footer>"""


def _article(page: Content, request: Request, dated: bool) -> str:
    published = iso(page.published)
    meta = f'<meta property="article:published_time" content="{published}">' if dated else ""
    byline = f'<time datetime="{published}">{published[:10]}</time>' if dated else ""
    # The feed has no memory of which articles exist, so its address names the one that it must hold.
    feed_url = "/feed.xml" if dated else f"/feed.xml?around={quote(request.target, safe='')}"
    more = f"""<meta property="og:type" content="article">{meta}
<link rel="alternate" type="application/rss+xml" title="Latest" href="{feed_url}">"""
    return f"""{_head(page, more)}<header><nav><ul>{_MENU}</ul></nav></header>
<main><article><h1>{page.title}</h1>{byline}\n{_paragraphs(page, 6 + page.dice.below(40))}</article></main>
<footer>{_links(page)}</footer>"""
