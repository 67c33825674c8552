"""What leaves, and what a failure tells."""

import json
import logging
import traceback
from importlib.metadata import version

import pytest
import trio

from socialrec.errors import SettingsError
from socialrec.net import NetError, Refused, TimedOut
from tests.net.world import never, no_such_name, redirect, reply, then_close

SITE = "http://site.example"


async def test_a_get_gives_status_headers_and_body(http, world):
    world.routes["/a"] = reply(b"gone", 404, X_Left="7")
    response = await http.get(f"{SITE}/a")
    assert (response.status, response.body, response.url) == (404, b"gone", f"{SITE}/a")
    assert (response.headers.get("x-left"), response.truncated, response.location) == ("7", False, None)


async def test_the_url_is_sent_as_a_browser_would_but_with_no_credentials(http, world):
    await http.get("http://me:pw@BÜCHER.example:8080/a b/../é?q=a b&r=%2F#part")
    [seen] = world.seen
    assert seen.target == "/%C3%A9?q=a%20b&r=%2F"
    assert seen.headers == {
        "host": "xn--bcher-kva.example:8080",
        "user-agent": f"socialrec/{version('socialrec')}",
        "accept": "*/*",
        "accept-encoding": "gzip, deflate, br, zstd",
    }


async def test_a_callers_header_replaces_the_default_in_any_case(http, world):
    await http.get(SITE, headers={"user-AGENT": "curl/8"})
    assert world.seen[0].headers["user-agent"] == "curl/8"


async def test_a_large_json_body_arrives_whole(http, world):
    document = {"text": "é\ud83d" * 500_000}
    await http.request("POST", SITE, json=document)
    assert json.loads(world.seen[0].body) == document
    assert world.seen[0].headers["content-type"] == "application/json"


async def test_a_post_with_no_body_states_its_length(http, world):
    await http.request("POST", SITE)
    assert world.seen[0].headers["content-length"] == "0"


@pytest.mark.parametrize("kind", ["headers", "secrets"])
async def test_headers_cannot_be_injected(http, world, kind):
    for header in [{"a": "b\r\nc: d"}, {"a": "b\n"}, {"a": "b\0"}, {"a": "é"}, {"a: b\r\nc": "d"}, {"": "b"}]:
        with pytest.raises(Refused, match="bad_header") as caught:
            await http.get(SITE, **{kind: header})
        assert not caught.value.sent
    assert world.dialled == []


async def test_a_url_cannot_inject_headers(http, world):
    await http.get(f"{SITE}/a HTTP/1.1\r\nevil: 1\r\n\r\n?\0")
    assert "evil" not in world.seen[0].headers


async def test_the_agent_can_be_set_and_a_callers_header_still_wins(world):
    async with world.open(user_agent="mine (me@site.example)") as http:
        await http.get(SITE)
        await http.get(SITE, headers={"User-Agent": "curl/8"})
    assert [seen.headers["user-agent"] for seen in world.seen] == ["mine (me@site.example)", "curl/8"]


@pytest.mark.parametrize("agent", ["", " ", "a\r\nb: c", "é"])
async def test_an_agent_that_cannot_be_sent_is_a_settings_error(world, agent):
    with pytest.raises(SettingsError, match="user_agent"):
        async with world.open(user_agent=agent):
            pass


async def test_a_timeout_tells_whether_the_request_left(world):
    async def stalled_dial(address, port):
        await trio.sleep_forever()

    async with world.open(seconds=0.01, dialler=stalled_dial) as http:
        with pytest.raises(TimedOut) as caught:
            await http.get(SITE)
    assert not caught.value.sent

    world.routes["/"] = never
    async with world.open() as http:
        with pytest.raises(TimedOut) as caught:
            await http.get(SITE, seconds=0.5)
    assert caught.value.sent


async def test_nothing_leaves_once_the_deadline_has_passed(http, world):
    await http.get(SITE)
    with pytest.raises(TimedOut) as caught:
        await http.get(f"{SITE}/late", seconds=-1)
    await http.get(SITE)
    assert not caught.value.sent
    assert [seen.target for seen in world.seen] == ["/", "/"]


async def test_no_error_log_or_repr_holds_the_url_or_a_key(http, world, caplog):
    caplog.set_level(logging.DEBUG)
    secret = "hush" + "hush"
    world.names[f"{secret}.example"] = no_such_name()
    world.routes |= {
        "/junk": then_close(secret.encode()),
        "/loop": redirect(f"/loop?{secret}"),
        "/away": redirect(f"ftp://site.example/{secret}"),
    }
    urls = [f"{SITE}{path}" for path in world.routes] + [f"http://{secret}.example", "http://[", "x:"]
    for url in urls:
        with pytest.raises(NetError) as caught:
            await http.get(f"{url}?{secret}", secrets={"key": secret}, follow=True)
        assert (caught.value.__cause__, caught.value.__context__) == (None, None)
        assert secret not in "".join(traceback.format_exception(caught.value)) + repr(vars(caught.value))
    assert secret not in repr(await http.get(f"{SITE}/{secret}"))
    assert not [record for record in caplog.records if not record.name.startswith(("httpcore", "pymongo"))]


async def test_a_gateway_gets_every_request_in_plain_http_and_no_name_is_resolved(world):
    world.routes["/a"] = redirect("https://other.example:8443/b?c")
    async with world.open(f"http://localhost:{world.port}") as http:
        response = await http.get("https://api.example/a", secrets={"key": "k"}, follow=True)
    assert response.url == "https://other.example:8443/b?c"
    assert [(seen.headers["host"], seen.target, seen.headers.get("key")) for seen in world.seen] == [
        ("api.example", "/a", "k"),
        ("other.example:8443", "/b?c", None),
    ]
    assert (world.resolved, set(world.dialled)) == ([], {("127.0.0.1", world.port)})


async def test_a_gateway_does_not_lift_the_guard(world):
    gateway = f"http://127.0.0.1:{world.port}"
    async with world.open(gateway) as http:
        for url in [gateway, f"http://localhost:{world.port}", "http://10.0.0.1/", "ftp://site.example/"]:
            with pytest.raises(Refused):
                await http.get(url)
    assert world.dialled == []


async def test_a_gateway_must_be_plain_http_on_loopback(world):
    for good in ["http://127.0.0.1:1/", "http://127.9.9.9:1", "http://[::1]:1"]:
        async with world.open(good):
            pass
    for bad in [
        "",
        "127.0.0.1:8080",
        "https://127.0.0.1:8080",
        "http://127.0.0.1:8080/path",
        "http://127.0.0.1:8080?q",
        "http://127.0.0.1:99999",
        "http://me:hunter2@127.0.0.1:8080",
        "http://0.0.0.0:8080",
        "http://192.168.0.2:8080",
        "http://127.0.0.1.site.example:8080",
    ]:
        with pytest.raises(SettingsError, match="gateway") as caught:
            async with world.open(bad):
                pass
        assert "hunter2" not in str(caught.value)
