"""Under a disk or memory alarm, RabbitMQ reads nothing more from a connection that has published."""

import json

import pytest

from socialrec.sandbox.facts import Token
from tests.service.watching import WEBHOOK, metric
from tests.support.workers import serving
from tests.support.world import eventually, new_address, token

pytestmark = pytest.mark.xdist_group("rabbit")

FLOW, BULK = "socialrec.flow.record.dev", "socialrec.bulk.record.dev"
ALERT = "socialrec.social-recorded.namesilo-alert.dev"


async def test_intake_goes_on_and_publishing_waits_and_says_so(world, rabbit, subscriber, live, monkeypatch, caplog):
    monkeypatch.setattr("socialrec.broker.flow._PREFETCH", 10)  # So that the later tokens need acks to arrive.
    settings = live | {"slack_webhook_url": WEBHOOK, "ask_again_times": 1}
    async with serving(world, **settings):
        pass
    unknown, known = new_address(), [new_address() for _ in range(30)]
    await world.sandbox.script(Token(unknown, state="gone"), *map(Token, known))
    subscriber.send_flow(b"junk", unknown, *known)
    parcel = {"id": "1", "budget": None, "rows": [{"address": new_address(), "links": []}]}
    with subscriber.channel() as channel:
        channel.confirm_delivery()
        for queue, good in ((BULK, parcel), (ALERT, {"tokenAddress": unknown})):
            for body in (*[b"junk"] * 4, json.dumps(good)):
                channel.basic_publish("", queue, body)

    async with rabbit.alarm("disk") as end_alarm, serving(world, **settings) as client:
        for part in ("flow", "bulk", "alert", "events"):
            await metric(client, f'broker_blocked{{connection="{part}"}} 1.0')
            await metric(client, f'broker_up{{connection="{part}"}} 0.0')
        await metric(client, 'messages_total{outcome="stored",queue="flow"} 30.0')
        await metric(client, 'messages_total{outcome="stored",queue="bulk"} 1.0')
        await metric(client, 'messages_total{outcome="no_alert",queue="alert"} 1.0')
        assert (await client.get("/readyz")).status_code == 503

        await world.record(token(), amqp_url=subscriber.url)  # It ends, though it cannot publish.
        assert "Events still owed" in caplog.text
        assert "low on disk" in caplog.text

        await end_alarm()
        await metric(client, 'messages_total{outcome="unknown",queue="flow"} 1.0')
        for part, count in (("flow", 1), ("bulk", 4), ("alert", 4)):
            await metric(client, f'messages_total{{outcome="dead",queue="{part}"}} {count}.0')
        await eventually(lambda: {event["tokenAddress"] for event in subscriber.events()} >= set(known))
        assert (await client.get("/readyz")).status_code == 200
    assert "is down" not in caplog.text
    assert subscriber.count("socialrec.flow.record-dead.dev") == 1
