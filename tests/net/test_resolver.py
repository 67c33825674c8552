"""The system's resolver, with the blocking call replaced so that no query leaves."""

import socket
import threading

import pytest
import trio

from socialrec.net import MAX_CONNECTIONS, resolver
from socialrec.net.resolver import SystemResolver
from tests.net.world import PUBLIC, no_such_name


async def test_slow_names_delay_neither_other_names_nor_other_users_of_threads(monkeypatch):
    monkeypatch.setattr(resolver, "connections_allowed", lambda: MAX_CONNECTIONS)
    release = threading.Event()
    stalled = []

    def look_up(host):
        if host != "api.example":
            stalled.append(host)
            release.wait()
        return [PUBLIC]

    resolve = SystemResolver(look_up)
    try:
        async with trio.open_nursery() as nursery:
            for number in range(300):
                nursery.start_soon(resolve, f"slow{number}.example")
            while len(stalled) < 300:  # noqa: ASYNC110
                await trio.sleep(0.01)
            assert await resolve("api.example") == [PUBLIC]
            assert await trio.to_thread.run_sync(str, 1) == "1"
            nursery.cancel_scope.cancel()
    finally:
        release.set()


async def test_an_answer_is_reused():
    asked = []
    resolve = SystemResolver(lambda host: asked.append(host) or [PUBLIC])
    assert [await resolve("api.example"), await resolve("api.example")] == [[PUBLIC], [PUBLIC]]
    assert asked == ["api.example"]


@pytest.mark.parametrize(("is_online", "code"), [(True, socket.EAI_NONAME), (False, socket.EAI_AGAIN)])
async def test_no_such_name_is_believed_only_while_other_names_resolve(is_online, code):
    def look_up(host):
        if host == "gone.example" or not is_online:
            raise no_such_name()
        return [PUBLIC]

    with pytest.raises(socket.gaierror) as caught:
        await SystemResolver(look_up)("gone.example")
    assert caught.value.errno == code


async def test_the_real_call_gives_plain_addresses():
    assert await SystemResolver()("127.0.0.1") == ["127.0.0.1"]


async def test_a_name_is_not_called_missing_for_trouble_that_ended_at_once():
    asked = []

    def look_up(host):
        asked.append(host)
        if len(asked) == 1:
            raise no_such_name()
        return [PUBLIC]

    assert await SystemResolver(look_up)("site.example") == [PUBLIC]
