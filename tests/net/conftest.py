import os

import pytest

from socialrec.net.transport import Transport
from tests.net.stock import StockTransport
from tests.net.world import World


@pytest.fixture(autouse=True)
def _no_proxy_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=[Transport, StockTransport], ids=["ours", "stock"])
def transport(request):
    return request.param


@pytest.fixture
async def world(nursery, transport):
    world = World(transport)
    await world.start(nursery)
    return world


@pytest.fixture
async def http(world):
    async with world.open() as http:
        yield http
