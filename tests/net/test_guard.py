"""Only public addresses are dialled. The resolver and the dialler are injected, so no packet leaves."""

import socket
from contextlib import suppress

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from socialrec.net import ForbiddenAnswer, NoSuchHost, Refused, Unreachable, network
from socialrec.net.origins import MAX_URL_LENGTH, split
from tests.net.world import PUBLIC, no_such_name, redirect

PRIVATE_ADDRESSES = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.3 169.254.7.7 172.16.0.1 172.31.255.255
    192.0.0.100 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:a00:1 ::ffff:0:a00:1 64:ff9b::10.0.0.1 64:ff9b::7f00:1
    64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1:: 2002:a00:1::1 fc00::1 fd12::1 fe80::1
    fec0::1 ff02::1
""".split()  # noqa: SIM905
ODD_SPELLINGS = """
    2130706433 0x7f000001 017700000001 0x7f.1 0177.0.0.1 127.1 127.0.0.1. 0 %31%32%37.0.0.1 １２７。０。０。１
    [0:0:0:0:0:0:0:1] [::FFFF:7F00:1] localhost LOCALHOST. a.localhost ⓛocalhost site.example@10.0.0.1
    site.example:80@10.0.0.1 10.0.0.1#@site.example 10.0.0.1\\@site.example
""".split()  # noqa: SIM905


async def refusal(http, url, **options):
    with pytest.raises(Refused) as caught:
        await http.get(url, **options)
    return caught.value.reason, caught.value.sent


async def test_a_private_address_is_refused_however_it_is_spelled(http, world):
    literals = [f"[{address}]" if ":" in address else address for address in PRIVATE_ADDRESSES]
    for host in literals + ODD_SPELLINGS:
        assert await refusal(http, f"http://{host}/") == ("private_address", False), host
    assert (world.resolved, world.dialled) == ([], [])


async def test_a_name_of_a_private_or_null_address_is_refused_as_the_resolvers_answer(http, world):
    null = ["0.0.0.0", "::", "::ffff:0.0.0.0"]
    for address in [*PRIVATE_ADDRESSES, *null, "fe80::1%eth0"]:
        world.names["site.example"] = [address]
        with pytest.raises(ForbiddenAnswer) as caught:
            await http.get("http://site.example/")
        reason = "null_address" if address in null else "private_address"
        assert (caught.value.reason, caught.value.sent) == (reason, False), address
    assert world.dialled == []


async def test_what_the_url_itself_names_is_not_put_down_to_the_resolver(http):
    for url in ["http://0.0.0.0/", "http://10.0.0.1/", "http://localhost/", "ftp://site.example/"]:
        with pytest.raises(Refused) as caught:
            await http.get(url)
        assert caught.type is Refused


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:220:1::1", f"64:ff9b::{PUBLIC}"])
async def test_only_the_public_address_of_a_name_is_dialled(http, world, address):
    world.names["site.example"] = ["10.0.0.1", address, "::1"]
    await http.get("http://site.example:8080/")
    assert world.dialled == [(address, 8080)]


async def test_a_public_address_needs_no_resolver(http, world):
    await http.get(f"http://{PUBLIC}/")
    await http.get("http://[2606:2800:220:1::1]/")
    assert (world.resolved, world.dialled) == ([], [(PUBLIC, 80), ("2606:2800:220:1::1", 80)])


async def test_a_name_that_changes_its_answer_is_dialled_only_where_it_was_checked(world):
    answers = iter([[PUBLIC], ["127.0.0.1"]])

    async def resolver(host):
        return next(answers)

    world.routes["/"] = redirect("http://site.example:81/")
    async with world.open(resolver=resolver) as http:
        assert await refusal(http, "http://site.example/", follow=True) == ("private_address", True)
    assert world.dialled == [(PUBLIC, 80)]


@pytest.mark.parametrize(
    ("location", "reason"),
    [
        ("http://10.0.0.1/", "private_address"),
        ("//0x7f.1/", "private_address"),
        ("http://inside.example/", "private_address"),
        ("file:///nowhere", "bad_scheme"),
        ("javascript:alert('http://site.example/')", "bad_scheme"),
        ("tg://resolve?domain=a", "bad_scheme"),
    ],
)
async def test_every_hop_is_guarded(http, world, location, reason):
    world.names["inside.example"] = ["192.168.0.1"]
    world.routes["/"] = redirect(location)
    assert await refusal(http, "http://site.example/", follow=True) == (reason, True)
    assert world.dialled == [(PUBLIC, 80)]


async def test_what_is_no_web_url_is_refused_with_its_reason(http, world):
    for url, reason in {
        "ws://site.example/": "bad_scheme",
        "blob:http://site.example/a": "bad_scheme",
        "site.example": "bad_url",
        "http://": "bad_url",
        "http://a..example/": "bad_url",
        f"http://{'a' * 64}.example/": "bad_url",
        f"http://{'a.' * 130}example/": "bad_url",
        "http://site.example:70000/": "bad_url",
        "http://site.example/\ud800": "bad_url",
        "http://site.example/" + "a" * MAX_URL_LENGTH: "url_too_long",
    }.items():
        assert await refusal(http, url) == (reason, False)
    assert world.resolved == []


@given(st.text(st.sampled_from('ax0n9-._:/\\@[]%#? \r\n{"é。\0') | st.characters()))
def test_any_text_is_either_refused_or_safe_to_write_into_a_request(text):
    with suppress(Refused):
        origin, target = split(f"https://{text}")
        assert all(0x20 < byte < 0x7F for byte in origin.host_header + target)


@pytest.mark.parametrize(
    ("error", "kind", "reason"),
    [
        (no_such_name(), NoSuchHost, "no_such_host"),
        (socket.gaierror(socket.EAI_AGAIN, "Temporary failure"), Unreachable, "resolver_failed"),
        (socket.gaierror(socket.EAI_FAIL, "Failure"), Unreachable, "resolver_failed"),
    ],
)
async def test_only_a_name_that_does_not_exist_is_no_such_host(http, world, error, kind, reason):
    world.names["site.example"] = error
    with pytest.raises(kind, match=reason) as caught:
        await http.get("http://site.example/")
    assert not caught.value.sent


async def test_the_next_address_is_tried_when_one_fails_or_hangs(world, monkeypatch):
    monkeypatch.setattr(network, "_SECONDS_BEFORE_NEXT_ADDRESS", 0.01)
    world.names["site.example"] = ["2606:2800:220:1::1", "93.184.216.1", "93.184.216.2"]
    tried = []

    async def dialler(address, port):
        tried.append(address)
        if len(tried) == 1:
            raise ConnectionRefusedError
        if len(tried) == 2:
            await trio.sleep_forever()
        return await world.dial(address, port)

    async with world.open(dialler=dialler) as http:
        assert (await http.get("http://site.example/")).body == b"ok"
    assert tried == ["93.184.216.1", "93.184.216.2", "2606:2800:220:1::1"]
