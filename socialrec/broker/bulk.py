"""A worker's side of distributed jobs.

Storing a token is far quicker than looking it up, so a worker that took whatever came would own the whole queue.
It asks for parcels only while it has room. It then takes many at once, since a trickle would fill no Apify batch.
"""

import logging
from functools import partial

import attrs
import trio

from actors import Pool, together
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, Delivery
from socialrec.broker.connection import Connection
from socialrec.broker.messages import Parcel
from socialrec.broker.topology import WorkQueue
from socialrec.errors import InputError
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.job import Job, Scope
from socialrec.settings import Settings
from socialrec.store import parcels

log = logging.getLogger(__name__)

_PARCELS_AT_ONCE = 3
_POLL_SECONDS = 0.25
_REFILL_AT = 1 / 3


def bulk_queue(settings: Settings) -> WorkQueue:
    return WorkQueue(settings, "bulk", "record")


class BulkConsumer:
    def __init__(self, engine: Engine, address: BrokerAddress) -> None:
        self._context, self._intake = engine.context, engine.intake
        self.queue = bulk_queue(engine.context.settings)
        self.connection = Connection("bulk", engine.context.database.bridge, address)
        self._jobs: dict[str | None, Job] = {}

    async def run(self) -> None:
        await self.connection.keep(self.queue.declare, self._consume)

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
        return sum(counters.waiting for counters in self._context.counters.values())

    async def _handle(self, channel: Channel, delivery: Delivery) -> None:
        try:
            parcel = Parcel.of(delivery.body)
        except InputError as error:
            await self.queue.set_aside(channel, delivery, str(error))
            return
        budget = parcel.budget or self._context.settings.policy.job
        job = self._jobs.setdefault(budget, Job(Scope(budget=budget, patient=True)))
        results = await together(*(partial(self._intake.accept_one, job, row) for row in parcel.rows))
        if unknown := [result.address for result in results if not (result.token or result.problem)]:
            log.info(
                "Nothing was stored for addresses that the upstream does not know: %s", " ".join(unknown)
            )
        if unread := {result.address: result.problem for result in results if result.problem}:
            log.warning("%d tokens wait in the broker: %s", len(unread), next(iter(unread.values())))
            rest = attrs.evolve(parcel, rows=[row for row in parcel.rows if row.address in unread])
            await self.queue.postpone(channel, delivery, rest.to_body())
            return
        if parcel.budget:
            await parcels.finish(self._context.database, parcel.budget, parcel.id)
        self.queue.finish(channel, delivery, "stored")
