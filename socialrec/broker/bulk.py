"""A worker's side of distributed jobs.

Storing a token is far quicker than looking it up, so a worker that took whatever came would own the whole queue.
It asks for parcels only while it has room. It then takes many at once, since a trickle would fill no Apify batch.

Live tokens go first in every queue, but not on the processor, where a burst of bulk work would slow each of their
steps. So while they are coming, a parcel is let in a few tokens at a time, whenever the engine has caught up.
"""

import logging
from collections.abc import Callable

import attrs
import trio

from actors import Pool
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, Delivery
from socialrec.broker.connection import Connection
from socialrec.broker.messages import Parcel
from socialrec.broker.topology import bulk_queue
from socialrec.errors import InputError
from socialrec.model import TokenRow
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.jobs import Job, Pace, TokenResult, Way
from socialrec.store.jobs import finish_parcel

log = logging.getLogger(__name__)

_PARCELS_AT_ONCE = 3
_POLL_SECONDS = 0.25
_REFILL_AT = 1 / 3
_TOKENS_A_GAP = 20
_GAP_SECONDS = 0.01
_LONGEST_GAP = 1


class BulkConsumer:
    def __init__(self, engine: Engine, address: BrokerAddress, is_live: Callable[[], bool]) -> None:
        self._engine, self._context = engine, engine.context
        self._is_live = is_live
        self._giving_way = trio.Lock()
        self.queue = bulk_queue(engine.context.settings)
        self.connection = Connection("bulk", engine.context.database.bridge, address)
        self._jobs: dict[tuple[Way, str | None], Job] = {}

    async def run(self) -> None:
        await self.queue.keep(self.connection, self.queue.declare, self._consume)

    async def _consume(self, channel: Channel) -> None:
        places = Pool(_PARCELS_AT_ONCE)

        async def handle(delivery: Delivery) -> None:
            await self._handle(channel, delivery)
            places.release()

        async with trio.open_nursery() as nursery:
            while True:
                await places.acquire()
                nursery.start_soon(handle, await self._next(channel))

    async def _next(self, channel: Channel) -> Delivery:
        window = self._context.settings.bulk_window
        if self._unfinished_links() >= window:
            while self._unfinished_links() > window * _REFILL_AT:  # noqa: ASYNC110 (it sums eight counters)
                await trio.sleep(_POLL_SECONDS)
        # A parcel that was pushed to a full worker would wait there, out of the others' reach, until it timed out.
        while (delivery := await channel.get(self.queue.name)) is None:  # noqa: ASYNC110
            await trio.sleep(_POLL_SECONDS)
        return delivery

    def _unfinished_links(self) -> int:
        load = self._engine.load()
        return load.profiles_waiting + sum(counters.waiting for counters in load.platforms.values())

    async def _handle(self, channel: Channel, delivery: Delivery) -> None:
        try:
            parcel = Parcel.of(delivery.body)
        except InputError as error:
            await self.queue.set_aside(channel, delivery, str(error))
            return
        budget = parcel.budget or self._context.settings.policy.job
        way = Way.FEED if parcel.is_feed else Way.RECORD
        job = self._jobs.setdefault((way, budget), Job(way, Pace.BACKGROUND, budget))
        results = await self._store(job, parcel)
        if unknown := [result.address for result in results if not (result.token or result.problem)]:
            log.info("Nothing was stored for addresses that the upstream does not know: %s", " ".join(unknown))
        if unread := {result.address: result.problem for result in results if result.problem}:
            log.warning("%d tokens wait in the broker: %s", len(unread), next(iter(unread.values())))
            rest = attrs.evolve(parcel, rows=[row for row in parcel.rows if row.address in unread])
            await self.queue.postpone(channel, delivery, rest.to_body())
            return
        if parcel.budget:
            await finish_parcel(self._context.database, parcel.budget, parcel.id)
        self.queue.finish(channel, delivery, "stored")

    async def _store(self, job: Job, parcel: Parcel) -> list[TokenResult]:
        results = []

        async def store(row: TokenRow) -> None:
            results.append(await self._engine.accept_one(job, row, parcel.listed_in))

        async with trio.open_nursery() as nursery:
            for position, row in enumerate(parcel.rows):
                # Addresses stay together, since they share a request to the upstream.
                if position % _TOKENS_A_GAP == 0 and row.links is not None and self._is_live():
                    await self._give_way()
                nursery.start_soon(store, row)
        return results

    async def _give_way(self) -> None:
        async with self._giving_way:
            with trio.move_on_after(_LONGEST_GAP):
                await trio.sleep(_GAP_SECONDS)
                await self._context.lull.wait()
