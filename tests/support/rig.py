"""Drives the routes of the registered platforms against the sandbox, as the pipeline would."""

import json

import attrs

from socialrec.model import Target
from socialrec.platforms import all_platforms
from socialrec.settings import Settings
from tests.support.calls import RecordingCall, route_of

KEYS = {"apify_token": "apify-secret", "youtube_api_key": "youtube-secret", "github_token": "github-secret"}


def providers_with(settings):
    return [provider for platform in all_platforms().values() for provider in platform.providers(settings)]


@attrs.define
class Rig:
    sandbox: object
    http: object
    settings: Settings = attrs.Factory(lambda: Settings(**KEYS))
    call: RecordingCall | None = None
    """The latest one."""

    def route(self, kind):
        return route_of(providers_with(self.settings), kind)

    async def fetch(self, targets, resumed=None):
        """The result for each target, or None where there is none."""
        route = self.route(targets[0].kind)
        reserved = route.price.of(len(targets)) if route.price and not resumed else 0
        self.call = RecordingCall(self.http, reserved, resumed)
        results = await route.fetch(self.call, targets)
        return [results.get(target) for target in targets]

    async def ask(self, kind, *keys, resumed=None):
        return await self.fetch([Target(kind, key) for key in keys], resumed)

    async def reply_with(self, provider, status, body, **narrowed):
        await self.sandbox.fail(provider, status, body=json.dumps(body), **narrowed)
