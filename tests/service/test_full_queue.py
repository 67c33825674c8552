"""A queue at its `max-length` makes the broker refuse a publish that the other queues have taken."""

import json
import subprocess
from collections import Counter
from functools import partial

import pytest
import trio

from tests.service.watching import metric
from tests.support.workers import serving
from tests.support.world import command_line, eventually, token, write_tokens

pytestmark = pytest.mark.xdist_group("rabbit")

FULL = "peer.full"


def owed(world):
    return world.db.tokens.count_documents({"event": {"$exists": True}})


def copies(events):
    """How many tokens came once, twice, and so on."""
    return Counter(Counter(event["tokenAddress"] for event in events).values())


async def test_the_others_get_each_event_at_once_and_the_full_queue_when_it_has_room(world, subscriber, caplog):
    subscriber.subscribe_with_limit(FULL, 220)
    await world.record(*(token() for _ in range(430)))
    await world.record(amqp_url=subscriber.url)
    assert (copies(subscriber.events()), owed(world)) == ({1: 430}, 210)
    assert (caplog.text.count("refuses events"), caplog.text.count("is down")) == (1, 0)

    first = subscriber.take(FULL)
    world.move_clock(minutes=1)
    await world.record(amqp_url=subscriber.url)
    assert copies(json.loads(body) for _, body in first + subscriber.take(FULL)) == {1: 430}
    assert (copies(subscriber.events()), owed(world)) == ({1: 220, 2: 210}, 0)


async def test_a_queue_that_stays_full_costs_the_others_one_repeat_a_pause_over_all_relays(world, subscriber):
    subscriber.subscribe_with_limit(FULL, 0)
    settings = {"amqp_url": subscriber.url, "ask_again_seconds": 3600}
    await world.record(*(token() for _ in range(20)), **settings)
    world.move_clock(hours=2)
    await world.record(**settings)
    async with serving(world, **settings) as client:
        await metric(client, "events_owed 20.0")
        assert (await client.get("/readyz")).status_code == 200
    for _ in range(2):
        await world.record(token(), **settings)
    assert copies(subscriber.events()) == {1: 21, 2: 1}


async def test_replay_goes_on_and_leaves_the_refused_to_a_worker(world, subscriber, live):
    await world.record(*(token() for _ in range(30)), amqp_url=subscriber.url)
    subscriber.take(subscriber.QUEUE)
    subscriber.subscribe_with_limit(FULL, 18)
    done = await world.command("events", "replay", "--from", "2020-01-01", "--json", **live)
    report = json.loads(done.stdout)
    assert (done.returncode, report["events"], report["refused"], report["complete"]) == (3, 18, 12, True)
    assert copies(subscriber.events()) == {1: 30}

    first = subscriber.take(FULL)
    async with serving(world, **live):
        await eventually(lambda: not owed(world))
    assert copies(json.loads(body) for _, body in first + subscriber.take(FULL)) == {1: 30}


async def test_a_distributed_job_waits_for_room_and_sends_no_parcel_twice(world, rabbit, peer, tmp_path):
    queue, rows, parcels = "socialrec.bulk.record.dev", [token() for _ in range(600)], []
    file = write_tokens(tmp_path / "tokens.jsonl", rows)
    await rabbit.limit(peer.url, queue, 1)

    def addresses():
        parcels.extend(json.loads(body) for _, body in peer.take(queue))
        return [row["address"] for parcel in parcels for row in parcel["rows"]]

    command = command_line("record", file, "--distribute")
    options = {"env": world.environment(amqp_url=peer.url), "stderr": subprocess.PIPE}
    async with trio.open_nursery() as nursery:
        process = await nursery.start(partial(trio.run_process, command, **options))
        said = b""
        while b"refuses messages" not in said:
            said += await process.stderr.receive_some() or pytest.fail(said.decode())
        await eventually(lambda: len(addresses()) >= 600)
    assert sorted(addresses()) == sorted(row["address"] for row in rows)
