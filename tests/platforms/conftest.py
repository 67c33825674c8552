import pytest

from socialrec.net import open_http
from tests.support.rig import Rig


@pytest.fixture
async def rig(sandbox):
    await sandbox.configure(log=True)
    async with open_http(sandbox.url) as http:
        yield Rig(sandbox, http)
