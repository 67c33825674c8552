"""Runs one turn of a route against scripted replies, over real HTTP on loopback."""

import json

import bson
import trio
from hypothesis import strategies as st

from socialrec.net.transport import Transport
from tests.net.world import World, reply
from tests.support.calls import RecordingCall, route_of


def json_reply(value, status=200, **headers):
    return reply(json.dumps(value).encode(), status, **headers)


def html_reply(text, status=200, **headers):
    return reply(text.encode(), status, content_type="text/html; charset=utf-8", **headers)


class Script:
    """`routes` gives the reply by path, whatever the host. With `names`, those are resolved, with no gateway."""

    def __init__(self, providers, routes, names=None):
        self.providers = providers
        self.world = World(Transport)
        self.world.routes, self.world.names = routes, names or {}
        self.call = None

    @property
    def requests(self):
        return [f"{seen.method} {seen.headers['host']}{seen.target}" for seen in self.world.seen]

    async def run(self, work):
        """Gives `work(http)`, or raises its error outside any exception group."""
        world = self.world
        async with trio.open_nursery() as nursery:
            await world.start(nursery)
            async with world.open(None if world.names else f"http://127.0.0.1:{world.port}") as http:
                try:
                    outcome = await work(http)
                except Exception as error:
                    outcome = error
            nursery.cancel_scope.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def fetch(self, targets):
        async def work(http):
            self.call = RecordingCall(http)
            return await route_of(self.providers, targets[0].kind).fetch(self.call, targets)

        return await self.run(work)

    async def look_up(self, target):
        return (await self.fetch([target]))[target]


_LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
_ANY_JSON = _LEAVES | st.lists(_LEAVES, max_size=2) | st.dictionaries(st.text(max_size=3), _LEAVES, max_size=2)


def _paths(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield from _paths(child, (*path, key))


@st.composite
def damaged(draw, value):
    """A copy of a reply with one part, at any depth, replaced by any JSON."""
    holder = [json.loads(json.dumps(value))]
    *way, last = (0, *draw(st.sampled_from(list(_paths(value)))))
    parent = holder
    for key in way:
        parent = parent[key]
    parent[last] = draw(_ANY_JSON)
    return holder[0]


def assert_storable(result):
    bson.encode({"rows": [row.fields for row in result.rows], "facts": result.facts, "reply": result.reply})
