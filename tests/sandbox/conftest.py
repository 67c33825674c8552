import httpx
import pytest

KEYS = {"x-api-key": "k", "Authorization": "Bearer k", "X-Goog-Api-Key": "k"}


@pytest.fixture
async def sandbox(sandbox):
    """The whole invented world, where other tests get the plain one."""
    await sandbox.reset()
    return sandbox


@pytest.fixture
async def ask(sandbox):
    """Sends a request as a gateway gets it, through nothing of socialrec's own. A body makes it a POST."""
    async with httpx.AsyncClient(verify=False, trust_env=False, timeout=20) as client:

        async def ask(url, json=None, *, headers=KEYS, method=None):
            host, _, target = url.removeprefix("https://").partition("/")
            method = method or ("GET" if json is None else "POST")
            return await client.request(method, f"{sandbox.url}/{target}", json=json, headers={"Host": host, **headers})

        yield ask
