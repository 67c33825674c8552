"""`--distribute`, and the workers that take it."""

import json
from decimal import Decimal

import pytest

from socialrec.sandbox.facts import Token
from socialrec.sandbox.samples import sample_tokens
from tests.support.workers import serving
from tests.support.world import eventually, new_address, token, write_tokens

pytestmark = pytest.mark.xdist_group("rabbit")

QUEUE = "socialrec.bulk.record.dev"


@pytest.fixture
def distribute(world, peer, tmp_path):
    async def distribute(rows, *flags):
        file = write_tokens(tmp_path / "tokens.jsonl", rows)
        return await world.command("record", file, "--distribute", "--json", *flags, amqp_url=peer.url)

    return distribute


def converged(world):
    return world.db.tokens.count_documents({"social_recorded_at": {"$ne": None}})


def profiles(count):
    return [token(f"https://x.com/person{number}") for number in range(count)]


async def test_two_workers_store_the_same_graph_as_one_command_and_pay_nothing_twice(world, peer, distribute):
    rows = list(sample_tokens(300))
    await world.record(*rows)
    alone = world.graph()
    await world.start_over()

    done = await distribute([*rows, {"address": "junk"}])
    assert (done.returncode, json.loads(done.stdout)) == (3, {"tokens": 300, "rejected": 1, "queue": QUEUE})
    assert await world.calls() == 0
    async with serving(world, amqp_url=peer.url), serving(world, amqp_url=peer.url):
        await eventually(lambda: converged(world) == 300)
    assert world.graph() == alone
    assert (await world.sandbox.bill()).paid_repeats == 0


async def test_a_job_keeps_its_budget_and_is_not_finished_while_it_is_queued(world, peer, distribute):
    rows = profiles(150)
    await distribute(rows, "--budget", "0.01", "--budget-name", "old")
    assert not world.db.budgets.find_one("job:old")["input_done"]
    async with serving(world, amqp_url=peer.url):
        await eventually(lambda: world.db.budgets.find_one("job:old")["input_done"])
        untouched = {"social_urls": {"$elemMatch": {"status": "pending", "reason": None}}}
        await eventually(lambda: not world.db.tokens.count_documents(untouched))
        assert Decimal("0.009") < (await world.sandbox.bill()).usd <= Decimal("0.01")
        assert world.db.tokens.distinct("budget") == ["old"]

        await distribute(rows, "--budget", "1", "--budget-name", "old")
        await eventually(lambda: converged(world) == 150)
    assert world.db.budgets.distinct("_id") == ["job:old"]


async def test_a_full_worker_leaves_the_rest_queued_and_still_records_live_tokens(world, subscriber, live, distribute):
    await distribute(profiles(800))
    await world.sandbox.script(Token(address := new_address(), website="https://live-token.com"))
    await world.sandbox.fail("twitterapi", "hang")
    async with serving(world, **live, bulk_window=100):
        await world.sandbox.wait_for_requests("twitterapi")
        subscriber.send_flow(address)
        assert [event["tokenAddress"] for event in await eventually(subscriber.events)] == [address]
        assert subscriber.count(QUEUE) >= 4
        await world.sandbox.heal()
        await eventually(lambda: converged(world) == 801)


async def test_addresses_outlast_an_upstream_outage_and_a_bad_parcel_is_set_aside(world, peer, live, distribute):
    await distribute([{"address": row["address"]} for row in sample_tokens(30)])
    with peer.channel() as channel:
        channel.basic_publish("", QUEUE, b'{"id": "1", "budget": null, "rows": [{"address": "x", "y": 1}]}')
    for upstream in ("solana", "jupiter", "dexscreener", "solanatracker"):
        await world.sandbox.fail(upstream, 503, times=10)
    async with serving(world, **live):
        await eventually(lambda: converged(world) == 30)
    [(sent, _)] = peer.take("socialrec.bulk.record-dead.dev")
    assert "not a parcel" in sent.headers["x-socialrec-reason"]


async def test_a_backfill_is_distributed_up_to_its_limit(world, peer):
    times = "--from", "2025-06-01T00:00", "--to", "2025-06-01T01:00"
    done = await world.command("backfill", *times, "--limit", 25, "--distribute", amqp_url=peer.url)
    assert "Put 25 tokens" in done.stdout
    async with serving(world, amqp_url=peer.url):
        await eventually(lambda: converged(world) == 25)


@pytest.mark.parametrize("flag", ["--sandbox", "--no-paid", "--cap=apify=1"])
async def test_a_flag_that_the_workers_would_ignore_is_wrong_use(distribute, flag):
    done = await distribute([token()], flag)
    assert done.returncode == 2
    assert "cannot go with" in done.stderr


async def test_a_policy_from_the_environment_is_refused_like_its_flag(world, peer):
    row = json.dumps(profiles(1)[0]).encode()
    done = await world.command("record", "-", "--distribute", stdin=row, amqp_url=peer.url, paid="false")
    assert done.returncode == 2 and "paid" in done.stderr
