"""`socialrec events requeue`."""

import json

import pika
import pytest

from socialrec.sandbox.facts import Token
from tests.service.watching import metric
from tests.support.workers import serving
from tests.support.world import eventually, new_address

pytestmark = pytest.mark.xdist_group("rabbit")

FLOW, BULK = "socialrec.flow.record.dev", "socialrec.bulk.record.dev"
DEAD = "socialrec.flow.record-dead.dev"


def bury(peer, bodies):
    with peer.channel() as channel:
        channel.confirm_delivery()
        for body in bodies:
            channel.basic_publish("", DEAD, body, pika.BasicProperties(correlation_id=b"\xff"))


async def test_good_letters_are_recorded_and_a_bad_one_dies_only_once_more(world, peer, live):
    addresses = [new_address() for _ in range(120)]
    await world.sandbox.script(*map(Token, addresses))
    async with serving(world, **live) as client:
        bury(peer, [b"junk", *(json.dumps({"tokenAddress": address}) for address in addresses)])
        done = await world.command("events", "requeue", "--json", **live)
        assert (done.returncode, json.loads(done.stdout)) == (0, {"requeued": {FLOW: 121, BULK: 0}, "complete": True})
        await metric(client, 'messages_total{outcome="stored",queue="flow"} 120.0')
        await metric(client, 'messages_total{outcome="dead",queue="flow"} 1.0')
    assert [body for _, body in peer.take(DEAD)] == [b"junk"]


async def test_a_letter_stays_dead_until_its_queue_has_taken_it(world, peer, live):
    async with serving(world, **live):
        pass
    bury(peer, [b"1", b"2"])
    with peer.channel() as channel:
        channel.queue_delete(FLOW)
    done = await world.command("events", "requeue", "--queue", "flow", **live)
    assert (done.returncode, f"there is no queue {FLOW}" in done.stderr) == (1, True)
    await eventually(lambda: peer.count(DEAD) == 2)
