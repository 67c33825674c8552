"""`token.social.recorded`, as another service's client sees it."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
import trio

from socialrec.jsonable import iso
from socialrec.sandbox.facts import Tweet
from tests.support.rabbit import PASSWORD
from tests.support.workers import serving
from tests.support.world import eventually, token, write_tokens

pytestmark = pytest.mark.xdist_group("rabbit")

MANUAL = Path(__file__).parents[2] / "docs" / "events.md"
TWEET = "https://x.com/someone/status/1001"


def owed(world):
    return world.db.tokens.count_documents({"event": {"$exists": True}})


async def test_each_token_sends_exactly_the_six_fields_even_with_no_url(world, subscriber):
    linked, bare = token(TWEET, "https://t.me/somechannel", "https://t.me/+abcdefgh12345678"), token()
    began = iso(world.clock())
    await world.record(linked, bare, amqp_url=subscriber.url)

    messages = subscriber.take(subscriber.QUEUE)
    assert [(sent.content_type, sent.delivery_mode) for sent, _ in messages] == [("application/json", 2)] * 2
    events = {event["tokenAddress"]: event for event in (json.loads(body) for _, body in messages)}
    for row, urls, ok, platforms in ((linked, 3, 2, ["tg", "x"]), (bare, 0, 0, [])):
        recorded_at = events[row["address"]]["recordedAt"]
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", recorded_at)
        assert began <= recorded_at <= iso(world.stored(row)["stored_at"])
        assert events[row["address"]] == {
            "tokenAddress": row["address"],
            "tokenSymbol": "TEST",
            "recordedAt": recorded_at,
            "urlCount": urls,
            "okCount": ok,
            "platforms": platforms,
        }
    assert owed(world) == 0


async def test_the_consumer_in_the_manual_gets_the_event(world, subscriber):
    [code] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    consumer = await trio.lowlevel.open_process(
        [sys.executable, "-c", code], env=os.environ | {"AMQP_URL": subscriber.url}, stdout=subprocess.PIPE
    )
    try:
        row, line = token(TWEET), None
        await world.record(row, amqp_url=subscriber.url)
        while line is None:  # Nothing says when it has bound its queue.
            await world.command("events", "replay", "--from", "2020-01-01", amqp_url=subscriber.url)
            with trio.move_on_after(1):
                line = await consumer.stdout.receive_some()
        assert line.decode().startswith(row["address"])
    finally:
        consumer.kill()
        await consumer.wait()


async def test_a_move_between_settled_statuses_sends_nothing(world, subscriber):
    row = token(TWEET)
    await world.sandbox.script(Tweet("1001", state="gone"))
    await world.record(row, amqp_url=subscriber.url)
    await world.sandbox.script(Tweet("1001"))
    await world.retry("not_found", amqp_url=subscriber.url)

    assert world.entry(row)["status"] == "ok"
    assert [event["okCount"] for event in subscriber.events()] == [0]


async def test_a_shell_command_publishes_before_it_exits(world, subscriber, tmp_path):
    file = write_tokens(tmp_path / "tokens.jsonl", [token(TWEET) for _ in range(450)])
    done = await world.command("record", file, amqp_url=subscriber.url)
    assert done.returncode == 0, done.stderr
    assert (subscriber.count(subscriber.QUEUE), owed(world)) == (450, 0)


async def test_a_cancelled_host_still_publishes_what_has_converged(world, subscriber):
    with trio.CancelScope() as host:
        async with world.recorder(amqp_url=subscriber.url) as recorder:
            await recorder.submit(token())
            host.cancel()
            await trio.sleep_forever()
    assert (len(subscriber.events()), owed(world)) == (1, 0)


async def test_a_broker_that_refuses_costs_a_warning_and_the_next_run_sends_what_is_owed(world, subscriber, tmp_path):
    file = write_tokens(tmp_path / "tokens.jsonl", [token(TWEET)])
    done = await world.command("record", file, amqp_url=subscriber.url.replace(PASSWORD, "wrong-secret"))
    assert done.returncode == 0
    assert "Events still owed: 1." in done.stderr
    assert "ACCESS_REFUSED" in done.stderr
    assert "wrong-secret" not in done.stderr + done.stdout
    assert "Traceback" not in done.stderr

    await world.record(token())  # This one does not even know of the broker.
    await world.record(amqp_url=subscriber.url)
    assert (len(subscriber.events()), owed(world)) == (2, 0)


async def test_three_relays_send_each_event_once(world, subscriber):
    world.move_clock(minutes=-1)
    await world.record(*(token() for _ in range(450)))
    world.move_clock(minutes=1)
    async with (
        world.recorder(),  # So that none of them is alone.
        trio.open_nursery() as nursery,
    ):
        for _ in range(3):
            rows = [token(TWEET) for _ in range(20)]
            nursery.start_soon(lambda rows=rows: world.record(*rows, amqp_url=subscriber.url))
    assert Counter(Counter(event["tokenAddress"] for event in subscriber.events()).values()) == {1: 510}


async def test_a_worker_sends_what_a_command_without_the_broker_has_left(world, subscriber):
    async with serving(world, amqp_url=subscriber.url):
        await world.record(token())
        assert len(await eventually(subscriber.events)) == 1


async def test_replay_sends_the_same_events_of_its_range_in_order(world, subscriber):
    world.move_clock(days=-3)
    for _ in range(3):
        await world.record(*(token(TWEET) for _ in range(12)), amqp_url=subscriber.url)
        world.move_clock(days=1)
    first = [json.loads(body) for _, body in subscriber.take(subscriber.QUEUE)]
    start = iso(world.clock() - timedelta(days=2.5))

    done = await world.command("events", "replay", "--from", start, "--rate", 50, "--json", amqp_url=subscriber.url)
    assert json.loads(done.stdout)["events"] == 24
    again = subscriber.events()
    assert sorted(again, key=str) == sorted(first[12:], key=str)
    assert [event["recordedAt"] for event in again] == sorted(event["recordedAt"] for event in again)


@pytest.mark.parametrize("url", [None, "http://127.0.0.1/", "amqp://user:12/secret@127.0.0.1/"])
async def test_an_address_that_is_no_brokers_is_wrong_use_and_is_not_quoted(world, url):
    done = await world.command("events", "replay", "--from", "2025-01-01", amqp_url=url)
    assert done.returncode == 2
    assert "amqp_url" in done.stderr.lower()
    assert "secret" not in done.stderr
