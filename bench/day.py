"""A simulated day of launches with second looks, what they do to first looks, and how soon a webhook hears.

python -m bench.day [changes] [first-looks] [webhook] [--launches N] [--speed N]
"""

import argparse
import contextlib
import itertools
import random
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import attrs
import pymongo
import trio

from socialrec.local.mongo import builtin_mongo
from socialrec.sandbox import open_sandbox
from socialrec.sandbox.facts import Fact, Page, Token, Tweet, XUser
from socialrec.sandbox.options import PROVIDERS
from socialrec.sandbox.samples import sample_tokens
from tests.support.hooks import Hook, with_timer
from tests.support.urls import tiktok
from tests.support.world import World, command_line

DAY, LAUNCHES_A_DAY = 86_400, 44_000
WITH_EVENT = 20
"""One token in so many has something happen to it."""
EVENT_SECONDS = (300, 1800, 18_000)
BAD_HOURS = {
    0.2: ("fxtwitter", "missing"),
    0.4: ("telegram", "missing"),
    0.6: ("jupiter", "missing"),
    0.8: ("web", "drop"),
}


class Event(NamedTuple):
    at: float
    kind: str
    address: str
    target: str | None
    """A look can see the event only if this was observed before it."""
    then: Fact


@contextlib.asynccontextmanager
async def open_world(**options: Any) -> AsyncIterator[World]:
    async with open_sandbox(launch_seconds=None, **options) as sandbox, contextlib.AsyncExitStack() as stack:
        uri = sandbox.settings.mongo_uri or await stack.enter_async_context(builtin_mongo(sandbox.settings.home))
        client = stack.enter_context(pymongo.MongoClient(uri, tz_aware=True))
        yield World(attrs.evolve(sandbox.settings, mongo_uri=uri), sandbox, client[sandbox.settings.database])


@contextlib.contextmanager
def worker(world: World, *arguments: str, **settings: object) -> Iterator[subprocess.Popen[bytes]]:
    command, environment = command_line("serve", "--port", 0, *arguments), world.environment(**settings)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline().startswith(b"Ready")
        try:
            yield process
        finally:
            process.terminate()


def sped_up(speed: float, *looks: float) -> dict[str, object]:
    return {
        "second_looks": ",".join(f"{seconds / speed:.3f}s" for seconds in looks) or "off",
        "backoff_minutes": 60 / speed,
        "timer_seconds": max(30 / speed, 1),
        "apify_linger_seconds": 30 / speed,
    }


def launches(count: int, speed: float, start: float) -> list[Token]:
    """On whole seconds, since the chain's clock has no others."""
    return [
        Token(
            row["address"],
            created_at=datetime.fromtimestamp(int(start + index * DAY / LAUNCHES_A_DAY / speed), UTC),
            graduated=False,
            **{name: row[name] for name in ("twitter", "telegram", "website")},
        )
        for index, row in enumerate(sample_tokens(count))
    ]


def with_event(token: Token, number: int, at: float) -> tuple[list[Fact], Event]:
    post, user = Tweet(str(10**12 + number)), XUser(f"event_{number}", user_id=str(10**12 + number), bio="Soon")
    page, handle = Page(f"https://event-{number}.xyz/", title="Frog"), f"x_profile:{user.id}"
    links = (
        {"twitter": f"https://x.com/i/status/{post.id}"},
        {"twitter": f"https://x.com/{user.id}"},
        {"website": page.id},
    )
    tweeting, having, hosting = (attrs.evolve(token, **link) for link in links)
    change, site = attrs.evolve, f"page:event-{number}.xyz"
    kind, target, before, then = (
        ("link_added", None, [change(token, twitter=None), post], tweeting),
        ("graduated", None, [token], change(token, graduated=True)),
        ("post_deleted", f"x_tweet:{post.id}", [tweeting, post], change(post, state="gone")),
        ("account_renamed", handle, [having, user], change(user, id=f"later_{number}")),
        ("account_suspended", handle, [having, user], change(user, state="suspended")),
        ("handle_changed_owner", handle, [having, user], change(user, user_id=str(2 * 10**12 + number))),
        ("profile_changed", handle, [having, user], change(user, bio="Launched")),
        ("link_live", site, [hosting, change(page, state="gone")], page),
        ("site_changed", site, [hosting, page], change(page, title="Toad")),
        ("site_gone", site, [hosting, page], change(page, state="gone")),
    )[number % 10]
    return before, Event(at, kind, token.id, target, then)


def megabytes(process: subprocess.Popen[bytes]) -> int:
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 // 10**6


async def wait_until_quiet(world: World) -> None:
    before = -1
    while (now := world.db.observations.estimated_document_count()) != before:
        before = now
        await trio.sleep(6)


async def changes(count: int, speed: float) -> None:
    length, start, chance = count * DAY / LAUNCHES_A_DAY / speed, time.time() + 15, random.Random(0)
    facts, events = list[Fact](), list[Event]()
    for index, token in enumerate(launches(count, speed, start)):
        own, at = [token], token.created_at.timestamp() + chance.choice(EVENT_SECONDS) / speed
        if index % WITH_EVENT == 0:
            own, event = with_event(token, index // WITH_EVENT, min(at, start + length + 5))
            events.append(event)
        facts += own
    async with open_world(rate_scale=speed, latency=0.1 / speed) as world:
        await world.sandbox.script(*facts)
        settings, happened, memory = sped_up(speed, 60, 600, 3600), {}, []
        with worker(world, "--watch", **settings) as first, worker(world, **settings) as second:
            coming, hours = sorted(events, key=lambda event: -event.at), dict(BAD_HOURS)
            while coming or time.time() < start + length + 5:
                await trio.sleep(0.25)
                due = [coming.pop() for _ in range(sum(event.at <= time.time() for event in coming))]
                happened |= dict.fromkeys((event.address for event in due), datetime.now(UTC))
                await world.sandbox.script(*(event.then for event in due))
                share = (time.time() - start) / length
                for at in [at for at in hours if at <= share]:
                    await world.sandbox.fail(*hours.pop(at), seconds=min(3600 / speed, length / 24))
                if share >= (len(memory) + 1) / 8 and len(memory) < 8:
                    memory.append(megabytes(first) + megabytes(second))
            with trio.move_on_after(length / 4):  # A machine that is too slow for the speed leaves a gap to fill.
                while world.db.tokens.estimated_document_count() < count:  # noqa: ASYNC110
                    await trio.sleep(1)
        # The look after a day is made for all at once, under the same limits, by a worker whose clock is a day ahead.
        world.db.duties.drop()
        world.move_clock(days=2)
        async with with_timer(world, second_looks=["1d"], backoff_minutes=60 / speed):
            await wait_until_quiet(world)
        await report(world, events, happened, count)
        print(f"Memory of both workers at each eighth of the day: {', '.join(map(str, memory))} MB")


async def report(world: World, events: list[Event], happened: dict[str, datetime], count: int) -> None:
    def could_be_seen(event: Event) -> bool:
        before = {"observed_at": {"$lt": happened[event.address]}, "status": {"$in": ["ok", "not_found"]}}
        about, find = {"target": event.target or f"token:{event.address}"}, world.db.observations.find_one
        # What a token's first profile already shows is no change.
        shown = {"facts.links" if event.kind == "link_added" else "facts.graduated": {"$exists": True}}
        is_in_first = find(about | shown | {"cause": "first", "observed_at": {"$gt": happened[event.address]}})
        return bool(find(about | before)) and not is_in_first

    found = Counter((each["kind"], address) for each in world.db.changes.find() for address in each["addresses"])
    true = {(event.kind, event.address) for event in events}
    visible = {(event.kind, event.address) for event in events if could_be_seen(event)}
    missed, false = visible - found.keys(), found.keys() - true
    print(f"{world.db.tokens.count_documents({}):,} of {count:,} launches stored, with {len(events):,} events.")
    twice = found.total() - len(found)
    print(f"A look could see {len(visible):,}: {len(missed)} missed, {len(false)} false, {twice} twice.")
    for name, wrong in (("Missed", missed), ("False", false)):
        for kind, own in itertools.groupby(sorted(wrong), key=lambda each: each[0]):
            addresses = [address for _, address in own]
            print(f"  {name}: {len(addresses)} {kind}, such as of {addresses[0]}")
    bill, late = (
        await world.sandbox.bill(),
        {
            event.then.twitter.rpartition("/")[2]
            for event in events
            if event.kind == "link_added" and (event.kind, event.address) in found
        },
    )
    bought = [each for each in await world.sandbox.lookups("twitterapi") if each.id in late]
    missing = {id.partition(":")[2] for id in world.db.observations.distinct("target", {"status": {"$ne": "ok"}})}
    repeats = Counter(each.id in missing for each in await world.paid_twice())
    print(f"Bill ${bill.usd}: {len(bought)} late links bought, and {repeats[False]} targets paid twice", end=" ")
    print(f"besides {repeats[True]} that were asked about again after bad news.")
    print("Requests:", ", ".join(f"{name} {bill[name].requests:,}" for name in PROVIDERS if bill[name].requests))
    stats = world.db.command("dbStats")
    print(f"Store: {stats['dataSize'] / 1e6:,.0f} MB of documents, {stats['totalSize'] / 1e6:,.0f} MB on disk.")


def spread(seconds: list[float]) -> str:
    return f"p99 {statistics.quantiles(seconds, n=100)[-1]:.3f} s, median {statistics.median(seconds):.3f} s"


async def first_looks() -> None:
    """The same half hour with and without second looks, which come early so that each token has all four in it."""
    speed, count = 15, LAUNCHES_A_DAY // 48
    for looks in ((), (60, 120, 180, 240)):
        async with open_world(rate_scale=speed, latency=0.1) as world:
            await world.sandbox.script(*launches(count, speed, start := time.time() + 6))
            with worker(world, "--watch", x_api_key=None, **sped_up(speed, *looks)):
                await trio.sleep(start + 1800 / speed + 3 - time.time())
            tokens = list(world.db.tokens.find())
            met = {id for token in tokens for entry in token["social_urls"] for id in entry.get("observations", ())[:1]}
            query = {"_id": {"$in": list(met)}, "provider": {"$in": ["fxtwitter", "web", "telegram"]}}
            at = {each["_id"]: each["observed_at"] for each in world.db.observations.find(query)}
            waits = [
                wait
                for token in tokens
                for entry in token["social_urls"]
                for id in entry.get("observations", ())[:1]
                if id in at and entry.get("looks", [[id]])[0][0] == id
                if (wait := (at[id] - token["first_transfer_at"]).total_seconds()) > 0
            ]
            print(f"{len(waits)} first looks with {len(looks)} second looks: {spread(waits)}")


async def webhook() -> None:
    """Ten launches a second for a minute, each with a reused account of its own and a TikTok link."""
    async with open_world(latency=0.1, apify_run_seconds=20, plain=True) as world:
        rows = list(sample_tokens(1200))
        earlier = [
            {"address": row["address"], "created_at": "2025-01-01", "twitter": f"@frog_{n}"}
            for n, row in enumerate(rows[600:])
        ]
        await world.record(*earlier)
        start = time.time() + 6
        at = {row["address"]: start + n / 10 for n, row in enumerate(rows[:600])}
        await world.sandbox.script(
            *(
                Token(
                    address,
                    created_at=datetime.fromtimestamp(at[address], UTC),
                    twitter=f"@frog_{n}",
                    website=tiktok(n),
                )
                for n, address in enumerate(at)
            )
        )
        with Hook() as hook, TemporaryDirectory() as folder:
            rule = f'[[rules]]\nname = "reused"\nwhen = {{ account_reused = {{ min = 1 }} }}\nwebhook = "{hook.url}"'
            await trio.Path(config := f"{folder}/socialrec.toml").write_text(rule)
            with worker(world, "--watch", config=config):
                await trio.sleep(start + 62 - time.time())
        waits = [heard - at[body["address"]] for body, heard in zip(hook.bodies, hook.times, strict=True)]
        print(f"{len(waits)} of 600 launches reached the webhook: {spread(waits)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=["changes", "first-looks", "webhook"])
    parser.add_argument("--launches", type=int, default=LAUNCHES_A_DAY)
    parser.add_argument("--speed", type=float, default=50, help="Simulated seconds to a real one, limits included.")
    given = parser.parse_args()
    parts = {"changes": partial(changes, given.launches, given.speed), "first-looks": first_looks, "webhook": webhook}
    for name in given.parts or parts:
        trio.run(parts[name])


if __name__ == "__main__":
    main()
