"""Cookies last for one chain of redirects."""

import warnings

import httpx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from socialrec.net import client
from socialrec.net.cookies import MAX_BYTES_A_REPLY, MAX_COOKIES_A_REPLY, Cookies
from socialrec.net.origins import split
from tests.net.world import redirect, reply

SITE = "http://site.example"


def setting(location, *cookies):
    lines = ["HTTP/1.1 302 X", "content-length: 0", f"location: {location}"]
    return "\r\n".join([*lines, *(f"Set-Cookie: {cookie}" for cookie in cookies), "", ""]).encode()


def sent(world):
    return [seen.headers.get("cookie") for seen in world.seen]


def returned(lines, source=SITE, destination=SITE):
    cookies = Cookies()
    cookies.keep(*split(source), httpx.Headers([(b"set-cookie", line) for line in lines]))
    return cookies.header(*split(destination))


async def test_a_site_that_loops_until_its_cookie_returns_is_read_and_then_forgotten(http, world):
    async def gate(stream):
        await stream.send_all(reply(b"page") if sent(world)[-1] else setting("/", "met=yes"))

    world.routes["/"] = gate
    for _ in range(2):
        assert (await http.get(SITE, follow=True)).body == b"page"
    assert sent(world) == [None, "met=yes"] * 2


async def test_a_cookie_skips_another_site_and_is_there_on_the_way_back(http, world):
    world.routes = {"/": setting("http://login.example/in", "a=1"), "/in": setting(f"{SITE}/back", "b=2")}
    await http.get(SITE, follow=True)
    assert sent(world) == [None, None, "a=1"]


async def test_a_later_redirect_replaces_or_deletes_a_cookie(http, world):
    world.routes = {"/": setting("/b", "a=1", "b=1"), "/b": setting("/c", "a=2", "b=; Max-Age=0")}
    await http.get(SITE, follow=True)
    assert sent(world) == [None, "a=1; b=1", "a=2"]


async def test_the_callers_own_cookie_is_still_sent(http, world):
    world.routes["/"] = setting("/b", "a=1")
    await http.get(SITE, secrets={"cookie": "mine=1"}, follow=True)
    assert sent(world) == ["mine=1", "mine=1; a=1"]


async def test_behind_a_gateway_the_rules_are_those_of_the_url(world):
    world.routes = {"/": setting("/b", "a=1; Secure"), "/b": redirect("https://other.example/c")}
    async with world.open(f"http://127.0.0.1:{world.port}") as http:
        await http.get("https://site.example/", follow=True)
    assert sent(world) == [None, "a=1", None]


async def test_no_jar_is_made_unless_a_followed_redirect_sets_a_cookie(http, world, monkeypatch):
    monkeypatch.setattr(client, "Cookies", None)
    world.routes = {"/": redirect("/b"), "/b": reply(set_cookie="a=1")}
    assert (await http.get(SITE, follow=True)).status == 200


@pytest.mark.parametrize(
    ("attributes", "source", "destination", "is_sent"),
    [
        ("", SITE, "http://www.site.example", False),
        ("", SITE, "https://site.example:8443", True),
        ("Domain=site.example", "http://a.b.site.example", SITE, True),
        ("Domain=.site.example", SITE, "http://www.site.example", True),
        ("Domain=site.example", SITE, "http://website.example", False),
        ("Domain=other.example", SITE, "http://other.example", False),
        ("Domain=example", SITE, "http://other.example", False),
        ("Domain=co.uk", "http://a.co.uk", "http://b.co.uk", False),
        ("Path=/a", SITE, f"{SITE}/a/b", True),
        ("Path=/a", SITE, f"{SITE}/ab", False),
        ("", f"{SITE}/a/b", f"{SITE}/c", False),
        ("Secure", "https://site.example", SITE, False),
        ("Secure; HttpOnly; SameSite=Lax", "https://site.example", "https://site.example", True),
        ("Expires=Thu, 01 Jan 1970 00:00:00 GMT", SITE, SITE, False),
        ("Max-Age=999999999999", SITE, SITE, True),
    ],
)
def test_domain_path_secure_and_expiry_decide(attributes, source, destination, is_sent):
    assert returned([f"a=1; {attributes}".encode()], source, destination) == (b"a=1" if is_sent else b"")


def test_a_value_returns_byte_for_byte():
    assert returned([b'a={"b": "\xff\xc3\xa9"}', b'c="d"']) == b'a={"b": "\xff\xc3\xa9"}; c="d"'


def test_cookies_are_bounded_in_number_and_size():
    assert returned([b"a=" + b"x" * 5000, b"b=1"]) == b"b=1"
    assert returned([b"c%d=1" % number for number in range(500)]).count(b"=") == MAX_COOKIES_A_REPLY
    assert 0 < len(returned([b"c%d=" % number + b"x" * 3000 for number in range(20)])) <= MAX_BYTES_A_REPLY


PIECES = [b"a=1", b";", b"Max-Age=", b"Expires=", b"Domain=", b"Port=", b"Version=", b"9" * 400, b"1 Jan ", b"\r\n"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4)).map(b"".join))
@example(b"a=1; Max-Age=" + b"9" * 400)
@example(b"a=1; Max-Age=" + b"9_" * 400 + b"9")
@example(b"a=1; Expires=Thu, 01 Jax 2040 00:00:00 GMT")
def test_any_cookie_is_dropped_or_safe_to_send_and_prints_nothing(line):
    with warnings.catch_warnings(action="error"):
        assert not set(returned([line])) & set(b"\r\n\0")
