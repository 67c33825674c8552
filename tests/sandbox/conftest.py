import httpx
import pytest

from socialrec.sandbox.control import Sandbox, sandbox_process

KEYS = {"x-api-key": "k", "Authorization": "Bearer k", "X-Goog-Api-Key": "k"}


@pytest.fixture(scope="session")
def own_sandbox_url():
    with sandbox_process() as url:
        yield url


@pytest.fixture
async def sandbox(own_sandbox_url):
    sandbox = Sandbox(own_sandbox_url)
    await sandbox.reset()
    return sandbox


@pytest.fixture
async def ask(sandbox):
    """Sends a request as a gateway gets it, through nothing of socialrec's own. A body makes it a POST."""
    async with httpx.AsyncClient(verify=False, trust_env=False, timeout=20) as client:

        async def ask(url, json=None, *, headers=KEYS, method=None):
            host, _, target = url.removeprefix("https://").partition("/")
            method = method or ("GET" if json is None else "POST")
            return await client.request(
                method, f"{sandbox.url}/{target}", json=json, headers={"Host": host, **headers}
            )

        yield ask
