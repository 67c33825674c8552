"""The news: as server-sent events, and on RabbitMQ."""

import json

import pytest

from socialrec.sandbox.facts import Tweet
from tests.support.reading import launch
from tests.support.urls import tweet
from tests.support.workers import serving
from tests.support.world import token


async def events(client, count, before=None, **options):
    """The first that many, each as its fields. `before` runs once the stream has begun."""
    found, fields = [], {}
    async with client.stream("GET", "/v1/stream", **options) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        async for line in reply.aiter_lines():
            if line:
                name, _, value = line.partition(": ")
                fields[name] = value
            elif "data" in fields:
                found.append(fields | {"data": json.loads(fields["data"])})
            elif before:
                await before()
            if len(found) == count:
                return found
            fields = fields if line else {}
    return found


async def test_the_stream_has_what_any_process_stores_and_goes_on_from_any_event(world):
    await world.record(token())
    rows = [launch(minute, tweet(1), symbol="a\n\ndata: forged") for minute in (1, 2)]

    async def happen():
        for row in rows:
            await world.record(row)
        await world.sandbox.script(Tweet("1000001", state="gone"))
        await world.refresh(*rows)

    async with serving(world) as client:
        found = await events(client, 3, happen)
        assert [each["event"] for each in found] == ["launch", "launch", "change"]
        assert [(each["data"]["address"], each["data"]["signals"]["post_reused"]) for each in found[:2]] == [
            (rows[0]["address"], 0),
            (rows[1]["address"], 1),
        ]
        assert (found[2]["data"]["kind"], found[2]["data"]["token_count"]) == ("post_deleted", 2)
        for again in (
            await events(client, 2, headers={"Last-Event-ID": found[0]["id"]}),
            await events(client, 2, params={"last": 1}),
        ):
            assert [each["id"] for each in again] == [each["id"] for each in found[1:]]
        assert (await client.get("/v1/stream", headers={"Last-Event-ID": "x"})).status_code == 400


@pytest.mark.xdist_group("rabbit")
async def test_each_change_is_published_once(world, subscriber):
    with subscriber.channel() as channel:
        channel.queue_declare("peer.changes", durable=True)
        channel.queue_bind("peer.changes", "socialRecordExchange", "token.social.changed")
    await world.record(row := token(tweet(1)))
    await world.sandbox.script(Tweet("1000001", state="gone"))
    await world.refresh(row)
    for _ in range(2):
        await world.record(amqp_url=subscriber.url)
    [(_, body)] = subscriber.take("peer.changes")
    assert (json.loads(body)["kind"], json.loads(body)["addresses"]) == ("post_deleted", [row["address"]])
