from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from webencodings.labels import LABELS

from socialrec.net import BadJson, Response

DAY = 86_400


def response(body=b"", **headers):
    named = {name.replace("_", "-"): value.encode() for name, value in headers.items()}
    return Response(200, httpx.Headers(named), body, "https://site.example/")


@pytest.mark.parametrize(
    ("content_type", "body", "charset", "text"),
    [
        ("text/html", "é".encode(), None, "é"),
        ('text/html; Charset="Shift_JIS"', "日本".encode("shift_jis"), "shift_jis", "日本"),
        ("text/html;charset=ISO-8859-1", b"\x93\xe9", "windows-1252", "“é"),
        ("text/html; charset=utf-8", b"\xe9\xed\xa0\x80a", "utf-8", "\ufffd" * 4 + "a"),
        ("text/html; charset=utf-8", b"\xef\xbb\xbfa", "utf-8", "a"),
        ("text/html; charset=klingon", "é".encode(), None, "é"),
        ("text/html; charset=unicode_escape", rb"\ud800", None, r"\ud800"),
        ("text/html; charset=punycode", b"a-b", None, "a-b"),
        ("text/html; charset=zlib", b"a", None, "a"),
    ],
)
def test_text_is_read_only_in_encodings_that_browsers_know(content_type, body, charset, text):
    page = response(body, content_type=content_type)
    assert (page.charset, page.text()) == (charset, text)


@given(st.binary())
def test_any_bytes_in_any_charset_give_text_that_can_be_stored(body):
    for label in set(LABELS.values()):
        text = response(body, content_type=f"text/html; charset={label}").text()
        assert text.encode().decode() == text


def test_json_keeps_large_ids_exact_and_survives_half_an_emoji():
    assert response(rb'[18446744073709551617, "\ud83d"]').json() == [2**64 + 1, "\ud83d"]


@pytest.mark.parametrize(
    "body",
    [b"", b"<html>", b'"\xff"', b"[" * 500_000 + b"]" * 500_000, b'{"a":' * 500_000, b"1" * 100_000],
    ids=["empty", "html", "not utf-8", "deep list", "deep object", "endless number"],
)
def test_bad_json_keeps_only_the_start_of_the_reply(body):
    with pytest.raises(BadJson) as caught:
        response(body).json()
    assert caught.value.reply == body[:2000].decode(errors="replace")
    assert (caught.value.sent, caught.value.__context__) == (True, None)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("30", 30),
        ("0", 0),
        ("1.5", 1.5),
        ("9" * 5000, DAY),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("Sun Nov  6 08:49:37 1994", 0),
        ("Fri, 31 Dec 9999 23:59:59 GMT", DAY),
        ("Fri, 31 Dec 99999999999999999999 23:59:59 GMT", None),
        *[(junk, None) for junk in ["", "-5", "nan", "inf", "soon", "²"]],
    ],
    ids=lambda value: str(value)[:30],
)
def test_retry_after_is_bounded_seconds_or_nothing(value, seconds):
    assert response(retry_after=value).retry_after == seconds


def test_retry_after_can_be_a_date():
    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert response(retry_after=in_an_hour).retry_after == pytest.approx(3600, abs=60)


@pytest.mark.parametrize(
    ("values", "content_type", "charset"),
    [
        ([], None, None),
        (["html"], None, None),
        (["Text/HTML ;Charset='GBK'"], "text/html", "gbk"),
        (["text/html", "text/html; charset=gbk"], "text/html", "gbk"),
        (["text/html; charset=gbk", "text/html"], "text/html", "gbk"),
        (["text/html; charset=gbk", "text/html; charset=big5"], "text/html", "big5"),
        (["text/plain; charset=gbk", "text/html"], "text/html", None),
        (["text/plain, text/html; charset=gbk"], "text/html", "gbk"),
        (["text/html", "*/*", "", "nonsense"], "text/html", None),
        (['text/html; a=",text/plain;charset=big5"; charset=gbk; charset=big5'], "text/html", "gbk"),
    ],
)
def test_several_content_types_are_read_as_browsers_read_them(values, content_type, charset):
    page = Response(200, httpx.Headers([("content-type", value) for value in values]), b"", "https://site.example/")
    assert (page.content_type, page.charset) == (content_type, charset)
