"""Spends a tight cap on the tokens that it finishes most of, wherever they stand in the input.

That needs the whole input. So where a cap may be tight, paid entries stay `pending` while it is read and the free
ones go on. Then the planner's `Choice` says which are paid for.
"""

import contextlib
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from functools import cached_property

import attrs
import trio

from socialrec.api.ahead import UNREAD_TOKEN, Chunks, Estimate
from socialrec.model import Entry, Token, TokenRow
from socialrec.pipeline.budget import caps_of
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.intake.actor import CHUNK
from socialrec.pipeline.jobs import Job
from socialrec.pipeline.spool import SpooledSet
from socialrec.planner import Room
from socialrec.planner.choice import Choice, Prices
from socialrec.planner.needs import needs_of
from socialrec.platforms.links import classify
from socialrec.store import budgets
from socialrec.store.tokens import read_tokens

Take = Callable[[list[TokenRow]], Awaitable[None]]

_TRIFLE = 0.01
"""The part of a cap that is spent in input order, so that a cap far out of reach needs no look ahead."""


class Ration:
    """For one job whose input has an end."""

    def __init__(self, engine: Engine, job: Job) -> None:
        self._engine = engine
        self._context = engine.context
        self._job = job
        self._withheld: dict[str | None, SpooledSet] = defaultdict(SpooledSet)
        """By the budget that pays."""
        daily = caps_of(engine.context.settings.policy, daily=True)
        self._has_daily_cap = daily["cap"] is not None or bool(daily["caps"])

    @cached_property
    def _prices(self) -> Prices:
        return Prices(self._context.catalog)

    # Whether the cap may be tight.

    def withhold(self) -> None:
        """From now on, paid entries wait for `spend`."""
        self._job.narrow = self._free_urls

    async def expect(self, tokens: float) -> None:
        """So many tokens are to come, whose links are not known."""
        if tokens * UNREAD_TOKEN > (await self._room(self._job.budget)).total:
            self.withhold()

    @contextlib.asynccontextmanager
    async def looking_ahead(self, take: Take) -> AsyncIterator[Take]:
        """Rows are kept back until they have ended within the cap, or have shown that it may be tight."""
        if not (self._is_capped(self._job.budget) and any(self._prices.each.values())):
            yield take
            return
        room, estimate = await self._room(self._job.budget), Estimate(self._context.catalog, self._prices)

        async def look(rows: list[TokenRow]) -> None:
            if self._job.narrow is None:
                estimate.add(rows)
                if not room.holds(estimate.costs):
                    self.withhold()
                    await catch_up()
                elif not room.holds(estimate.costs, share=_TRIFLE):
                    ahead.put(rows)
                    return await trio.lowlevel.checkpoint()
            return await take(rows)

        async def catch_up() -> None:
            for rows in ahead.drain():
                await take(rows)

        with contextlib.closing(Chunks()) as ahead:
            try:
                yield look
            except Exception:
                await catch_up()  # What came before a failure of the input is still recorded.
                raise
            await catch_up()

    def _is_capped(self, budget: str | None) -> bool:
        return budget is not None or self._has_daily_cap

    async def _room(self, budget: str | None) -> Room:
        context = self._context
        await context.treasury.write_out()
        id = context.treasury.book_id(budget)
        book = (await budgets.read_books(context.database, [id])).get(id)
        caps = book if book and budget is not None else caps_of(context.settings.policy, daily=budget is None)
        return Room.left(caps, budgets.committed(book) if book else {})

    # While the input is read.

    def _free_urls(self, token: Token, urls: Collection[str] | None) -> Collection[str] | None:
        budget = self._job.budget_for(token)
        if not (self._is_capped(budget) and (paid := {entry.url for entry in self._paid_entries(token)})):
            return urls
        self._withheld[budget].add([token.address])
        return [entry.url for entry in token.entries if entry.url not in paid and (urls is None or entry.url in urls)]

    def _paid_entries(self, token: Token) -> list[Entry]:
        return [
            entry
            for entry in token.entries
            if self._job.takes(entry, self._context.clock(), self._context.catalog)
            and (target := classify(entry.final_url).target)
            and self._prices.each[target.kind]
        ]

    # Once it has ended.

    async def spend(self) -> None:
        """Return when every entry that was withheld is settled, or held back by the cap."""
        if self._job.narrow is None:
            return
        await self._engine.wait_stored()
        self._job.narrow = None
        for budget, waiting in self._withheld.items():
            # Prices are only expected ones, so what is left is read again after each round.
            while chosen := await self._choose(waiting, await self._room(budget)):
                await self._pass_over(chosen)
            await self._pass_over(waiting)

    async def _choose(self, waiting: SpooledSet, room: Room) -> SpooledSet | None:
        """Takes the next round out of `waiting`. None means that all of them fit, or none."""
        context, choice, chosen = self._context, Choice(self._prices), SpooledSet()
        for addresses in waiting.chunks(CHUNK, in_order=True):
            tokens = [(token, self._paid_entries(token)) for token in await self._read(addresses)]
            entries = [(token, entry) for token, own in tokens for entry in own]
            needs = iter(await needs_of(context.catalog, context.database, entries, context.clock(), retries=False))
            for token, own in tokens:
                choice.add(token.address, [target for _ in own for target in next(needs) or ()])
        if choice.fits(room):
            return None
        # Cheap targets go in a round of their own, so that a dear batch cannot take the money that they turn out to
        # need. Calls to one provider cost about the same, and another's ten times that.
        cheapest = math.inf
        for address, price in choice.within(room):
            cheapest = min(cheapest, price or cheapest)
            if price < 5 * cheapest:
                chosen.add([address])
                waiting.discard(address)
        return chosen if cheapest < math.inf else None

    async def _pass_over(self, addresses: SpooledSet) -> None:
        job = attrs.evolve(self._job)
        with self._engine.feeding(job):
            while page := addresses.pop(CHUNK):
                tokens = await self._read(page)
                await self._engine.admit(job, [(each, [e.url for e in self._paid_entries(each)]) for each in tokens])
        await self._engine.finish(job)

    async def _read(self, addresses: list[str]) -> list[Token]:
        found = await read_tokens(self._context.database, addresses)
        return [found[address] for address in addresses if address in found]
