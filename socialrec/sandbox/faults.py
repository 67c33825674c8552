"""Which requests meet a scripted fault, and what it does to them."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from socialrec.sandbox.bad_days import BAD_DAYS, OWN_EFFECTS, Fault
from socialrec.sandbox.facts import page_key
from socialrec.sandbox.provider import Errand, Mishap, Provider
from socialrec.sandbox.spoil import maintenance_page, spoil_identity
from socialrec.sandbox.wire import Reply, Request


class ActiveFault:
    def __init__(self, fault: Fault) -> None:
        self.fault = fault
        self.healed = asyncio.Event()
        self._on_heal: list[Callable[[], None]] = []
        self._target = fault.target and page_key(fault.target).lower()
        self._left = math.inf if fault.times is None else fault.times
        self._ends_at = math.inf if fault.seconds is None else time.time() + fault.seconds

    def heal(self) -> None:
        self.healed.set()
        for release in self._on_heal:
            release()

    def strikes(self, provider: Provider, request: Request, errand: Errand) -> bool:
        fault = self.fault
        struck = bool(
            fault.provider in (None, provider.name)
            and self._left > 0
            and request.at < self._ends_at
            and self._can_befall(provider, errand)
            and fault.actor in (None, errand.actor)
            and (fault.path is None or fault.path in request.target)
            and (fault.key is None or fault.key == provider.key(request))
            and self._target in (None, request.host.removeprefix("www."), *map(str.lower, errand.ids))
        )
        self._left -= struck
        return struck

    def _can_befall(self, provider: Provider, errand: Errand) -> bool:
        effect = self.fault.effect
        if effect in errand.plays:
            return True
        if effect in ("missing", "renamed_field"):
            return effect in BAD_DAYS[provider.name] and errand.is_call and bool(errand.identity)
        if effect == "no_identity":
            return bool(errand.identity)
        return errand.is_call if effect == "lost_reply" else effect not in OWN_EFFECTS

    def refusal(self, provider: Provider, request: Request) -> Reply | None:
        """The reply to a request that the fault keeps from being served."""
        match self.fault.effect:
            case "drop" | "silence":
                return Reply(0)
            case "maintenance":
                reply = maintenance_page(200)
            case "maintenance_503":
                reply = maintenance_page(503)
            case int(status):
                request.retry_after = self.fault.retry_after
                reply = provider.error(request, status)
            case _:
                return None
        if self.fault.body is not None:
            reply.body = self.fault.body.encode()
        if self.fault.retry_after is not None:
            reply.with_headers({"Retry-After": math.ceil(self.fault.retry_after)})
        return reply

    def answer(self, provider: Provider, errand: Errand) -> Reply:
        """Serves the request, and marks what the reply will get wrong."""
        effect, struck = self.fault.effect, self._struck_ids(errand)
        if play := errand.plays.get(str(effect)):
            return play(Mishap(str(effect), frozenset(struck), self._ends_at, self._on_heal.append))
        if effect == "missing":
            with provider.world.hiding(struck):
                reply = errand.answer()
        else:
            reply = errand.answer()
        if reply.unanswered is not None and effect not in ("hang", "lost_reply"):
            reply.unanswered = {*reply.unanswered, *(errand.ids if effect == "broken_json" else struck)}
        return reply

    def spoil(self, reply: Reply, errand: Errand) -> None:
        effect = self.fault.effect
        if effect == "broken_json":
            reply.body = reply.body[: len(reply.body) // 2]
        elif effect in ("no_identity", "renamed_field") and effect not in errand.plays and reply.status == 200:
            # In a reply about one target, the field need not sit beside the name that was asked for.
            whole = len(self._struck_ids(errand)) == len(errand.ids)
            spoil_identity(reply, errand, None if whole else self._target, rename=effect == "renamed_field")

    def _struck_ids(self, errand: Errand) -> Sequence[str]:
        """The fault's target, or the whole batch when it names none of them."""
        return [name for name in errand.ids if name.lower() == self._target] or errand.ids

    async def wait_healed(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(None if self.fault.seconds is None else self._ends_at - time.time()):
                await self.healed.wait()
