"""A RabbitMQ beside the rig, `serve` workers on it, and pika to feed them and to hear their events."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator

import pika
import trio

from bench.inputs import LINK_FIELDS
from bench.parts.failures import world_of
from bench.rig import Rig
from socialrec.sandbox.facts import Token
from tests.support.rabbit import Peer, Rabbit
from tests.support.workers import worker_process


class Fleet:
    def __init__(self, rig: Rig, rabbit: Rabbit, rows: list[dict]) -> None:
        self.world, self.rabbit, self.peer = world_of(rig), rabbit, Peer(rabbit.new_url())
        self.peer.declare_flow_exchange()
        fields = ("symbol", *LINK_FIELDS)
        rig.tell("script", *(Token(row["address"], **{name: row[name] for name in fields}) for row in rows))

    def worker(self, **changes):
        environment = self.world.environment(amqp_url=self.peer.url, flow_exchange=self.peer.FLOW_EXCHANGE, **changes)
        return worker_process(environment)

    async def feed(self, rows: list[dict], per_second: float) -> dict[str, float]:
        """Publish `token.flow` at an even pace, through any outage. Gives the time of each by address."""
        sent_at = {}

        def feed():
            began = time.time()
            while len(sent_at) < len(rows):
                with contextlib.suppress(pika.exceptions.AMQPError), self.peer.channel() as channel:
                    channel.confirm_delivery()
                    for position in range(len(sent_at), len(rows)):
                        time.sleep(max(0, began + position / per_second - time.time()))
                        now = time.time()
                        self.peer.publish_flow(channel, rows[position]["address"])
                        sent_at[rows[position]["address"]] = now
                trio.from_thread.check_cancelled()
                time.sleep(0.1)

        await trio.to_thread.run_sync(feed)
        return sent_at

    @contextlib.asynccontextmanager
    async def listening(self):
        """Gives the time at which each token's first event came."""
        heard_at, stop = {}, threading.Event()

        def listen():
            with self.peer.channel() as channel:
                for _, _, body in channel.consume(self.peer.QUEUE, auto_ack=True, inactivity_timeout=0.1):
                    if stop.is_set():
                        return
                    if body:
                        heard_at.setdefault(json.loads(body)["tokenAddress"], time.time())

        self.peer.subscribe()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(trio.to_thread.run_sync, listen)
            try:
                yield heard_at
            finally:
                stop.set()


@contextlib.contextmanager
def open_fleet(rig: Rig, rows: list[dict]) -> Iterator[Fleet]:
    """The upstreams know these rows."""
    folder = rig.folder / f"rabbit-{time.time_ns()}"
    folder.mkdir()
    with Rabbit(folder, virtual_hosts=2).running() as rabbit:
        yield Fleet(rig, rabbit, rows)
