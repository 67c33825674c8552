"""The mailbox, the keyed lock, the pool and the batcher, on a virtual clock."""

import trio
from trio.testing import wait_all_tasks_blocked

from actors import Batcher, KeyedLock, Lull, Mailbox, Pool, Promise


async def test_mailbox_gives_all_that_waits_up_to_a_limit():
    mailbox = Mailbox()
    for number in range(5):
        mailbox.post(number)
    mailbox.post("urgent", urgent=True)
    mailbox.post("urgent too", urgent=True)
    assert await mailbox.take(4) == ["urgent", "urgent too", 0, 1]
    assert await mailbox.take() == [2, 3, 4]


async def test_full_mailbox_holds_a_sender_until_the_reader_takes(autojump_clock, nursery):
    mailbox = Mailbox(capacity=1)
    await mailbox.send("first")
    nursery.start_soon(mailbox.send, "second")
    await trio.sleep(10)
    assert await mailbox.take() == ["first"]
    assert await mailbox.take() == ["second"]


async def test_cancelled_send_adds_nothing_and_cancelled_take_loses_nothing(autojump_clock):
    mailbox = Mailbox(capacity=1)
    await mailbox.send("kept")
    with trio.move_on_after(1):
        await mailbox.send("dropped")
    with trio.CancelScope() as scope:
        scope.cancel()
        await mailbox.take()
    assert await mailbox.take() == ["kept"]


async def test_take_gives_nothing_at_its_timeout(autojump_clock):
    assert await Mailbox().take(timeout=3) == []
    assert trio.current_time() == 3


async def test_lull_comes_when_a_message_has_passed_through_every_actor(autojump_clock, nursery):
    outer = Lull()
    lull = Lull(within=outer)
    first, second = Mailbox(lull=lull), Mailbox(lull=lull)

    async def actor(mailbox, forward):
        while True:
            for message in await mailbox.take():
                await trio.sleep(1)
                forward(message)

    nursery.start_soon(actor, first, second.post)
    nursery.start_soon(actor, second, lambda _: None)
    await wait_all_tasks_blocked()
    assert lull and outer
    first.post("work")
    assert not lull and not outer
    await outer.wait()
    assert trio.current_time() == 2
    with trio.move_on_after(5) as scope:
        await lull.wait_next()
    assert scope.cancelled_caught


async def test_promise_can_be_given_before_it_is_awaited():
    promise = Promise()
    promise.give(7)
    assert await promise.wait() == 7


def test_first_to_join_holds_the_key_and_gets_every_waiter_back():
    lock = KeyedLock()
    assert [lock.join("a", 1), lock.join("a", 2), lock.join("b", 3)] == [True, False, True]
    assert lock.release("a") == [1, 2]
    assert "a" not in lock and len(lock) == 1


async def test_pool_serves_urgent_work_first_and_forgets_a_cancelled_waiter(autojump_clock):
    pool, order = Pool(1), []

    async def work(name, urgent, patience):
        with trio.move_on_after(patience):
            await pool.acquire(urgent=urgent)
            order.append((name, trio.current_time()))
            await trio.sleep(5)
            pool.release()

    async with trio.open_nursery() as nursery:
        for arguments in [("a", False, 99), ("gone", True, 1), ("b", False, 99), ("live", True, 99)]:
            nursery.start_soon(work, *arguments)
            await wait_all_tasks_blocked()
    assert order == [("a", 0), ("live", 5), ("b", 10)]
    assert pool.busy == 0


async def test_full_batch_leaves_at_once_and_the_rest_after_lingering(autojump_clock):
    batcher = Batcher(lambda lane: 3)
    for number in range(4):
        batcher.add("lane", number, linger=30)
    await batcher.wait_ready()
    assert (trio.current_time(), batcher.take()) == (0, ("lane", [0, 1, 2]))
    assert batcher.take() is None
    await batcher.wait_ready()
    assert (trio.current_time(), batcher.take()) == (30, ("lane", [3]))


async def test_batch_keeps_filling_between_ready_and_take(autojump_clock):
    batcher = Batcher(lambda lane: 50)
    batcher.add("lane", "early")
    await batcher.wait_ready()
    batcher.add("lane", "late", linger=30)
    assert batcher.take() == ("lane", ["early", "late"])


async def test_flush_ends_the_lingering(autojump_clock, nursery):
    batcher = Batcher(lambda lane: 50)
    batcher.add("lane", 1, linger=30)

    async def flush():
        await trio.sleep(2)
        batcher.flush("lane")

    nursery.start_soon(flush)
    await batcher.wait_ready()
    assert (trio.current_time(), batcher.take()) == (2, ("lane", [1]))


async def test_urgent_items_go_first_and_lanes_take_turns_by_age():
    batcher = Batcher(lambda lane: 1)
    batcher.add("a", 1)
    batcher.add("b", 2)
    batcher.add("a", 3)
    batcher.add("b", 4, urgent=True)
    assert [batcher.take()[1] for _ in range(4)] == [[4], [1], [2], [3]]


async def test_cancelled_wait_keeps_the_items_and_removed_ones_never_leave(autojump_clock):
    batcher = Batcher(lambda lane: 9)
    batcher.add("lane", 1, linger=30)
    batcher.add("lane", 2, linger=30)
    with trio.move_on_after(1):
        await batcher.wait_ready()
    assert batcher.remove("lane", 1) and not batcher.remove("lane", 1)
    assert batcher.take_lane("lane") == [2]
    assert not batcher
