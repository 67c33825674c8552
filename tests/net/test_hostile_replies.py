"""Whatever a server sends costs one request, within the deadline and the size cap."""

import gzip
import random
import tracemalloc
import zlib
from compression import zstd
from contextlib import suppress
from functools import cache, partial
from unittest.mock import AsyncMock

import brotli
import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from socialrec.net import BrokenReply, NetError, TimedOut, TooLarge, client
from socialrec.net.body import read_body
from socialrec.net.reply_parser import ReplyParser
from tests.net.world import endlessly, ours_only, reply, then_close

SITE = "http://site.example"
OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"transfer-encoding: chunked\r\n\r\n"
GZIP = OK + b"content-encoding: gzip\r\n\r\n"
COMPRESSORS = {
    "gzip": gzip.compress,
    "X-Gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": partial(zlib.compress, wbits=-15),
    "DEFLATE": gzip.compress,
    "br": partial(brotli.compress, quality=4, lgwin=24),
    "zstd": zstd.compress,
}


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def zstd_with_window(bits):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: bits})
    return compressor.compress(b"body") + compressor.flush()


@cache
def bomb(compress):
    return compress(bytes(60_000_000))


@pytest.mark.parametrize("encoding", COMPRESSORS)
async def test_a_compressed_body_is_inflated(http, world, encoding):
    body = random.Random(1).randbytes(300_000)
    world.routes["/"] = reply(COMPRESSORS[encoding](body), content_encoding=encoding)
    assert (await http.get(SITE)).body == body


@pytest.mark.parametrize("encoding", COMPRESSORS)
async def test_a_compression_bomb_is_never_inflated_past_the_cap(http, world, encoding):
    world.routes["/"] = reply(bomb(COMPRESSORS[encoding]), content_encoding=encoding)
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="body_too_large"):
            await http.get(SITE, max_bytes=100_000)
        response = await http.get(SITE, max_bytes=100_000, truncate=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (response.body, response.truncated) == (bytes(100_000), True)
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (reply(b"plain", content_encoding="gzip"), "bad_compression"),
        (reply(gzip.compress(b"body")[:-9], content_encoding="gzip"), "cut_short"),
        (reply(gzip.compress(gzip.compress(b"body")), content_encoding="gzip, gzip"), "unknown_encoding"),
        (reply(b"body", content_encoding="compress"), "unknown_encoding"),
        (reply(b"<html>plain</html>", content_encoding="br"), "bad_compression"),
        (reply(b"<html>plain</html>", content_encoding="zstd"), "bad_compression"),
        (reply(zstd_with_window(24), content_encoding="zstd"), "bad_compression"),
        (reply(zstd.compress(b"") * 2000, content_encoding="zstd"), "bad_compression"),
    ],
    ids=[
        "not gzip",
        "cut gzip",
        "gzip in gzip",
        "not asked for",
        "not br",
        "not zstd",
        "wide window",
        "endless frames",
    ],
)
async def test_what_cannot_be_inflated_is_a_broken_reply(http, world, answer, reason):
    world.routes["/"] = answer
    with pytest.raises(BrokenReply, match=reason):
        await http.get(SITE)


@pytest.mark.parametrize("encoding", COMPRESSORS)
@pytest.mark.parametrize("size", [1, 7, 5000])
async def test_compressed_bytes_can_arrive_in_any_pieces_but_must_all_arrive(encoding, size):
    async def pieces(data):
        for start in range(0, len(data), size):
            yield data[start : start + size]

    body = random.Random(1).randbytes(500) * 2000
    packed = COMPRESSORS[encoding](body)
    assert await read_body(pieces(packed), encoding, len(body), False) == (body, False)
    with pytest.raises(BrokenReply, match="cut_short"):
        await read_body(pieces(packed[:-2]), encoding, len(body), True)


@pytest.mark.parametrize("encoding", COMPRESSORS)
async def test_a_compressed_body_that_waits_for_room_is_not_inflated_yet(http, world, encoding):
    held = []

    async def when_large():
        held.append(tracemalloc.get_traced_memory()[0])

    body = b"To the moon. " * 150_000
    world.routes["/"] = reply(COMPRESSORS[encoding](body), content_encoding=encoding)
    tracemalloc.start()
    try:
        response = await http.get(SITE, max_bytes=len(body), when_large=when_large)
    finally:
        tracemalloc.stop()
    assert response.body == body
    assert held[0] < len(body) / 4 < held[-1]


@pytest.mark.parametrize(("slow_seconds", "waits"), [(60, 0), (0, 1)])
async def test_a_small_body_waits_for_room_only_if_it_is_slow_to_begin(http, world, monkeypatch, slow_seconds, waits):
    monkeypatch.setattr(client, "_SLOW_SECONDS", slow_seconds)
    world.routes["/"], when_large = reply(b"body"), AsyncMock()
    assert (await http.get(SITE, when_large=when_large)).body == b"body"
    assert when_large.await_count == waits


async def test_every_frame_of_zstd_is_read(http, world):
    world.routes["/"] = reply(zstd_with_window(23) + zstd.compress(b" and soul"), content_encoding="zstd")
    assert (await http.get(SITE)).body == b"body and soul"


async def test_an_encoding_that_is_no_compression_or_has_no_body_is_ignored(http, world):
    world.routes = {"/a": reply(b"body", content_encoding="UTF-8"), "/b": reply(content_encoding="gzip")}
    assert [(await http.get(SITE + path)).body for path in world.routes] == [b"body", b""]


async def test_what_follows_a_compressed_body_is_not_read(http, world):
    world.routes["/"] = endlessly(GZIP + gzip.compress(b"body"), bytes(10_000))
    assert (await http.get(SITE)).body == b"body"


@pytest.mark.parametrize(
    "answer",
    [endlessly(OK + b"\r\n", b"x" * 4096), endlessly(CHUNKED, b"1000\r\n" + b"x" * 4096 + b"\r\n")],
    ids=["until close", "chunked"],
)
async def test_an_endless_body_ends_at_the_cap(http, world, answer):
    world.routes["/"] = answer
    with pytest.raises(TooLarge):
        await http.get(SITE, max_bytes=200_000)
    response = await http.get(SITE, max_bytes=200_000, truncate=True)
    assert (response.body, response.truncated) == (b"x" * 200_000, True)
    assert (await http.get(f"{SITE}/next")).body == b"ok"


async def test_a_body_of_exactly_the_cap_is_whole(http):
    response = await http.get(SITE, max_bytes=2, truncate=True)
    assert (response.body, response.truncated) == (b"ok", False)


@pytest.mark.parametrize(
    "answer",
    [
        endlessly(OK + b"a: ", b"b", pause=0.01),
        endlessly(OK + b"\r\n", b"x", pause=0.01),
        endlessly(GZIP + gzip.compress(b"")[:10], b"\0\0\0\xff\xff" * 1000),
    ],
    ids=["dripping headers", "dripping body", "gzip of endless nothing"],
)
async def test_a_reply_that_never_ends_meets_the_deadline(http, world, answer):
    world.routes["/"] = answer
    with pytest.raises(TimedOut):
        await http.get(SITE, seconds=0.15)


@pytest.mark.parametrize(
    "answer",
    [
        endlessly(OK + b"a: ", b"b" * 4096),
        endlessly(OK, b"a: b\r\n" * 1000),
        endlessly(b"HTTP/1.1 200 ", b"K" * 4096),
        endlessly(CHUNKED + b"1;", b"e" * 4096),
        endlessly(CHUNKED + b"0\r\na: ", b"b" * 4096),
    ],
    ids=["one header", "many headers", "status line", "chunk extension", "trailer"],
)
async def test_huge_headers_are_refused(http, world, answer):
    world.routes["/"] = answer
    with pytest.raises(TooLarge, match="headers_too_large"):
        await http.get(SITE)


@ours_only
async def test_endless_interim_replies_are_refused(http, world):
    world.routes["/"] = endlessly(b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 100)
    with pytest.raises(TooLarge):
        await http.get(SITE)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"SSH-2.0-OpenSSH\r\n\r\n",
        OK + b"content-le",
        OK + b"content-length: 10\r\n\r\nshort",
        OK + b"content-length: -1\r\n\r\n",
        OK + b"content-length: 1\r\ncontent-length: 2\r\n\r\nab",
        OK + b"content-length: " + b"9" * 30 + b"\r\n\r\nab",
        CHUNKED,
        CHUNKED + b"2\r\nab\r\n5\r\ncd",
        CHUNKED + b"zz\r\nab\r\n0\r\n\r\n",
        b"HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\nframes",
    ],
)
async def test_a_cut_or_garbled_reply_is_broken_and_never_passes_for_a_whole_one(http, world, data):
    world.routes["/"] = then_close(data)
    with pytest.raises(BrokenReply) as caught:
        await http.get(SITE, truncate=True)
    assert caught.value.sent


@pytest.mark.parametrize(
    "data",
    [
        b"HTTP/1.0 200 OK\r\n\r\nbody",
        b"HTTP/1.1 200\r\ncontent-length: 4 \r\n\r\nbody",
        b"HTTP/1.1 200 OK\ncontent-length: 4\n\nbody",
        b"HTTP/1.1 103 Early Hints\r\ncontent-encoding: gzip\r\n\r\n" + reply(b"body"),
        OK + b"folded: a\r\n b\r\nempty:\r\nlatin: \xe9\r\n\r\nbody",
        OK + b"policy: " + b"p" * 60_000 + b"\r\n\r\nbody",
        OK + b"content-length: 4\r\nContent-Length: 4, 4\r\n\r\nbody",
        OK + b"content-length: 9\r\ntransfer-encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n",
        OK + b"connection: close\r\ncontent-length: 4\r\n\r\nbody and more",
        CHUNKED + b"2 \r\nbo\r\n2;a=b\r\ndy\r\n0\r\ncontent-encoding: gzip\r\n\r\n",
    ],
    ids=[
        "1.0",
        "no phrase",
        "bare newlines",
        "early hints",
        "odd headers",
        "long header",
        "length twice",
        "length and chunks",
        "surplus",
        "odd chunks",
    ],
)
async def test_sloppy_replies_that_browsers_read_are_read(http, world, data):
    world.routes["/"] = then_close(data)
    response = await http.get(SITE)
    assert (response.status, response.body) == (200, b"body")


@pytest.mark.parametrize(
    "rest",
    [b"transfer-encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n", b"content-length: 4\r\n" * 2 + b"\r\nbody"],
    ids=["chunked", "length twice"],
)
async def test_a_reply_can_arrive_a_byte_at_a_time(http, world, rest):
    async def trickle(stream):
        for byte in OK + b"name: value\r\n" + rest:
            await stream.send_all(bytes([byte]))
            await trio.sleep(0.001)

    world.routes["/"] = trickle
    response = await http.get(SITE)
    assert (response.headers["name"], response.body) == ("value", b"body")


@ours_only
@pytest.mark.parametrize("before", [b"", b"HTTP/1.1 103 Hints\r\nlink: a\r\n\r\n"], ids=["alone", "after hints"])
@pytest.mark.parametrize(
    "line",
    [b"Made By: me", b"Server : mine", b"no colon here", b": nameless", b"caf\xe9: 1", b"Transfer-Encoding: identity"],
)
async def test_an_odd_header_line_spoils_neither_the_reply_nor_its_other_headers(http, world, before, line):
    data = before + OK + b"a: 1\r\n" + line + b"\r\nb: 2\r\n 3\r\ncontent-length: 4\r\n\r\nbody"
    world.routes["/"] = data
    response = await http.get(SITE)
    assert (response.headers["a"], response.headers["b"], response.body) == ("1", "2 3", b"body")
    assert "link" not in response.headers
    await http.get(SITE)
    assert len(world.dialled) == 2

    parser = ReplyParser()
    for byte in data:
        parser.feed(bytes([byte]))
    assert (parser.is_complete, b"".join(parser.body)) == (True, b"body")


@ours_only
async def test_an_identity_body_can_end_with_the_connection(http, world):
    world.routes["/"] = then_close(OK + b"transfer-encoding: identity\r\n\r\nbody")
    assert (await http.get(SITE)).body == b"body"


@ours_only
async def test_a_body_with_no_last_chunk_is_given_only_as_a_truncated_one(http, world):
    world.routes["/"] = then_close(CHUNKED + chunk(b"body"))
    response = await http.get(SITE, truncate=True)
    assert (response.body, response.truncated) == (b"body", True)
    with pytest.raises(BrokenReply, match="cut_short"):
        await http.get(SITE)


@ours_only
async def test_a_whole_compressed_body_needs_no_last_chunk(http, world):
    head = OK + b"content-encoding: gzip\r\ntransfer-encoding: chunked\r\n\r\n"
    world.routes["/"] = then_close(head + chunk(gzip.compress(b"body")))
    response = await http.get(SITE)
    assert (response.body, response.truncated) == (b"body", False)


PIECES = [
    b"odd line\r\n",
    OK,
    CHUNKED,
    reply(b"ab"),
    b"HTTP/1.1 100 X\r\n",
    b"content-length: 1\r\n",
    b"\r\n",
    b"1\r\n",
    b"0",
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=8)), st.booleans())
def test_any_bytes_end_in_a_whole_reply_or_a_net_error(pieces, headers_only):
    parser = ReplyParser()
    parser.expect(headers_only=headers_only)
    with suppress(NetError):
        for piece in [*pieces, b""]:
            parser.feed(piece)
            if parser.is_complete:
                break
        assert parser.is_complete
        assert parser.status >= 200
