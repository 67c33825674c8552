"""Hostile HTML is parsed within bounds."""

import pytest

from socialrec.platforms import markup


@pytest.mark.parametrize("tag", ["a", "b", "FONT", "nobr"])
def test_an_open_formatting_element_is_not_copied_into_later_paragraphs(tag):
    tree = markup.parse(f"<p><{tag} href=x></p>" + "<p>x" * 100).tree
    assert len(tree.css("[href]")) == 1


def test_only_so_much_markup_reaches_the_parser():
    assert len(markup.parse("<p>x</p>" * 200_000).visible) == markup.MAX_MARKUP


def test_the_bulk_of_a_page_does_not_count_towards_the_limit():
    bulk = "A" * markup.MAX_MARKUP
    page = f"""<SCRIPT>"<!--";{bulk}</SCRIPT ><style>{bulk}</style><!--{bulk}--><svg><title>{bulk}</title></svg>
        <img src="data:image/png;base64,{bulk}"><svg/><a href=" //x ">end</a><svg></svg>"""
    parsed = markup.parse(page)
    assert (parsed.tree.text().strip(), markup.hrefs(parsed.tree)) == ("end", ["//x"])
    assert parsed.scripts.startswith(b'<SCRIPT>"<!--";AAA')


def test_text_after_an_unclosed_drawing_is_kept_and_an_unclosed_script_is_not():
    assert markup.parse("<div><svg ></div>shown").tree.text() == "shown"
    assert markup.parse("shown<script>hidden").tree.text() == "shown"


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("蛙".encode(), "text/html"),
        ("蛙".encode("gbk"), "text/html; charset=gbk"),
        ('<meta charset="shift_jis">蛙'.encode("shift_jis"), "text/html"),
        ("蛙".encode("utf-16"), "text/html; charset=latin-1"),
        ("蛙".encode(), "text/html; charset=zlib"),
    ],
)
def test_text_is_decoded_as_a_browser_would(body, content_type):
    assert markup.decode(body, content_type).endswith("蛙")
