"""What holds for any input at all."""

import re

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socialrec.platforms import all_platforms
from socialrec.platforms.images import canonical_image, fingerprints
from socialrec.platforms.links import classify, to_canonical, urls_in_field, urls_in_text
from socialrec.urls import MAX_URL_LENGTH
from socialrec.urls.url import parse

HOSTS = sorted(host for platform in all_platforms().values() for host in platform.hosts)
MAIN_HOSTS = "x.com t.me tiktok.com instagram.com reddit.com youtube.com github.com google.com t.co a.example"
WORDS = """
    / / / / // ? & = # @ + . , ( ) % \\ : ! ' " - _ .. %2e %20 %00 %40 %2F %E2%80%8B é ٢ 0 7
    99999999999999999999 https:// http:// x.com t.me/ www. xn-- otter Ab3_-6789xY
    /status/ /i/ /search?q= /intent/post?text=
    &url= /login?redirect_after_login= /url?q= /redirect?q= /@ /video/ /p/ /share/ /r/ /u/ /s/ /comments/
    /watch?v= &t= /c/ /joinchat/ .git ?utm_source= #/ #!/ :~: ipfs:// /ipfs/
    QmbWqxBEKC3P8tqsKc98xmWNzrzDtRLMiMPL8wBuTGsMnR
"""
PIECES = [*WORDS.split(), " ", "\n", "\0", "\ud800", "\u200b"]

starts = st.sampled_from(["https://", "https://", "", "http://", "https://https://", "tg://resolve?domain="])
hosts = st.sampled_from(MAIN_HOSTS.split()) | st.sampled_from(HOSTS)
tails = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
values = st.tuples(starts, hosts, st.sampled_from(["/", ""]), tails).map("".join) | tails | st.text()

thorough = settings(max_examples=1500, deadline=None)


@thorough
@given(values)
def test_canonical_form_is_a_fixed_point_that_can_be_classified(raw):
    for url in filter(None, [to_canonical(raw), *urls_in_field("twitter", raw)]):
        assert re.fullmatch(r"https?://[^/@]+/[!-~]*", url)
        assert len(url) <= MAX_URL_LENGTH
        assert to_canonical(url) == url
        assert urls_in_field("website", url) == [url]
        assert classify(url).url == url


@thorough
@given(values)
def test_a_key_that_goes_into_a_providers_request_is_plain(raw):
    url = to_canonical(raw)
    target = url and classify(url).target
    if target and not target.url:
        in_any_script = target.kind in ("youtube_handle", "youtube_user")
        assert re.fullmatch(r"[^\0-,/:-@]+" if in_any_script else r"[\w.-]+(/[\w.-]+)?", target.key, re.ASCII)


@thorough
@given(values)
def test_a_canonical_image_is_a_fixed_point_with_a_fingerprint(raw):
    if image := canonical_image(raw):
        assert canonical_image(image) == image
        assert all(fingerprints(image))


@thorough
@given(
    st.from_regex(r"https?://((xn--)?[a-c0-9-]{1,3}\.){1,2}[a-c]{2}", fullmatch=True),
    st.lists(st.sampled_from([*map(chr, range(33, 127)), *"////..??", "%2e", "%2E"]), max_size=8).map("".join),
)
def test_every_url_is_read_as_the_whatwg_parser_reads_it(origin, rest):
    text = f"{origin}/{rest}"
    url = parse(text)
    assert (url is not None) == ada_url.check_url(text)
    if url:
        whatwg = ada_url.URL(text)
        assert (url.host, url.path) == (whatwg.hostname, whatwg.pathname)
        assert (url.query, url.fragment) == (whatwg.search[1:], whatwg.hash[1:])


@pytest.mark.parametrize("start", ["", "https://", "https://x.com/", "https://a.example/a?", "https://a.example/#"])
def test_long_repetitive_input_never_makes_a_pattern_run_away(start):
    """Backtracking that is worse than quadratic would outlast the test's time limit."""
    for piece in [*PIECES, "a.", "a.co ", "?q=", "https://a.example/"]:
        raw = start + piece * (4000 // len(piece)) + "^"
        assert all(to_canonical(url) == url for url in urls_in_field("website", raw))
        assert all(url.startswith("http") for url in urls_in_text(raw))
