"""The rate channel, the breaker and supervision, on a virtual clock."""

import math

import pytest
import trio

from actors import Breaker, RateChannel, supervise, together


async def permits(rate, count):
    times = []
    for _ in range(count):
        await rate.acquire()
        times.append(trio.current_time())
    return times


async def test_permits_are_evenly_spaced_and_idle_time_is_not_saved_up(autojump_clock):
    rate = RateChannel(2)
    assert await permits(rate, 3) == [0, 0.5, 1]
    await trio.sleep(100)
    assert await permits(rate, 2) == [101, 101.5]


async def test_unlimited_rate_never_waits(autojump_clock):
    assert await permits(RateChannel(math.inf), 100) == [0] * 100


async def test_told_to_wait_30_seconds_the_next_permit_is_at_second_30(autojump_clock, nursery):
    rate = RateChannel(1)
    await rate.acquire()

    async def defer():
        await trio.sleep(0.5)
        rate.defer(29.5)

    nursery.start_soon(defer)
    assert await permits(rate, 2) == [30, 31]


async def test_cancelled_waiter_uses_no_permit(autojump_clock):
    rate = RateChannel(0.1)
    await rate.acquire()
    with trio.move_on_after(1):
        await rate.acquire()
    assert await permits(rate, 1) == [10]


@pytest.mark.parametrize("per_second", [2, 200])
async def test_channels_on_one_timetable_share_the_rate(autojump_clock, per_second):
    free_at = -math.inf

    async def claim(length, slack):
        nonlocal free_at
        start = max(free_at, trio.current_time() - slack)
        free_at = start + length
        return start - trio.current_time()

    channels = [RateChannel(per_second, claim=claim) for _ in range(3)]
    times = await together(*(lambda rate=rate: permits(rate, 10 * per_second) for rate in channels))
    assert max(map(max, times)) == pytest.approx(30, abs=0.5)


async def test_breaker_doubles_its_wait_only_for_calls_that_began_after_it_tripped(autojump_clock):
    breaker = Breaker(first_wait=1, longest_wait=3)
    await trio.sleep(1)
    breaker.trip("down", began=0)
    breaker.trip("down", began=0)
    breaker.close(began=0)
    assert (breaker.reason, breaker.until) == ("down", 2)
    waits = []
    for _ in range(3):
        await trio.sleep_until(breaker.until)
        breaker.trip("down", began=trio.current_time())
        waits.append(breaker.until - trio.current_time())
    assert (waits, breaker.since) == ([2, 3, 3], 1)
    breaker.close(began=breaker.until)
    assert breaker.reason is None


async def test_supervisor_restarts_on_named_errors_and_lets_others_go_up(autojump_clock):
    starts, waits = [], []

    async def actor():
        starts.append(trio.current_time())
        async with trio.open_nursery():
            raise OSError if len(starts) < 4 else KeyError

    with pytest.raises(KeyError):
        await supervise(actor, restart_on=(OSError,), report=lambda _, wait: waits.append(wait), first_wait=1)
    assert (starts, waits) == ([0, 1, 3, 7], [1, 2, 4])


async def test_cancelling_a_supervisor_is_no_failure(autojump_clock):
    reports = []
    with trio.move_on_after(5) as scope:
        await supervise(trio.sleep_forever, restart_on=(Exception,), report=lambda *r: reports.append(r))
    assert scope.cancelled_caught and not reports


async def test_spare_permits_take_half_the_rate_and_delay_nobody(autojump_clock):
    rate, spare, first = RateChannel(1), [], []

    async def take_spare():
        while True:
            await rate.acquire_spare()
            spare.append(trio.current_time())

    async with trio.open_nursery() as nursery:
        nursery.start_soon(take_spare)
        await trio.sleep_until(4.25)
        for _ in range(3):
            await rate.acquire()
            first.append(trio.current_time())
        await trio.sleep_until(11)
        nursery.cancel_scope.cancel()
    assert (spare, first) == ([0, 2, 4, 8, 10], [4.25, 5, 6])
