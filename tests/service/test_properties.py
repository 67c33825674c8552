"""Messages that RabbitMQ passes on, but whose properties the client library cannot decode."""

import json
import struct

import pika
import pytest

from socialrec.sandbox.facts import Token
from tests.service.watching import WEBHOOK, metric
from tests.support.workers import serving
from tests.support.world import new_address

pytestmark = pytest.mark.xdist_group("rabbit")


def sized(data):
    return struct.pack(">I", len(data)) + data


def field(name, value):
    return bytes([len(name)]) + name + value


class Headers(pika.BasicProperties):
    """A table that pika itself would not write."""

    def __init__(self, table):
        super().__init__()
        self._table = table

    def encode(self):
        return [struct.pack(">H", self.FLAG_HEADERS), sized(self._table)]


def nested(depth):
    value = b"V"
    for _ in range(depth):
        value = b"A" + sized(value)
    return value


MICROSECONDS = 1_790_000_000_000_000
FAR_TIME = b"T" + struct.pack(">Q", MICROSECONDS)
TEXTS = "correlation_id", "message_id", "content_type", "content_encoding", "reply_to", "type", "app_id", "cluster_id"
ODD = {
    "microseconds": pika.BasicProperties(timestamp=MICROSECONDS),
    "largest time": pika.BasicProperties(timestamp=2**64 - 1),
    "delivery mode": pika.BasicProperties(delivery_mode=7),
    **{name: pika.BasicProperties(**{name: b"\xff\xfe\x00"}) for name in TEXTS},
    "header name": Headers(field(b"\xff", b"V")),
    "header text": Headers(field(b"a", b"S" + sized(b"\xff"))),
    "header time": Headers(field(b"a", FAR_TIME)),
    "inner name": Headers(field(b"a", b"F" + sized(field(b"\xff", b"V")))),
    "deep header": Headers(field(b"a", nested(2000))),
    "our header": Headers(field(b"x-socialrec-asked", FAR_TIME)),
}


async def test_odd_properties_cost_nothing_on_any_queue(world, peer, live, caplog):
    flow, bulk = ({name: new_address() for name in ODD} for _ in range(2))
    by_odd_key = new_address()
    await world.sandbox.script(*(Token(address) for address in (by_odd_key, *flow.values())))
    settings = live | {"flow_key": "token.*", "slack_webhook_url": WEBHOOK}
    async with serving(world, **settings) as client:
        with peer.channel() as channel:
            channel.confirm_delivery()
            channel.basic_publish(peer.FLOW_EXCHANGE, b"token.\xff", json.dumps({"tokenAddress": by_odd_key}))
            for name, properties in ODD.items():
                body = json.dumps({"tokenAddress": flow[name]})
                parcel = json.dumps({"id": name, "budget": None, "rows": [{"address": bulk[name], "links": []}]})
                channel.basic_publish(peer.FLOW_EXCHANGE, "token.flow", body, properties)
                channel.basic_publish("socialRecordExchange", "token.social.recorded", body, properties)
                channel.basic_publish("", "socialrec.bulk.record.dev", parcel, properties)
        await metric(client, f'messages_total{{outcome="stored",queue="flow"}} {len(ODD) + 1}.0')
        await metric(client, f'messages_total{{outcome="stored",queue="bulk"}} {len(ODD)}.0')
        await metric(client, f'messages_total{{outcome="no_alert",queue="alert"}} {3 * len(ODD) + 1}.0')
    assert set(world.db.tokens.distinct("_id")) == {by_odd_key, *flow.values(), *bulk.values()}
    assert "is down" not in caplog.text


async def test_our_header_is_read_from_behind_headers_of_every_type(world, peer, live):
    sizes = {b"tbB": 1, b"su": 2, b"Iif": 4, b"D": 5, b"ldT": 8, b"V": 0}
    values = [bytes([kind]) + bytes(size) for kinds, size in sizes.items() for kind in kinds]
    values += [FAR_TIME, nested(3), b"S" + sized(b"\xff"), b"x" + sized(b"\xff"), b"F" + sized(field(b"\xff", b"V"))]
    table = b"".join(field(b"a%d" % number, value) for number, value in enumerate(values))
    await world.sandbox.script(Token(address := new_address(), state="gone"))
    async with serving(world, **live, ask_again_times=5) as client:
        with peer.channel() as channel:
            properties = Headers(table + field(b"x-socialrec-asked", b"b\x05"))
            channel.basic_publish(peer.FLOW_EXCHANGE, "token.flow", json.dumps({"tokenAddress": address}), properties)
        await metric(client, 'messages_total{outcome="unknown",queue="flow"} 1.0')
    assert [each.answered for each in await world.sandbox.lookups("jupiter", id=address)] == [1]
