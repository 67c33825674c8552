"""Scripted upstreams under the real HTTP layer, on a virtual clock. test_sandbox.py goes over real HTTP."""

import json
import re
from collections import defaultdict

import attrs
import httpx
import pytest
import trio

from socialrec.net import open_http
from socialrec.sources.upstreams import BONK

HOSTS = {"api.jup.ag": "jupiter", "api.dexscreener.com": "dexscreener", "data.solanatracker.io": "tracker"}
PROBED = {
    "jupiter": [{"id": BONK}],
    "dexscreener": [{"baseToken": {"address": BONK}}],
    "tracker": {"tokens": {BONK: {"token": {"mint": BONK}}}},
}


@attrs.frozen
class Asked:
    at: float
    url: httpx.URL
    key: str | None
    body: object


class Upstreams(httpx.AsyncBaseTransport):
    """Gives each upstream's replies in turn, and the last one for ever. One with no script answers `[]`.

    A probe is answered, and is not noted.
    """

    def __init__(self):
        self._replies = {}
        self.asked = defaultdict(list)

    def script(self, name, *replies):
        """A reply is JSON, bytes, `(status, headers)` or an error to raise."""
        self._replies[name] = list(replies)

    def times(self, name):
        return [asked.at for asked in self.asked[name]]

    async def handle_async_request(self, request):
        name = HOSTS[request.url.host]
        url = httpx.URL(request.extensions["target"].decode())
        body = json.loads(await request.aread() or "null")
        asked = self.asked[name]
        if asked and re.findall(r"\w{43,}", f"{url} {body}") == [BONK]:
            return httpx.Response(200, stream=httpx.ByteStream(json.dumps(PROBED[name]).encode()))
        asked.append(Asked(trio.current_time(), url, request.headers.get("x-api-key"), body))
        replies = self._replies.get(name, [[]])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, tuple):
            return httpx.Response(reply[0], headers=reply[1], stream=httpx.ByteStream(b"{}"))
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        return httpx.Response(200, stream=httpx.ByteStream(content))


@pytest.fixture
def upstreams():
    return Upstreams()


@pytest.fixture
async def scripted(upstreams):
    """An `Http` that reaches only `upstreams`. A test that waits names `autojump_clock` itself."""
    async with open_http(None, transport=lambda _: upstreams) as http:
        yield http
