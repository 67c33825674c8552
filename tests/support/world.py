"""The real pipeline on a real mongod, against the sandbox, with a clock that can be moved."""

import itertools
import json
import os
import subprocess
import sys
from datetime import timedelta

import attrs
import trio

from socialrec import open_recorder
from socialrec.config import PREFIX
from socialrec.model import utc_now
from socialrec.pipeline.catalog import Catalog
from socialrec.platforms import all_keys
from socialrec.reports.verify import verify
from socialrec.settings import Policy
from socialrec.store import open_database
from socialrec.upkeep.reparse import reparse
from tests.support.emptied import empty

_numbers = itertools.count(1)


def new_address():
    """32 bytes: with 44 characters, one that starts with T would have 33. Later ones sort later."""
    return "Token" + f"{next(_numbers):038}".translate(str.maketrans("0123456789", "opqrstuvwx"))


def token(*urls, **columns):
    """A row with a new address and these links."""
    return {"address": new_address(), "symbol": "TEST", "links": list(urls), **columns}


def with_changes(settings, **changes):
    """`changes` are named like the fields of Settings and Policy."""
    policy = {name: changes.pop(name) for name in attrs.fields_dict(Policy) if name in changes}
    return attrs.evolve(settings, policy=attrs.evolve(settings.policy, **policy), **changes)


class World:
    def __init__(self, settings, sandbox, db):
        self.settings, self.sandbox, self.db = settings, sandbox, db
        self.moved = timedelta()
        self.processes = []

    def clock(self):
        return utc_now() + self.moved

    def move_clock(self, **by):
        self.moved += timedelta(**by)

    def recorder(self, source=None, **changes):
        return open_recorder(with_changes(self.settings, **changes), source=source, clock=self.clock)

    async def record(self, *rows, **changes):
        """Record the rows together, in a recorder of their own, and give the summary."""
        async with self.recorder(**changes) as recorder:
            return await recorder.record_many(rows)

    async def entry_for(self, url, **changes):
        """Record a new token with this one link, and give its stored entry with `address` added."""
        row = token(url)
        await self.record(row, **changes)
        return self.entry(row)

    async def retry(self, *reopen, **changes):
        async with self.recorder(**changes) as recorder:
            return await recorder.retry(reopen=reopen)

    async def refresh(self, *rows, **changes):
        async with self.recorder(**changes) as recorder:
            return await recorder.refresh(rows)

    def stored(self, row):
        return self.db.tokens.find_one({"address": row["address"]})

    def entry(self, row, position=0):
        return self.stored(row)["social_urls"][position] | {"address": row["address"]}

    def observations(self, target):
        """As stored, oldest first."""
        return list(self.db.observations.find({"target": target}).sort("observed_at"))

    def links(self, row):
        """The links of a row or an entry, nearest first."""
        return list(self.db.token_links.find({"token_address": row["address"]}).sort(["link_depth", "object_id"]))

    def graph(self):
        """What must be the same however the tokens came in: statuses, object keys and links."""
        db = self.db
        return {
            "statuses": {t["address"]: [(e["url"], e["status"]) for e in t["social_urls"]] for t in db.tokens.find()},
            "objects": {
                row["_id"] for name in ("contents", "accounts", "venues") for row in db[name].find({}, {"_id": 1})
            },
            "links": {
                (k["token_address"], k["entry_url"], k["object_id"], k["link_depth"]) for k in db.token_links.find()
            },
        }

    def documents(self, *collections):
        """By collection and id, without the counts and marks of writes."""
        return {
            name: {row["_id"]: row for row in self.db[name].find({}, {"rev": 0, "write": 0})} for name in collections
        }

    async def reparse(self, **options):
        async with open_database(self.settings, write=True) as database:
            return await reparse(database, self.settings, clock=self.clock, **options)

    async def start_over(self):
        """An empty database and a new bill. What was scripted stays."""
        empty(self.db)
        await self.sandbox.clear_bill()

    async def calls(self, provider=None):
        """By the sandbox's own count."""
        bill = await self.sandbox.bill()
        return (bill[provider] if provider else bill).calls

    async def paid_twice(self):
        """The targets that a paid provider answered more than once. Probes are asked again by design."""
        probes = {service.probe.key.lower() for service in Catalog(self.settings).services.values() if service.probe}
        repeated = [
            each for name in ("twitterapi", "apify") for each in await self.sandbox.lookups(name, repeated=True)
        ]
        return [each for each in repeated if each.id.lower() not in probes]

    async def assert_clean(self):
        async with open_database(self.settings) as database:
            assert (await verify(database)).violations == ()

    def environment(self, **changes):
        """For a `socialrec` process on this database and sandbox. A value of None unsets a setting."""
        names = ("mongo_uri", "database", "gateway", "rate_scale", "expand_seconds", *all_keys())
        names += ("solana_tracker_api_key",)
        values = {name: getattr(self.settings, name) for name in names} | {"daily_budget": 1000} | changes
        return os.environ | {PREFIX + name.upper(): str(value) for name, value in values.items() if value is not None}

    async def command(self, *arguments, stdin=b"", **changes):
        """Run `socialrec` to its end. The result has `returncode`, and `stdout` and `stderr` as text."""
        done = await trio.run_process(
            command_line(*arguments),
            stdin=stdin,
            capture_stdout=True,
            capture_stderr=True,
            check=False,
            env=self.environment(**changes),
        )
        return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())


def command_line(*arguments):
    return [sys.executable, "-m", "socialrec", *map(str, arguments)]


def write_tokens(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


async def eventually(condition, seconds=60):
    """Wait for a condition, plain or async. The limit only turns a hang into a failure."""
    with trio.fail_after(seconds):
        while True:
            value = condition()
            if value := await value if hasattr(value, "__await__") else value:
                return value
            await trio.sleep(0.02)
