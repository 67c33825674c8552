"""Which requests meet a scripted fault, and how a reply is spoiled."""

import asyncio
import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress

from socialrec.sandbox.facts import page_key
from socialrec.sandbox.options import Fault
from socialrec.sandbox.provider import Errand, Provider
from socialrec.sandbox.wire import Reply, Request, to_json


class ActiveFault:
    def __init__(self, fault: Fault) -> None:
        self.fault = fault
        self.healed = asyncio.Event()
        self._target = fault.target and page_key(fault.target).lower()
        self._left = math.inf if fault.times is None else fault.times
        self._ends_at = math.inf if fault.seconds is None else time.time() + fault.seconds

    def strikes(self, provider: Provider, request: Request, errand: Errand) -> bool:
        fault = self.fault
        needs = {
            "no_identity": errand.identity,
            "lost_reply": errand.is_call,
            "failed_run": errand.answer_half,
        }
        struck = bool(
            fault.provider in (None, provider.name)
            and self._left > 0
            and request.at < self._ends_at
            and needs.get(str(fault.effect), True)
            and (fault.path is None or fault.path in request.target)
            and (fault.key is None or fault.key == provider.key(request))
            and self._target in (None, request.host.removeprefix("www."), *map(str.lower, errand.ids))
        )
        self._left -= struck
        return struck

    def refusal(self, provider: Provider, request: Request, status: int) -> Reply:
        request.retry_after = self.fault.retry_after
        reply = provider.error(request, status)
        if self.fault.body is not None:
            reply.body = self.fault.body.encode()
        if self.fault.retry_after is not None:
            reply.with_headers({"Retry-After": math.ceil(self.fault.retry_after)})
        return reply

    def spoil(self, reply: Reply, errand: Errand) -> None:
        if self.fault.effect == "broken_json":
            reply.body = reply.body[: len(reply.body) // 2]
        elif self.fault.effect == "no_identity" and reply.status == 200:
            if "json" in reply.content_type:
                reply.body = to_json(self._without(json.loads(reply.body), errand.identity)).encode()
            else:
                reply.body = b"<!DOCTYPE html><html><head></head><body></body></html>"

    def spoiled_ids(self, errand: Errand) -> Sequence[str]:
        if self.fault.effect == "no_identity":
            return [name for name in errand.ids if self._target in (None, name.lower())]
        return errand.ids if self.fault.effect == "broken_json" else ()

    def _without(self, value: object, identity: Sequence[str]) -> object:
        """Drops the identity of every object, or only of those that are the fault's target."""
        if isinstance(value, list):
            return [self._without(item, identity) for item in value]
        if not isinstance(value, dict):
            return value
        meant = self._target in (None, *(item.lower() for item in value.values() if isinstance(item, str)))
        dropped = identity if meant else ()
        return {name: self._without(item, identity) for name, item in value.items() if name not in dropped}

    async def wait_healed(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(None if self.fault.seconds is None else self._ends_at - time.time()):
                await self.healed.wait()
