"""The proxy variables, and tunnels through a proxy of each kind."""

import json
import random
import ssl
import traceback

import pytest
import trio
import trio.testing
import trustme

from socialrec.errors import SettingsError
from socialrec.net import BadCertificate, BrokenReply, ProxyFailed, Refused, TimedOut, Unreachable, open_http
from socialrec.net.proxies import Proxies, Proxy
from socialrec.net.transport import Transport
from tests.net.proxy import ADDRESS, PORT, FakeProxy
from tests.net.test_tls import AUTHORITY, presenting
from tests.net.world import PUBLIC, never, no_such_name, redirect, reply, then_close

SITE = "https://site.example"
SECRET = "hush" + "hush"
V6 = "2606:2800:220:1::1"


@pytest.fixture
def transport():
    return Transport


@pytest.fixture(params=["http", "https", "socks5"])
async def proxy(request, world, nursery):
    world.server_tls = presenting(AUTHORITY.issue_cert("site.example"))
    proxy = FakeProxy(world, request.param, presenting(AUTHORITY.issue_cert("proxy.example")))
    await proxy.start(nursery)
    return proxy


def only(*schemes):
    return pytest.mark.parametrize("proxy", schemes, indirect=True)


def through(proxy, user="", **options):
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    AUTHORITY.configure_trust(trusting)
    environ = {"ALL_PROXY": proxy.url.replace("://", f"://{user}")}
    return proxy.world.open(**{"environ": environ, "dialler": proxy.dial, "tls": trusting} | options)


async def failure(proxy, user="", **options):
    async with through(proxy, user, **options) as http:
        with pytest.raises(Exception) as caught:
            await http.get(SITE)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    assert not caught.value.sent
    return caught.type, caught.value.reason


@pytest.mark.parametrize(("url", "port"), [(SITE, 443), ("http://site.example", 80)])
async def test_large_bodies_cross_one_tunnel_to_the_checked_address(proxy, world, url, port):
    body = random.Random(1).randbytes(3_000_000)
    world.routes["/"] = reply(body)
    world.names["site.example"] = ["10.0.0.1", PUBLIC]
    async with through(proxy) as http:
        for _ in range(2):
            assert (await http.request("POST", url, json=body.hex())).body == body
    assert [(seen.headers["host"], json.loads(seen.body)) for seen in world.seen] == [("site.example", body.hex())] * 2
    assert (proxy.dialled, proxy.asked) == ([(ADDRESS, PORT)], [(PUBLIC, port)])


async def test_a_tunnelled_body_can_end_with_the_connection_but_not_before_its_length(proxy, world):
    async def goodbye_and_stay(stream):
        await stream.send_all(b"HTTP/1.0 200 OK\r\n\r\nbody")
        await stream.unwrap()

    world.routes = {
        "/": then_close(b"HTTP/1.0 200 OK\r\n\r\nbody"),
        "/polite": goodbye_and_stay,
        "/cut": then_close(reply(b"body")[:-1]),
    }
    async with through(proxy) as http:
        assert [(await http.get(SITE + path)).body for path in ("/", "/polite")] == [b"body"] * 2
        with pytest.raises(BrokenReply):
            await http.get(f"{SITE}/cut")


async def test_a_closed_tunnel_is_noticed_before_reuse(proxy, world):
    async with through(proxy) as http:
        await http.get(SITE)
        await trio.testing.wait_all_tasks_blocked()
        await world.streams[0].aclose()
        await trio.testing.wait_all_tasks_blocked(0.05)
        assert (await http.get(SITE, secrets={"key": "k"})).body == b"ok"


async def test_the_proxy_is_never_asked_for_a_forbidden_address(proxy, world):
    world.names["inside.example"] = ["192.168.0.1"]
    world.routes["/"] = redirect("http://inside.example/")
    async with through(proxy) as http:
        for url in ["http://10.0.0.1/", "http://localhost/", f"http://proxy.example:{PORT}/", SITE]:
            with pytest.raises(Refused):
                await http.get(url, follow=True)
    assert proxy.asked == [(PUBLIC, 443)]


async def test_the_site_must_still_prove_its_name(proxy, world):
    world.server_tls = presenting(AUTHORITY.issue_cert("proxy.example"))
    assert await failure(proxy) == (BadCertificate, "bad_certificate")


async def test_credentials_go_to_the_proxy_alone(proxy, world):
    proxy.credentials = f"me:{SECRET}@/".encode()
    async with through(proxy, f"me:{SECRET}%40%2F@") as http:
        await http.get("http://site.example")
    assert "proxy-authorization" not in world.seen[0].headers
    for user in ["", f"me:{SECRET}@"]:
        assert await failure(proxy, user) == (ProxyFailed, "proxy_auth")


async def test_a_proxy_that_is_down_is_our_own_failure_and_is_not_gone_around(proxy, world):
    dialled = []

    async def refuse(address, port):
        dialled.append(address)
        raise ConnectionRefusedError

    assert await failure(proxy, f"me:{SECRET}@", dialler=refuse) == (ProxyFailed, "proxy_unreachable")
    world.names["proxy.example"] = no_such_name()
    assert await failure(proxy, dialler=refuse) == (ProxyFailed, "proxy_unreachable")
    assert dialled == [ADDRESS]


async def test_a_timeout_is_the_proxys_until_it_has_been_asked_for_the_host(proxy, mock_clock):
    async def stall(*_):
        mock_clock.jump(60)
        await never(None)

    assert await failure(proxy, dialler=stall) == (ProxyFailed, "proxy_timeout")
    proxy.answer = stall
    assert await failure(proxy) == (TimedOut, "timeout")


@only("https")
async def test_the_proxy_must_prove_its_name(proxy):
    proxy.tls = presenting(trustme.CA().issue_cert("proxy.example"))
    assert await failure(proxy, f"me:{SECRET}@") == (ProxyFailed, "proxy_bad_certificate")


@pytest.mark.parametrize(
    ("proxy", "answer", "kind", "reason"),
    [
        ("http", reply(b"Denied", 403), ProxyFailed, "proxy_refused"),
        ("http", redirect("http://portal.example/"), ProxyFailed, "proxy_refused"),
        ("http", b"SSH-2.0\r\n", ProxyFailed, "proxy_bad_reply"),
        ("http", b"", ProxyFailed, "proxy_bad_reply"),
        ("http", reply(b"No route", 502), Unreachable, "proxy_cannot_connect"),
        ("socks5", b"\5\2\0\1" + bytes(6), ProxyFailed, "proxy_refused"),
        ("socks5", b"\5\0\0\1", ProxyFailed, "proxy_bad_reply"),
        ("socks5", b"\5\0\0\x09" + bytes(6), ProxyFailed, "proxy_bad_reply"),
        ("socks5", reply(bytes(100), 400), ProxyFailed, "proxy_bad_reply"),
        ("socks5", b"\5\5\0\1" + bytes(6), Unreachable, "proxy_cannot_connect"),
        ("socks5", b"", Unreachable, "proxy_cannot_connect"),
    ],
    indirect=["proxy"],
)
async def test_a_proxys_answer_is_never_the_sites_reply(proxy, answer, kind, reason):
    proxy.answer = answer
    assert await failure(proxy) == (kind, reason)


async def test_the_next_address_is_tried_when_the_proxy_cannot_reach_one(proxy, world):
    async def fail_once(stream):
        proxy.answer = None
        await stream.send_all(b"\5\4\0\1" + bytes(6) if proxy.scheme == "socks5" else reply(status=503))

    proxy.answer = fail_once
    world.names["site.example"] = [V6, PUBLIC]
    async with through(proxy) as http:
        assert (await http.get(SITE)).body == b"ok"
    assert proxy.asked == [(PUBLIC, 443), (V6, 443)]


@only("http")
async def test_the_process_environment_is_read_and_each_hop_chooses_anew(proxy, world, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("NO_PROXY", "direct.example")
    world.routes["/"] = redirect("http://site.example/next")
    async with open_http(None, resolver=world.resolve, dialler=proxy.dial) as http:
        await http.get("http://direct.example", follow=True)
    assert proxy.dialled == [(PUBLIC, 80), (ADDRESS, PORT)]


async def test_a_gateway_wins(world):
    environ = {"HTTP_PROXY": "http://proxy.example", "HTTPS_PROXY": "not a proxy"}
    async with world.open(f"http://127.0.0.1:{world.port}", environ=environ) as http:
        await http.get(SITE)
    assert (world.resolved, world.dialled) == ([], [("127.0.0.1", world.port)])


@pytest.mark.parametrize(
    ("environ", "hosts"),
    [
        ({}, [None, None]),
        ({"HTTPS_PROXY": "a"}, [None, "a"]),
        ({"HTTP_PROXY": "a", "all_proxy": "b"}, ["a", "b"]),
        ({"HTTPS_PROXY": "a", "https_proxy": "b"}, [None, "b"]),
        ({"HTTPS_PROXY": "a", "https_proxy": " "}, [None, "a"]),
        ({"ALL_PROXY": "socks4://a", "no_proxy": "x,*"}, [None, None]),
    ],
)
def test_each_scheme_has_its_variable(environ, hosts):
    chosen = [Proxies(environ).choose(scheme, "site.example", 1) for scheme in ("http", "https")]
    assert [proxy and proxy.host for proxy in chosen] == hosts


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("localhost:8080", Proxy("http", "localhost", 8080, None)),
        ("HTTPS://Proxy.Example/", Proxy("https", "proxy.example", 443, None)),
        ("socks5://me:p@ss@[::1]", Proxy("socks5", "::1", 1080, (b"me", b"p@ss"))),
        ("key@10.0.0.1:1", Proxy("http", "10.0.0.1", 1, (b"key", b""))),
    ],
)
def test_the_usual_spellings_are_read(value, expected):
    assert Proxies({"ALL_PROXY": value}).choose("http", "site.example", 80) == expected


@pytest.mark.parametrize(
    ("entries", "host", "is_direct"),
    [
        ("a, Site.Example", "www.site.example", True),
        (".site.example", "site.example.", True),
        ("*.site.example", "www.site.example", True),
        ("site.example", "website.example", False),
        ("site.example:443", "site.example", True),
        ("site.example:80", "site.example", False),
        ("bücher.example", "xn--bcher-kva.example", True),
        ("93.184.0.0/16", PUBLIC, True),
        ("93.185.0.0/16,::1", PUBLIC, False),
        (f"[{V6}]:443", V6, True),
        (V6, V6, True),
        (".,,<local>", "site.example.", False),
    ],
)
def test_no_proxy_names_the_hosts_that_are_reached_directly(entries, host, is_direct):
    assert (Proxies({"ALL_PROXY": "a", "NO_PROXY": entries}).choose("https", host, 443) is None) == is_direct


@pytest.mark.parametrize(
    "value",
    [
        f"socks4://me:{SECRET}@a:1",
        f"socks5h://me:{SECRET}@a:1",
        f"http://me:{SECRET}",
        f"http://me:{SECRET}/x@a:1",
        f"http://me:1#{SECRET}@a:1",
        f"http://me:{SECRET}@",
        f"http://me:{SECRET}@[",
        f"socks5://me:{SECRET * 40}@a",
        "http://a:99999",
        "http://a:0",
        "http://a/proxy.pac",
        "not a proxy",
    ],
)
async def test_a_value_that_cannot_be_used_is_an_error_that_names_only_the_variable(world, value):
    with pytest.raises(SettingsError, match=r"^https_proxy ") as caught:
        async with world.open(environ={"https_proxy": value}):
            pass
    assert SECRET not in str(caught.value)
    assert caught.value.__context__ is None
