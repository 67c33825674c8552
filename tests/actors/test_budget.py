"""The budget channel over a book in memory, on a virtual clock."""

from collections import Counter

import trio

from actors import Balance, BudgetChannel, Grant, Tally, together


class Shelf:
    """What several books share."""

    def __init__(self, cap, **account_caps):
        self.cap, self.account_caps, self.tallies, self.writes = cap, account_caps, {}, 0

    def channel(self, nursery):
        channel = BudgetChannel(ShelfBook(self))
        nursery.start_soon(channel.run)
        return channel


class ShelfBook:
    def __init__(self, shelf):
        self.shelf = shelf

    async def read(self):
        self.seen = self.shelf.writes
        others, unsettled = Counter(), set()
        for book, tallies in self.shelf.tallies.items():
            for account, tally in tallies.items() if book is not self else ():
                others[account] += tally.spent + tally.reserved
                unsettled |= {account} if tally.reserved else set()
        shelf = self.shelf
        return Balance(cap=shelf.cap, account_caps=shelf.account_caps, others=others, unsettled=frozenset(unsettled))

    async def write(self, mine):
        await trio.sleep(1)
        if self.seen != self.shelf.writes:
            return False
        self.seen = self.shelf.writes = self.seen + 1
        self.shelf.tallies[self] = mine
        return True


def ten_each(items):
    return 10 * items


async def test_reservations_that_wait_together_share_one_write(autojump_clock, nursery):
    shelf = Shelf(None)
    channel = shelf.channel(nursery)
    await trio.sleep(1)
    grants = await together(*[lambda: channel.reserve("a", ten_each, 1)] * 50)
    assert (grants, shelf.writes) == ([Grant("a", 1, 10)] * 50, 1)


async def test_last_batch_is_cut_to_what_fits_and_then_nothing_is_granted(autojump_clock, nursery):
    channel = Shelf(35).channel(nursery)
    grant = await channel.reserve("a", ten_each, 50)
    assert grant == Grant("a", 3, 30)
    channel.settle(grant, 30)
    assert await channel.reserve("a", ten_each, 1) is None


async def test_nobody_is_refused_while_another_process_may_give_money_back(autojump_clock, nursery):
    shelf = Shelf(100)
    first, second = shelf.channel(nursery), shelf.channel(nursery)
    grant = await first.reserve("a", ten_each, 10)

    async def settle_later():
        await trio.sleep(60)
        first.settle(grant, 20)

    nursery.start_soon(settle_later)
    assert await second.reserve("a", ten_each, 10) == Grant("a", 8, 80)


async def test_racing_channels_spend_the_cap_exactly(autojump_clock, nursery):
    shelf = Shelf(500)

    async def spend():
        channel, spent = shelf.channel(nursery), 0
        while grant := await channel.reserve("a", ten_each, 3):
            channel.settle(grant, grant.amount)
            spent += grant.amount
        return spent

    assert sum(await together(*[spend] * 4)) == 500


async def test_an_account_stops_at_its_own_cap_while_others_go_on(autojump_clock, nursery):
    channel = Shelf(100, dear=5).channel(nursery)
    assert await channel.reserve("cheap", ten_each, 1)
    assert await channel.reserve("dear", ten_each, 1) is None


async def test_cancelled_reservation_is_given_back(autojump_clock, nursery):
    shelf = Shelf(10)
    channel = shelf.channel(nursery)
    with trio.move_on_after(0.5):
        await channel.reserve("a", ten_each, 1)
    await trio.sleep(10)
    assert list(shelf.tallies.values()) == [{"a": Tally(0, 0)}]
