"""Tokens that come in on `token.flow`."""

import json

import pytest
import trio

from socialrec.sandbox.facts import Token
from socialrec.sandbox.samples import sample_tokens
from tests.support.rabbit import PASSWORD
from tests.support.urls import tweet
from tests.support.workers import client_for, serving, worker_process
from tests.support.world import eventually, new_address

pytestmark = pytest.mark.xdist_group("rabbit")

QUEUE = "socialrec.flow.record.dev"
DEAD = "socialrec.flow.record-dead.dev"
UPSTREAMS = ("solana", "jupiter", "dexscreener", "solanatracker")


async def launch(world, **links):
    address = new_address()
    await world.sandbox.script(Token(address, symbol="LIVE", **links))
    return address


async def ended(client, outcome, count=1):
    line = f'socialrec_messages_total{{outcome="{outcome}",queue="flow"}} {count}.0'

    async def has_ended():
        return line in (await client.get("/metrics")).text

    await eventually(has_ended)


async def test_only_the_address_is_trusted_and_repeats_cost_nothing(world, subscriber, live):
    address = await launch(world, twitter="https://x.com/someone/status/1001")
    body = json.dumps({"tokenAddress": address, "symbol": "FAKE", "website": "https://fake.com"}).encode()
    async with serving(world, **live) as client:
        subscriber.send_flow(body)
        [event] = await eventually(subscriber.events)
        assert (event["tokenSymbol"], event["urlCount"], event["platforms"]) == ("LIVE", 1, ["x"])
        calls = await world.calls()
        subscriber.send_flow(*[address] * 10)
        await ended(client, "stored", 11)
    assert (await world.calls(), len(subscriber.events()), subscriber.count(QUEUE)) == (calls, 1, 0)


async def test_a_malformed_message_is_dead_lettered_with_its_reason(world, subscriber, live):
    reasons = {
        b"\xff not json": "not JSON",
        b"[" * 100_000: "not JSON",
        b"[]": "not a JSON object",
        b"{}": "no tokenAddress",
        b'{"tokenAddress": {"$ne": 1}}': "must be text",
        b'{"tokenAddress": "\\ud800"}': "not a Solana address",
        b" " * 2**21: "limit",
    }
    async with serving(world, **live) as client:
        subscriber.send_flow(*reasons, await launch(world))
        await eventually(subscriber.events)
        await ended(client, "dead", len(reasons))
    dead = {body: sent.headers["x-socialrec-reason"] for sent, body in subscriber.take(DEAD)}
    assert all(reason in dead[body] for body, reason in reasons.items())


async def test_an_address_that_the_upstream_learns_late_is_recorded(world, subscriber, live):
    late = await launch(world, state="gone")
    async with serving(world, **live, ask_again_times=1000):
        subscriber.send_flow(late, known := await launch(world))
        await eventually(subscriber.events)
        await world.sandbox.wait_for_requests("jupiter", 3)
        await world.sandbox.script(Token(late))
        await eventually(lambda: len(subscriber.events()) == 2)
    assert [event["tokenAddress"] for event in subscriber.events()] == [known, late]


async def test_an_address_that_stays_unknown_is_asked_a_few_times_and_is_then_awaited(world, subscriber, live):
    async with serving(world, **live, ask_again_times=2) as client:
        subscriber.send_flow(address := await launch(world, state="gone"))
        await ended(client, "unknown")
    assert [each.answered for each in await world.sandbox.lookups("jupiter", id=address)] == [3]
    assert [each["_id"] for each in world.db.awaited.find()] == [address]
    assert (world.db.tokens.count_documents({}), subscriber.events(), subscriber.count(DEAD)) == (0, [], 0)


async def test_an_upstream_outage_loses_no_message_and_uses_up_no_try(world, subscriber, live):
    for upstream in UPSTREAMS:
        await world.sandbox.fail(upstream, 503)
    async with serving(world, **live, ask_again_times=0) as client:
        subscriber.send_flow(await launch(world, twitter=tweet(1)))
        await ended(client, "postponed", 3)
        await world.sandbox.heal()
        assert [event["okCount"] for event in await eventually(subscriber.events)] == [1]


async def test_a_message_whose_token_is_not_stored_yet_stays_in_the_queue(world, peer, live):
    for upstream in UPSTREAMS:
        await world.sandbox.fail(upstream, "hang")
    async with serving(world, **live):
        peer.send_flow(await launch(world))
        await world.sandbox.wait_for_requests("jupiter")
    await eventually(lambda: peer.count(QUEUE) == 1)


async def test_a_missing_upstream_exchange_is_reported_and_waited_for_but_never_made(world, peer, live, caplog):
    peer.FLOW_EXCHANGE = "lateExchange"
    async with serving(world, **live | {"flow_exchange": "lateExchange"}) as client:
        reply = await client.get("/readyz")
        assert (reply.status_code, reply.json()["checks"]["rabbitmq_flow"]) == (503, False)
        assert reply.json()["checks"]["rabbitmq_events"]
        assert "no exchange 'lateExchange'" in caplog.text
        peer.declare_flow_exchange()

        async def is_ready():
            return (await client.get("/readyz")).status_code == 200

        await eventually(is_ready)


async def test_queues_have_no_suffix_in_prod_and_a_deleted_one_comes_back(world, subscriber, live, caplog):
    async with serving(world, **live, env="prod"):
        with subscriber.channel() as channel:
            channel.queue_delete("socialrec.flow.record")
        await eventually(lambda: "is down" in caplog.text)
        address = await launch(world)
        await eventually(lambda: subscriber.send_flow(address) or subscriber.events())


async def test_no_event_is_lost_to_a_broker_restart_and_a_killed_worker(world, rabbit, subscriber, live):
    addresses = [row["address"] for row in sample_tokens(200)]
    environment = world.environment(**live, lease_seconds=2, timer_seconds=0.5, apify_linger_seconds=0.2)
    await world.sandbox.fail("twitterapi", "hang")
    async with worker_process(environment) as doomed:
        subscriber.send_flow(*addresses[:100])
        await world.sandbox.wait_for_requests("twitterapi")
    async with worker_process(environment) as survivor, client_for(survivor.url) as client:
        subscriber.send_flow(*addresses[100:])
        await trio.to_thread.run_sync(rabbit.kill)
        await world.sandbox.heal()
        await eventually(lambda: b"is down" in survivor.log)
        assert (await client.get("/readyz")).status_code == 503
        await trio.to_thread.run_sync(rabbit.start)
        await eventually(lambda: {event["tokenAddress"] for event in subscriber.events()} == set(addresses))
        assert await survivor.stop() == 0
    assert PASSWORD.encode() not in doomed.log + survivor.log
    assert b"Traceback" not in survivor.log, survivor.log.decode()
    await world.assert_clean()


async def test_launches_outlast_upstreams_that_answer_nothing(world, subscriber, live):
    for upstream in UPSTREAMS:
        await world.sandbox.fail(upstream, "missing")
    addresses = [await launch(world, twitter=tweet(number)) for number in range(20)]
    async with serving(world, **live, ask_again_times=0) as client:
        for address in addresses:
            subscriber.send_flow(address)
        await world.sandbox.wait_for_requests("jupiter", 4)
        await world.sandbox.heal()
        await eventually(lambda: len(subscriber.events()) == 20)
        assert "socialrec_tokens_awaited 0.0" in (await client.get("/metrics")).text
    assert {event["okCount"] for event in subscriber.events()} == {1}
