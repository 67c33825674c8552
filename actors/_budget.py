"""A cap on spending that holds over crashes and between processes.

Checking the balance and then paying fails twice over: others pay in between, and a crash forgets what was
under way. So each payment's worst case is first written to a shared book, on condition that nobody has
written since the book was read, and is corrected afterwards. What is never corrected stays counted.
All that is waiting goes into one write.
"""

import math
from collections.abc import Callable, Mapping
from typing import Protocol

import attrs
import trio

from actors._mailbox import Mailbox

_POLL_SECONDS = 0.1


@attrs.frozen
class Tally:
    spent: int = 0
    reserved: int = 0


@attrs.frozen(kw_only=True)
class Balance:
    cap: int | None
    account_caps: Mapping[str, int]
    others: Mapping[str, int]
    """What everyone else has spent or reserved, by account."""
    unsettled: frozenset[str] = frozenset()
    """The accounts on which someone else may yet give money back."""


class Book(Protocol):
    async def read(self) -> Balance: ...

    async def write(self, mine: Mapping[str, Tally]) -> bool:
        """Durably replace our own tallies. False means that someone else has written since our last read."""


@attrs.frozen
class Grant:
    account: str
    items: int
    amount: int


@attrs.define(eq=False)
class _Request:
    account: str
    price: Callable[[int], int]
    most: int
    share: float
    answered: trio.Event = attrs.field(factory=trio.Event)
    grant: Grant | None = None
    abandoned: bool = False


class BudgetChannel:
    """Grants money from one book, in whole units, while `run` is running."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._mailbox = Mailbox[_Request | tuple[Grant, int] | trio.Event]()
        self._mine: dict[str, Tally] = {}
        self._balance: Balance | None = None

    async def reserve(self, account: str, price: Callable[[int], int], most: int, *, share: float = 1) -> Grant | None:
        """Reserve the price of `most` items, or of as many as fit once nothing is left to settle.

        They must fit within `share` of each cap. None means that not even one does. If cancelled, nothing stays
        reserved.
        """
        request = _Request(account, price, most, share)
        self._mailbox.post(request)
        try:
            await request.answered.wait()
        except trio.Cancelled:
            request.abandoned = True
            raise
        return request.grant

    def settle(self, grant: Grant, spent: int) -> None:
        self._mailbox.post((grant, spent))

    def refund(self, account: str, amount: int) -> None:
        """Give back what was counted as spent and turned out not to be."""
        self.settle(Grant(account, 0, 0), -amount)

    async def wait_written(self) -> None:
        """Return when the settlements made so far are in the book."""
        written = trio.Event()
        self._mailbox.post(written)
        await written.wait()

    async def run(self) -> None:
        waiting: list[_Request] = []
        while True:
            mine = dict(self._mine)
            messages = await self._mailbox.take(timeout=_POLL_SECONDS if waiting else math.inf)
            for message in messages:
                if isinstance(message, _Request):
                    waiting.append(message)
                elif isinstance(message, tuple):
                    grant, spent = message
                    _add(mine, grant.account, spent=spent, reserved=-grant.amount)
            answers = await self._commit(mine, [request for request in waiting if not request.abandoned])
            for request, granted in answers.items():
                request.grant = granted
                request.answered.set()
                if granted and request.abandoned:
                    self.settle(granted, 0)
            waiting = [request for request in waiting if not (request in answers or request.abandoned)]
            for message in messages:
                if isinstance(message, trio.Event):
                    message.set()

    async def _commit(self, settled: dict[str, Tally], requests: list[_Request]) -> dict[_Request, Grant | None]:
        while True:
            remembered = self._balance is not None
            balance = self._balance or await self._book.read()
            mine = dict(settled)
            answers = _decide(balance, mine, requests)
            self._balance = None
            if remembered and not all(answers.get(request) for request in requests):
                continue  # Nobody is refused or kept waiting on an old balance.
            if mine == self._mine or await self._book.write(mine):
                self._mine, self._balance = mine, balance
                return answers


def _add(tallies: dict[str, Tally], account: str, *, spent: int = 0, reserved: int = 0) -> None:
    tally = tallies.get(account) or Tally()
    tallies[account] = Tally(tally.spent + spent, tally.reserved + reserved)


def _decide(balance: Balance, mine: dict[str, Tally], requests: list[_Request]) -> dict[_Request, Grant | None]:
    """Answer the requests that can be answered now, and add their grants to `mine`."""
    used = dict(balance.others)
    for account, tally in mine.items():
        used[account] = used.get(account, 0) + tally.spent + tally.reserved
    answers: dict[_Request, Grant | None] = {}
    for request in requests:
        account, items = request.account, request.most
        room = math.inf if balance.cap is None else balance.cap * request.share - sum(used.values())
        own_room = balance.account_caps.get(account, math.inf) * request.share - used.get(account, 0)
        if request.price(items) > min(room, own_room):
            unsettled = balance.unsettled | {name for name, tally in mine.items() if tally.reserved}
            if account in unsettled or (unsettled and room < own_room):
                continue
            while items and request.price(items) > min(room, own_room):
                items -= 1
        grant = answers[request] = Grant(account, items, request.price(items)) if items else None
        if grant:
            used[account] = used.get(account, 0) + grant.amount
            _add(mine, account, reserved=grant.amount)
    return answers
