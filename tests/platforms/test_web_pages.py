"""Visits to pages and feeds, and what is read from them. All are synthetic."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socialrec.model import Result, Status, Target
from socialrec.platforms.contract import Doubt
from socialrec.platforms.links import classify, to_canonical
from socialrec.platforms.web import marks
from socialrec.platforms.web.client import providers
from socialrec.platforms.web.feed import read_feed
from socialrec.platforms.web.page import read_page
from socialrec.platforms.web.shown import MAX_LINKS, MAX_TEXT, Fetched, Shown
from socialrec.settings import Settings
from tests.net.world import endlessly, no_such_name, redirect, reply
from tests.support.scripted import Script, assert_storable, html_reply

HOME = "https://frog.example/"
SOL = "So11111111111111111111111111111111111111112"
USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
PROSE = "The frog sat on a log. " * 80
DAY = datetime(2026, 1, 2, tzinfo=UTC)
LANDING = f"""<!doctype html><title> Frog &amp; co </title>
    <meta name="description" content="A frog."><meta property="og:image" content="/frog.png">
    <script async src="https://www.googletagmanager.com/gtag/js?id=G-ABC123XYZ9"></script>
    <script>const pair = "{USDC}";</script><style>p {{ color: green }}</style>
    <noscript>Switch JavaScript on</noscript><h1>Frog</h1><p>The greenest coin of
    the whole pond, launched fairly.</p><p>CA:{SOL}</p>
    <a href="/about">1</a><a href="https://app.frog.example/">2</a><a href="mailto:a@frog.example">3</a>
    <a href="//twitter.com/frog?s=21">4</a><a href="https://notfrog.example/">5</a>"""
RSS = """<?xml version="1.0"?><rss version="2.0"><channel><title>All news</title><link>/</link>
    <item><title><![CDATA[Frog &amp; <b>toad</b>]]></title><link>https://www.frog.example/a/?utm_source=rss</link>
    <pubDate>Fri, 02 Jan 2026 01:00:00 +0100</pubDate><description>Long.</description></item>
    <item><title>No link</title></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Frog &amp; toad</title>
    <link rel="replies" href="/a/comments"/><link href="/a"/><updated>2026-01-02T00:00:00Z</updated></entry></feed>"""


def read(html):
    return read_page(
        Shown(Fetched("frog.example", HOME, HOME, "frog.example", "text/html", html.encode(errors="replace")))
    )


def fields_of(html):
    return read(html).rows[0].fields


async def visit(routes, url=HOME, names=None):
    script = Script(providers(Settings()), routes, names)
    return await script.look_up(classify(url).target), script


async def test_a_page_gives_its_text_links_trackers_and_addresses():
    result, _ = await visit({"/": html_reply(LANDING)})
    assert result.rows[0].fields == {
        "platform": "web",
        "platform_key": "frog.example",
        "subtype": "site",
        "url": HOME,
        "title": "Frog & co",
        "text": f"Frog The greenest coin of the whole pond, launched fairly. CA:{SOL} 1 2 3 4 5",
        "outbound_urls": ["https://x.com/frog", "https://notfrog.example/"],
        "media_urls": ["https://frog.example/frog.png"],
        "data": {
            "contentType": "text/html",
            "finalUrl": None,
            "pattern": "landing",
            "description": "A frog.",
            "trackers": ["G-ABC123XYZ9"],
            "addresses": [SOL, USDC],
        },
    }


@pytest.mark.parametrize(
    ("html", "pattern"),
    [
        ('<meta property="og:type" content="article">Short', "article"),
        ('<script type="application/ld+json">{"@type": "NewsArticle"}</script>', "article"),
        (f"<article>{PROSE}</article>", "article"),
        (f"<article>{PROSE}</article><article>{PROSE}</article>", "landing"),
        (
            '<div id="root"></div><noscript>' + PROSE + '</noscript><script src="/app.js"></script>',
            "app_shell",
        ),
        (f"{PROSE} Someone should buy this domain.", "landing"),
        ('<a href="https://x.com/frog">Follow</a><script src="/a.js"></script>', "landing"),
        ("Coming soon", "none"),
        ("", "none"),
    ],
)
def test_the_pattern_of_a_page(html, pattern):
    assert fields_of(html)["data"]["pattern"] == pattern


@pytest.mark.parametrize(
    "date",
    [
        '<meta property="article:published_time" content="2026-01-02T01:00:00+01:00">',
        '<meta name="citation_publication_date" content="2026/01/02">',
        '<meta name="date" content="soon"><script>{"datePublished": "2026-01-02"}</script>',
        '<time datetime="2026-01-02"></time>',
        '<meta property="article:published_time" content="Fri, 02 Jan 2026 00:00:00 GMT">',
        '<meta property="article:published_time" content="0001-01-01T00:00:00Z"><time datetime="2026-01-02"></time>',
    ],
)
def test_an_article_gives_its_date_and_its_own_text(date):
    fields = fields_of(f"{date}<nav>Menu</nav><article>{PROSE}</article>")
    assert (fields["published_at"], fields["text"]) == (DAY, PROSE.strip())


def test_only_an_article_that_lacks_its_title_or_date_names_its_feed():
    feed = '<link rel="alternate" type="application/rss+xml" href="/feed/"><title>A</title>'
    article = feed + '<meta property="og:type" content="article">'
    assert read(article).facts["feed_url"] == "https://frog.example/feed/"
    assert read(feed).facts is read(article + '<meta name="date" content="2026-01-02">').facts is None


def test_a_meta_refresh_is_kept_as_a_link():
    fields = fields_of("""<meta http-equiv="refresh" content="0; url='https://t.me/frogs'">""")
    assert fields["outbound_urls"] == ["https://t.me/frogs"]


def test_text_and_links_are_bounded():
    fields = fields_of("".join(f'<a href="https://a{n}.example/">{PROSE}</a>' for n in range(99)))
    assert (len(fields["text"]) <= MAX_TEXT, len(fields["outbound_urls"])) == (True, MAX_LINKS)


def test_the_trackers_that_are_known():
    scripts = b"""gtag('config', 'AW-123456789'); })(window,'GTM-AB12CD'); ga('create', 'UA-123456-1');
        fbq('init', '123456789012345'); ttq.load("C1234567890"); twq('config','o1abc'); {hjid:123456}
        mc.yandex.ru ym(12345678, "init") clarity.ms/tag/"+i; "clarity", "script", "abcde12345")
        client=ca-pub-1234567890123456 'BIG-BROTHER'"""
    assert marks.trackers(scripts) == [
        "AW-123456789", "GTM-AB12CD", "UA-123456-1", "ca-pub-1234567890123456", "clarity:abcde12345",
        "hotjar:123456", "meta:123456789012345", "tiktok:C1234567890", "x:o1abc", "yandex:12345678",
    ]  # fmt: skip


def test_an_address_is_a_whole_word_of_32_bytes():
    source = f"/coin/{USDC}?a {USDC} x{SOL}00 {'z' * 44} {SOL.replace('o', '0')} {'a' * 64} {SOL}"
    assert marks.addresses(source.encode()) == [USDC, SOL]


async def test_a_redirect_within_the_domain_is_followed():
    result, _ = await visit({"/": redirect("https://app.frog.example/en"), "/en": html_reply(LANDING)})
    [row] = result.rows
    assert (row.id, row.fields["data"]["finalUrl"]) == (
        "content:web:frog.example",
        "https://app.frog.example/en",
    )


@pytest.mark.parametrize(
    ("url", "location"),
    [
        (HOME, "https://toad.example/x"),
        ("https://frog.vercel.app/", "https://toad.vercel.app/x"),
        ("https://frog.vercel.app/", "https://vercel.app/x"),
        ("https://about.x.com/", "https://x.com/frog"),
    ],
)
async def test_a_redirect_to_another_site_or_a_platform_is_a_result_and_is_not_requested(url, location):
    result, script = await visit({"/": redirect(location)}, url)
    assert (result, len(script.requests)) == (Result(Status.OK, redirect=location), 1)


@pytest.mark.parametrize(
    ("page", "status", "reason"),
    [
        (reply(status=404), Status.NOT_FOUND, "http_404"),
        (reply(status=410), Status.NOT_FOUND, "http_410"),
        (reply(status=401), Status.BLOCKED, "http_401"),
        (reply(status=451), Status.BLOCKED, "http_451"),
        (reply(status=429), Status.ERROR, "http_429"),
        (reply(status=522), Status.ERROR, "http_522"),
        (reply(status=429, x_vercel_mitigated="challenge"), Status.BLOCKED, "challenge"),
        (html_reply("<title>Just a moment...</title>", 503), Status.BLOCKED, "challenge"),
        (html_reply("<title>Just a moment...</title>"), Status.BLOCKED, "challenge"),
        (redirect("/"), Status.BLOCKED, "too_many_redirects"),
        (redirect("ftp://frog.example/"), Status.BLOCKED, "bad_redirect"),
    ],
)
async def test_whatever_a_site_answers_is_its_own_state(page, status, reason):
    assert (await visit({"/": page}))[0] == Result(status, reason)


async def test_a_site_that_asks_us_to_wait_is_slowed():
    _, script = await visit({"/": reply(status=503, retry_after=9)})
    assert script.call.slowdowns == [9]


async def test_a_dead_name_is_not_found_only_if_the_probe_answers():
    with pytest.raises(Doubt) as caught:
        await visit({}, names={"frog.example": no_such_name()})
    assert caught.value.result.status is Status.NOT_FOUND


async def test_a_name_of_a_private_address_is_blocked():
    with pytest.raises(Doubt) as raised:  # A resolver in trouble may say so of every name, so a control decides.
        await visit({}, names={"frog.example": ["10.0.0.1"]})
    assert raised.value.result == Result(Status.BLOCKED, "private_address")


async def test_an_endless_page_is_cut_and_read():
    start = b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n<title>Frog</title>"
    result, _ = await visit({"/": endlessly(start, b"<p>hop</p>" * 5000)})
    assert result.rows[0].fields["title"] == "Frog"


async def test_an_endless_image_gives_a_row_without_text():
    start = b"HTTP/1.1 200 OK\r\ncontent-type: image/png\r\n\r\n"
    result, _ = await visit({"/a.png": endlessly(start, b"x" * 50_000)}, HOME + "a.png")
    fields = result.rows[0].fields
    assert ("text" in fields, fields["media_urls"], fields["data"]["pattern"]) == (
        False,
        [HOME + "a.png"],
        "none",
    )


@pytest.mark.parametrize("feed", [RSS, ATOM])
async def test_a_feed_gives_titles_and_dates_by_page(feed):
    script = Script(providers(Settings()), {"/feed": reply(feed.encode())})
    result = await script.look_up(Target("feed", "frog.example/feed", HOME + "feed"))
    assert result.facts == {"items": [{"key": "frog.example/a", "title": "Frog & toad", "published_at": DAY}]}


def test_a_feeds_entities_are_never_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("expanded")
    doctype = f'<!DOCTYPE rss [\n<!ENTITY a "expanded">\n<!ENTITY b SYSTEM "{secret.as_uri()}">]>'
    feed = f"{doctype}<rss><item><title>&a;&b;</title><link>/a</link></item></rss>"
    for encoding in ("utf-8", "utf-16"):
        [item] = read_feed(HOME, "", feed.encode(encoding)).facts["items"]
        assert "expanded" not in item["title"]


def test_a_feed_that_holds_a_files_name_is_not_a_feed(tmp_path):
    (file := tmp_path / "feed.xml").write_text(RSS)
    assert read_feed(HOME, "", bytes(file)).status is Status.INVALID


def test_the_parts_of_a_feed_that_take_minutes_to_parse_are_passed_over():
    declaration, author = "<?xml " + 'encoding="' * 9000, f"<author>{'a' * 150_000}</author>"
    feed = f"{declaration}<rss><item>{author}<link>/a</link></item></rss>"
    assert read_feed(HOME, "", feed.encode()).facts == {"items": [{"key": "frog.example/a"}]}


PIECES = st.text(st.characters(), max_size=6) | st.sampled_from(
    [
        *"<>\"'&\0/",
        "&#0;",
        "&#xD800;",
        "&#99999999999;",
        "<!--",
        "<![CDATA[",
        "<script>",
        "<svg>",
        "<frameset>",
        "<a href>",
        "//[",
    ]
)


@st.composite
def mangled(draw, text):
    for piece in draw(st.lists(PIECES, max_size=6)):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + piece + text[start + draw(st.integers(0, 20)) :]
    return text


@settings(deadline=None, max_examples=200)
@given(
    mangled(LANDING)
    | mangled(
        "<meta property=og:type content=article><time datetime=2026-01-02>"
        "<link rel=alternate type=application/rss+xml href=/feed>"
    )
)
def test_any_page_gives_a_storable_row_with_canonical_links(html):
    result = read(html)
    assert_storable(result)
    assert all(to_canonical(url) == url for url in result.rows[0].fields.get("outbound_urls", ()))


@settings(deadline=None, max_examples=200)
@given(mangled(RSS) | mangled(ATOM))
def test_any_feed_gives_a_storable_result(feed):
    assert_storable(read_feed(HOME, "", feed.encode(errors="replace")))
