"""A real mongod and a sandbox for each test process, and an empty database and a new bill for each test."""

import math
import os
import secrets
import signal

import pymongo
import pytest

from socialrec.local.server import using
from socialrec.sandbox.control import Sandbox, sandbox_process
from socialrec.sandbox.settings import sandboxed
from socialrec.settings import Policy, Settings
from tests.support.emptied import empty
from tests.support.world import World

# Hundreds of tests start a process, and each would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_modifyitems(items):
    """One that began last would keep the run going on one core."""
    items.sort(key=lambda item: "corpus" not in item.name)


@pytest.fixture(autouse=True)
def _no_settings_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SOCIALREC_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SOCIALREC_CONFIG", os.devnull)


@pytest.fixture(scope="session")
def mongo_uri(tmp_path_factory):
    with using(tmp_path_factory.mktemp("mongo")) as uri:
        yield uri


@pytest.fixture(scope="session")
def mongo(mongo_uri):
    with pymongo.MongoClient(mongo_uri, tz_aware=True) as client:
        yield client


@pytest.fixture(scope="session")
def sandbox_url():
    with sandbox_process() as url:
        yield url


@pytest.fixture
async def sandbox(sandbox_url):
    """Every target that is not scripted is alive and ordinary."""
    sandbox = Sandbox(sandbox_url)
    await sandbox.reset(plain=True)
    return sandbox


@pytest.fixture
def database_name(request, mongo):
    """Of one that is set up already, unless the test is marked `new_database`."""
    if request.node.get_closest_marker("new_database"):
        yield (name := f"test_{secrets.token_hex(6)}")
        mongo.drop_database(name)
    else:
        empty(mongo.emptied)
        yield mongo.emptied.name


@pytest.fixture
def settings(mongo_uri, sandbox_url, database_name):
    """Every key set, no cap and no rate limit. A slow machine must not decide whether a short link is expanded."""
    base = Settings(mongo_uri=mongo_uri, rate_scale=math.inf, expand_seconds=45, policy=Policy(daily_budget=None))
    return sandboxed(base, gateway=sandbox_url, database=database_name)


@pytest.fixture
def world(settings, sandbox, mongo):
    yield (world := World(settings, sandbox, mongo[settings.database]))
    for process in world.processes:  # One that a failed test left running would fail those that follow.
        process.kill()


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_reaches_children():
    """A shell starts a background job with SIGINT ignored, and our commands would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
