"""Puts a job's tokens on RabbitMQ, for any number of workers."""

import contextlib
import secrets
from collections.abc import AsyncIterator, Iterator, Sequence

from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import Channel, Message, open_channel
from socialrec.broker.messages import Parcel
from socialrec.broker.topology import bulk_queue
from socialrec.model import Reply, TokenRow
from socialrec.pipeline.budget import caps_of
from socialrec.pipeline.heartbeat import Heartbeat
from socialrec.pipeline.intake.readers import ADDRESSES_A_READ
from socialrec.settings import Settings
from socialrec.store import Database, jobs
from socialrec.store.budgets import StoredBook, job_id
from socialrec.store.packing import Packer
from socialrec.store.replies import write_replies

_MOST_BYTES = 2**20


class Distributor:
    def __init__(self, database: Database, channel: Channel, queue: str, budget: str | None) -> None:
        self.queue = queue
        self.queued = 0
        """Tokens that the broker has confirmed."""
        self._database = database
        self._channel = channel
        self._budget = budget

    async def send(self, rows: Sequence[TokenRow], reply: Reply | None = None) -> None:
        """`reply` is the upstream's, if the rows are from its list."""
        if reply:
            await write_replies(self._database, [Packer().pack(reply)])
        messages = {
            id: message
            for first in range(0, len(rows), ADDRESSES_A_READ)
            for id, message in self._pack(rows[first : first + ADDRESSES_A_READ], reply.id if reply else None)
        }
        if self._budget:
            await jobs.note_parcels(self._database, self._budget, list(messages))
        await self._channel.put(self.queue, list(messages.values()))
        self.queued += len(rows)

    def _pack(self, rows: Sequence[TokenRow], listed_in: str | None) -> Iterator[tuple[str, Message]]:
        id = secrets.token_hex(8)
        body = Parcel(id, self._budget, rows, listed_in).to_body()
        if len(body) <= _MOST_BYTES or len(rows) == 1:
            yield id, Message(body)
        else:
            yield from self._pack(rows[: len(rows) // 2], listed_in)
            yield from self._pack(rows[len(rows) // 2 :], listed_in)


@contextlib.asynccontextmanager
async def open_distributor(
    database: Database, address: BrokerAddress, settings: Settings
) -> AsyncIterator[Distributor]:
    """The job's caps are stored first. It can finish only if the block ends well and every parcel gets stored."""
    queue, budget = bulk_queue(settings), settings.policy.job
    heartbeat = Heartbeat(database, settings.lease_seconds)
    async with open_channel(database.bridge, address) as channel:
        await queue.declare(channel)
        if budget:
            book = StoredBook(database, job_id(budget), heartbeat.run, heartbeat.live_runs)
            await book.begin_job(caps_of(settings.policy, daily=False))
            await book.close(input_done=False)
            await jobs.begin_parcels(database, budget, heartbeat.run)
        yield Distributor(database, channel, queue.name, budget)
    if budget:
        await jobs.finish_parcel(database, budget, heartbeat.run)
