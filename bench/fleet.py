"""What the service's benchmarks share: a mongod, a RabbitMQ and a sandbox, with `serve` workers between them."""

import argparse
import contextlib
import itertools
import json
import math
import os
import tempfile
import time
from pathlib import Path

import pika
import pymongo
import trio

from socialrec.local.server import using
from socialrec.sandbox.control import Sandbox, sandbox_process
from socialrec.sandbox.facts import Token
from socialrec.sandbox.samples import sample_tokens
from socialrec.sandbox.settings import sandboxed
from socialrec.settings import Settings
from tests.support.rabbit import Peer, Rabbit
from tests.support.shared import SHARED
from tests.support.workers import worker_process
from tests.support.world import World, write_tokens

_CORPUS = SHARED / "corpus" / "tokens.jsonl"
_RESULTS = Path(__file__).parent / "results"


def tokens(count=None):
    """The corpus when it is present, and samples for what it lacks."""
    corpus = [json.loads(line) for line in _CORPUS.read_bytes().splitlines()] if _CORPUS.exists() else []
    count = count or len(corpus) or 20_000
    return list(itertools.islice(itertools.chain(corpus, sample_tokens(count)), count))


class Fleet:
    """A new database, virtual host and bill."""

    def __init__(self, folder, world, rabbit):
        self.world, self.rabbit, self.db, self.sandbox = world, rabbit, world.db, world.sandbox
        self.peer = Peer(rabbit.new_url())
        self.peer.declare_flow_exchange()
        self._folder = folder

    def worker(self, **changes):
        environment = self.world.environment(amqp_url=self.peer.url, flow_exchange=self.peer.FLOW_EXCHANGE, **changes)
        return worker_process(environment)

    async def distribute(self, rows):
        file = write_tokens(self._folder / "tokens.jsonl", rows)
        done = await self.world.command("record", file, "--distribute", amqp_url=self.peer.url)
        assert done.returncode == 0, done.stderr

    async def announce(self, rows, launched_at=lambda position: None):
        """Tell the upstreams of these tokens."""
        fields = ("symbol", "twitter", "telegram", "website")
        await self.sandbox.script(
            *(
                Token(row["address"], created_at=launched_at(position), **{name: row[name] for name in fields})
                for position, row in enumerate(rows)
            )
        )

    async def feed(self, rows, per_second):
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

    async def refusals(self):
        """Requests that a rate limit or a quota refused, by provider."""
        providers = (await self.sandbox.bill()).providers
        return {name: usage.rate_limited for name, usage in providers.items() if usage.rate_limited}

    def pending(self, query=None):
        unconverged = {"due_at": {"$exists": True}, "social_urls.status": "pending"}
        return self.db.tokens.count_documents(unconverged | (query or {}))


async def until(condition, seconds):
    """False means that the time ran out."""
    with trio.move_on_after(seconds):
        while not condition():  # noqa: ASYNC110
            await trio.sleep(0.5)
        return True
    return False


def main(name, description, parts):
    """Each part is given a function that makes a Fleet. Its figures replace its own in bench/results/NAME.json."""
    parser = argparse.ArgumentParser(
        prog=f"python -m bench.{name}", description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"default: {' '.join(parts)}")
    chosen = parser.parse_args().parts
    if unknown := set(chosen) - parts.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    path = _RESULTS / f"{name}.json"
    results = json.loads(path.read_text()) if path.exists() else {}
    with (
        tempfile.TemporaryDirectory() as folder,
        using(Path(folder)) as uri,
        pymongo.MongoClient(uri, tz_aware=True) as client,
        sandbox_process() as gateway,
        Rabbit(Path(folder), virtual_hosts=2 * len(chosen) + 1).running() as rabbit,
    ):
        settings = sandboxed(Settings(mongo_uri=uri, rate_scale=math.inf), gateway=gateway, database="bench")
        world = World(settings, Sandbox(gateway), client["bench"])

        async def new_fleet(**options):
            await world.start_over()
            await world.sandbox.reset(**options)
            return Fleet(Path(folder), world, rabbit)

        for part in chosen:
            load = os.getloadavg()[0]
            results[part] = trio.run(parts[part], new_fleet) | {
                "input": "corpus" if _CORPUS.exists() else "samples",
                "machine": f"{os.cpu_count()} cores, load {load:.1f} before and {os.getloadavg()[0]:.1f} after",
            }
            print(json.dumps({part: results[part]}, indent=1), flush=True)
            _RESULTS.mkdir(exist_ok=True)
            path.write_text(json.dumps(results, indent=1) + "\n")
