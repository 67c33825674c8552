"""One RabbitMQ for all of these tests, which a mark keeps in one test process."""

import pytest

from tests.support.rabbit import Peer, Rabbit


@pytest.fixture(scope="session")
def rabbit(request, tmp_path_factory):
    users = sum("peer" in test.fixturenames for test in request.session.items)
    with Rabbit(tmp_path_factory.mktemp("rabbit"), virtual_hosts=users + 1).running() as rabbit:
        yield rabbit


@pytest.fixture
def peer(rabbit):
    peer = Peer(rabbit.new_url())
    peer.declare_flow_exchange()
    return peer


@pytest.fixture
def live(peer):
    """The settings of a worker between the peer's two sides."""
    return {"amqp_url": peer.url, "flow_exchange": peer.FLOW_EXCHANGE, "ask_again_seconds": 0.1}


@pytest.fixture
async def subscriber(peer, world):
    """The peer, listening to an exchange that socialrec has declared."""
    await world.record(amqp_url=peer.url)
    peer.subscribe()
    return peer
