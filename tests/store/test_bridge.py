"""asyncio code under trio."""

import asyncio
import socket

import pytest
import trio

from socialrec.bridge import open_bridge


async def test_a_caller_that_is_cancelled_already_starts_nothing():
    started = []

    async def work():
        started.append(True)

    async with open_bridge() as bridge:
        with trio.CancelScope() as scope:
            scope.cancel()
            await bridge.run(work())
    assert scope.cancelled_caught and not started


async def test_timers_fire_in_order_and_cancelled_ones_never():
    async def work():
        loop, fired, done = asyncio.get_running_loop(), [], asyncio.Event()
        loop.call_later(600, fired.append, "late")
        await asyncio.sleep(0.01)
        now = loop.time()
        for delay in (0.3, 0.1, 0.2):
            loop.call_at(now + delay, fired.append, delay)
            loop.call_later(delay, fired.append, "cancelled").cancel()
        await asyncio.sleep(0.01)
        loop.call_later(0.4, done.set)
        await done.wait()
        return fired

    async with open_bridge() as bridge:
        assert await bridge.run(work()) == [0.1, 0.2, 0.3]


async def test_a_task_that_is_always_ready_leaves_trio_its_turns_and_can_be_cancelled():
    async def spin():
        while True:  # noqa: ASYNC110
            await asyncio.sleep(0)

    async with open_bridge() as bridge:
        with pytest.raises(trio.TooSlowError), trio.fail_after(0.05):
            await bridge.run(spin())


async def test_a_message_larger_than_the_sockets_buffers_arrives_whole():
    async def work(message):
        (_, writer), (reader, other) = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
        writer.write(message)
        writer.close()
        try:
            return await reader.read()
        finally:
            other.close()

    message = bytes(range(256)) * 80_000
    async with open_bridge() as bridge:
        assert await bridge.run(work(message)) == message
