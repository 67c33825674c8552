"""Real TLS with no gateway, against a local certificate authority."""

import json
import random
import ssl
from datetime import UTC, datetime

import httpx
import pytest
import trio
import trio.testing
import trustme

from socialrec.net import BadCertificate, BrokenReply, Unreachable
from tests.net.world import PUBLIC, redirect, reply, then_close

SITE = "https://site.example"
AUTHORITY = trustme.CA()


def presenting(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


@pytest.fixture
async def https(world):
    world.server_tls = presenting(AUTHORITY.issue_cert("site.example"))
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    AUTHORITY.configure_trust(trusting)
    async with world.open(tls=trusting) as http:
        yield http


async def test_large_bodies_cross_one_verified_connection_both_ways(https, world):
    names = []
    world.server_tls.sni_callback = lambda connection, name, context: names.append(name)
    body = random.Random(1).randbytes(3_000_000)
    world.routes["/"] = reply(body)
    for _ in range(2):
        assert (await https.request("POST", SITE, json=body.hex())).body == body
    assert [json.loads(seen.body) for seen in world.seen] == [body.hex()] * 2
    assert (world.dialled, names) == ([(PUBLIC, 443)], ["site.example"])


@pytest.mark.parametrize(
    "certificate",
    [
        AUTHORITY.issue_cert("other.example"),
        AUTHORITY.issue_cert(PUBLIC),
        AUTHORITY.issue_cert("site.example", not_after=datetime(2001, 1, 1, tzinfo=UTC)),
        trustme.CA().issue_cert("site.example"),
    ],
    ids=["another name", "only the address", "expired", "unknown authority"],
)
async def test_nothing_is_sent_to_a_bad_certificate(https, world, certificate):
    world.server_tls = presenting(certificate)
    with pytest.raises(BadCertificate) as caught:
        await https.get(SITE, secrets={"key": "k"})
    assert (caught.value.sent, world.seen) == (False, [])


async def test_a_server_that_speaks_no_tls_is_unreachable(https, world):
    world.server_tls = None
    with pytest.raises(Unreachable, match="tls_failed") as caught:
        await https.get(SITE)
    assert not caught.value.sent


async def test_the_default_context_verifies_and_is_made_once_when_first_needed(world, monkeypatch):
    made = []
    create = httpx.create_ssl_context
    monkeypatch.setattr(httpx, "create_ssl_context", lambda: made.append(1) or create())
    world.server_tls = presenting(AUTHORITY.issue_cert("site.example"))

    async def expect_refusal():
        with pytest.raises(BadCertificate):
            await http.get(SITE)

    async with world.open() as http, trio.open_nursery() as nursery:
        await http.get("http://site.example")
        assert made == []
        for _ in range(3):
            nursery.start_soon(expect_refusal)
    assert made == [1]


async def test_secrets_do_not_follow_a_redirect_down_to_http(https, world):
    world.routes["/"] = redirect("http://site.example/next")
    await https.get(SITE, secrets={"key": "k"}, follow=True)
    assert [seen.headers.get("key") for seen in world.seen] == ["k", None]


async def test_a_closed_tls_connection_is_noticed_before_reuse(https, world):
    await https.get(SITE)
    await trio.testing.wait_all_tasks_blocked()
    await world.streams[0].aclose()
    await trio.sleep(0.05)
    assert (await https.get(SITE, secrets={"key": "k"})).body == b"ok"
    assert len(world.seen) == 2


async def test_a_body_can_end_with_the_connection_but_not_before_its_length(https, world):
    world.routes = {"/": then_close(b"HTTP/1.0 200 OK\r\n\r\nbody"), "/cut": then_close(reply(b"body")[:-1])}
    assert (await https.get(SITE)).body == b"body"
    with pytest.raises(BrokenReply):
        await https.get(f"{SITE}/cut")


async def test_garbage_in_place_of_a_tls_record_is_a_broken_reply(https, world):
    world.routes["/"] = lambda stream: stream.transport_stream.send_all(reply(b"not encrypted"))
    with pytest.raises(BrokenReply):
        await https.get(SITE)
