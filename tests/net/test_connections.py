"""Reuse of connections, and the bounds on them."""

import socket
from functools import partial

import pytest
import trio
import trio.testing

from socialrec.net import BrokenReply, TimedOut, Unreachable
from socialrec.net.pool import IDLE_SECONDS
from socialrec.net.sockets import dial
from socialrec.net.transport import Transport
from tests.net.world import never, ours_only, reply, then_close

SITE = "http://site.example"
KEY = {"key": "k"}


class Sockets:
    """A dialler that keeps count of the sockets that are open."""

    def __init__(self, world):
        self._world = world
        self._made = []
        self.most = 0

    async def __call__(self, address, port):
        self._made.append(await self._world.dial(address, port))
        self.most = max(self.most, self.open)
        return self._made[-1]

    @property
    def open(self):
        return sum(sock.fileno() != -1 for sock in self._made)


def drop_once(world):
    """A route that hangs up on its first request, with no reply."""

    async def handle(stream):
        del world.routes["/drop"]
        await stream.aclose()

    world.routes["/drop"] = handle
    return f"{SITE}/drop"


async def test_one_connection_serves_requests_of_every_shape_in_turn(http, world):
    world.routes = {
        "/head": b"HTTP/1.1 200 OK\r\ncontent-length: 500\r\n\r\n",
        "/head-chunked": b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n",
        "/204": b"HTTP/1.1 204 No Content\r\n\r\n",
        "/304": b"HTTP/1.1 304 Not Modified\r\ncontent-length: 500\r\n\r\n",
    }
    for path in world.routes:
        assert (await http.request("HEAD" if "head" in path else "GET", SITE + path)).body == b""
        assert (await http.get(SITE)).body == b"ok"
    assert len(world.dialled) == 1


async def test_origins_do_not_share_connections(http, world):
    for url in [SITE, f"{SITE}:81", "http://other.example"] * 2:
        await http.get(url)
    assert len(world.dialled) == 3


async def test_a_connection_that_the_server_will_close_is_not_reused(http, world):
    world.routes["/"] = reply(connection="close")
    await http.get(SITE)
    await http.get(SITE)
    assert len(world.dialled) == 2


@pytest.mark.parametrize("goodbye", [b"", reply(status=408)], ids=["closed", "408"])
async def test_a_stale_connection_neither_fails_a_request_nor_repeats_it(http, world, goodbye):
    await http.get(SITE)
    await trio.testing.wait_all_tasks_blocked()
    await (world.streams[0].send_all(goodbye) if goodbye else world.streams[0].aclose())
    await trio.sleep(0.05)
    assert (await http.get(f"{SITE}/paid", secrets=KEY)).body == b"ok"
    assert [seen.target for seen in world.seen] == ["/", "/paid"]


@pytest.mark.parametrize(("method", "secrets"), [("GET", KEY), ("POST", None)])
async def test_a_request_that_may_have_had_an_effect_is_never_sent_twice(http, world, method, secrets):
    await http.get(SITE)
    with pytest.raises(BrokenReply) as caught:
        await http.request(method, drop_once(world), secrets=secrets)
    assert (caught.value.sent, len(world.seen)) == (True, 2)


@ours_only
async def test_a_free_read_that_meets_a_closing_connection_is_sent_again(http, world):
    await http.get(SITE)
    assert (await http.get(drop_once(world))).body == b"ok"


@ours_only
async def test_it_is_sent_again_only_once_however_many_connections_are_idle(http, world):
    async with trio.open_nursery() as nursery:
        for _ in range(5):
            nursery.start_soon(http.get, SITE)
    world.routes["/drop"] = then_close(b"")
    with pytest.raises(BrokenReply):
        await http.get(f"{SITE}/drop")
    assert len(world.seen) == 5 + 2


@ours_only
@pytest.mark.parametrize("method", ["GET", "HEAD"])
async def test_a_reply_that_nobody_asked_for_answers_no_later_request(http, world, method):
    world.routes["/twice"] = reply(b"first") + reply(b"second")
    await http.request(method, f"{SITE}/twice")
    assert (await http.get(SITE)).body == b"ok"


async def test_a_late_reply_answers_no_later_request(http, world):
    async def late(stream):
        await trio.sleep(0.1)
        await stream.send_all(reply(b"late"))

    world.routes["/late"] = late
    with pytest.raises(TimedOut):
        await http.get(f"{SITE}/late", seconds=0.05)
    assert (await http.get(SITE)).body == b"ok"


@ours_only
async def test_many_tasks_and_hosts_stay_within_the_cap_and_get_their_own_replies(world):
    world.routes = {f"/{number}": reply(b"%d" % number) for number in range(1000)}
    sockets, bodies = Sockets(world), {}

    async def fetch(number):
        bodies[number] = int((await http.get(f"http://site{number % 300}.example/{number}")).body)

    small = partial(Transport, max_connections=20)
    async with world.open(dialler=sockets, transport=small) as http, trio.open_nursery() as nursery:
        for number in range(1000):
            nursery.start_soon(fetch, number)
    assert bodies == {number: number for number in range(1000)}
    assert (sockets.most, sockets.open) == (20, 0)


@ours_only
async def test_the_wait_for_a_place_is_not_timed_and_a_cancelled_request_frees_its_place(world, mock_clock):
    world.routes["/never"] = never
    holder, bodies = trio.CancelScope(), []

    async def hold():
        with holder:
            await http.get(f"{SITE}/never", seconds=1000)

    async def wait():
        bodies.append((await http.get(SITE, seconds=1)).body)

    async with world.open(transport=partial(Transport, max_connections=1)) as http, trio.open_nursery() as nursery:
        for task in (hold, wait):
            nursery.start_soon(task)
            await trio.testing.wait_all_tasks_blocked()
        mock_clock.jump(500)
        await trio.testing.wait_all_tasks_blocked()
        assert bodies == []
        holder.cancel()
    assert bodies == [b"ok"]


@ours_only
async def test_the_deadline_runs_on_after_the_wait(world, autojump_clock):
    ended = []

    async def stall(address, port):
        await trio.sleep_forever()

    async def ask():
        with pytest.raises(TimedOut):
            await http.get(SITE, seconds=10)
        ended.append(trio.current_time())

    small = partial(Transport, max_connections=1)
    async with world.open(dialler=stall, transport=small) as http, trio.open_nursery() as nursery:
        for _ in range(3):
            nursery.start_soon(ask)
    assert ended == [10, 20, 30]


@ours_only
async def test_idle_connections_expire(world, mock_clock):
    sockets = Sockets(world)
    async with world.open(dialler=sockets) as http:
        for number in range(3):
            await http.get(f"http://site{number}.example")
        assert sockets.open == 3
        mock_clock.jump(IDLE_SECONDS)
        await http.get("http://site0.example")
        assert (sockets.open, len(world.dialled)) == (1, 4)


async def test_a_refused_connection_is_unreachable_and_not_sent(world):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        async with world.open(f"http://127.0.0.1:{deaf.getsockname()[1]}", dialler=dial) as http:
            with pytest.raises(Unreachable, match="connection_refused") as caught:
                await http.get(SITE)
    assert not caught.value.sent
