"""A running sandbox together with the settings and the database that go with it."""

import contextlib
import math
import secrets
from collections.abc import AsyncIterator
from typing import Unpack

import attrs
import trio

from socialrec.config import load_settings
from socialrec.local.mongo import builtin_mongo
from socialrec.sandbox.control import Sandbox, start_sandbox
from socialrec.sandbox.options import Options
from socialrec.sandbox.settings import DEFAULTS, sandboxed
from socialrec.settings import Policy, Settings
from socialrec.store import open_database

_DROP_SECONDS = 10


@attrs.frozen(kw_only=True)
class Session(Sandbox):
    settings: Settings
    """For `open_recorder` and `plan`."""


@contextlib.asynccontextmanager
async def open_sandbox(
    settings: Settings | None = None, *, policy: Policy | None = None, **options: Unpack[Options]
) -> AsyncIterator[Session]:
    """Start a sandbox with a fresh database, which is dropped at the end.

    Rate limits are lifted on both sides unless `rate_scale` is given.
    """
    settings = settings or load_settings(DEFAULTS)
    settings = attrs.evolve(
        settings, policy=policy or settings.policy, rate_scale=options.get("rate_scale") or math.inf
    )
    async with contextlib.AsyncExitStack() as stack:
        if not settings.mongo_uri:
            await stack.enter_async_context(builtin_mongo(settings.home))
        sandbox = await stack.enter_async_context(start_sandbox(**options))
        settings = sandboxed(settings, gateway=sandbox.url, database=f"sandbox_{secrets.token_hex(6)}")
        try:
            yield Session(sandbox.url, options, settings=settings)
        finally:
            with trio.move_on_after(_DROP_SECONDS, shield=True):
                async with open_database(settings) as database:
                    await database.drop()
