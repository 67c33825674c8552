"""Starts a run at most once.

A start has no idempotency key, so after a lost reply or a crash the run must be found by its input. An older
run may have the same input, and our clock cannot be compared with Apify's. So the actor's newest run is
journalled with the input before each start, and only a run that Apify lists after that one can be ours.
"""

import time
from collections.abc import Awaitable, Callable
from functools import partial

import attrs
import trio

from socialrec.model import Document, Hold, to_usd
from socialrec.platforms.apify.api import Api, CapTooLow, Ended, InputRefused, Listed
from socialrec.platforms.apify.scraper import Actor
from socialrec.platforms.contract import Call, NotStarted, Paused

SETTLE_SECONDS = 5.0
"""How long a new run, or the items of one that has ended, may stay invisible."""
OVERDUE_SECONDS = 60.0
"""How long a run may outlast its time limit."""


@attrs.define
class Starter:
    """Starts the run of one call."""

    _api: Api
    _call: Call
    _actor: Actor
    may_be_billed: bool = attrs.field(default=False, init=False)

    async def start(self, input: Document) -> str:
        """The run's id. After InputRefused it may be called again with another input."""
        cap = max(self._call.reserved, self._actor.lowest_cap)
        try:
            return await self._start(input, cap)
        except CapTooLow as refusal:
            cap = refusal.lowest
        try:
            return await self._start(input, cap)
        except CapTooLow as refusal:
            raise Paused(Hold.OUTAGE, f"{self._actor.id} refuses the cost cap that it asked for") from refusal

    async def _start(self, input: Document, cap: int) -> str:
        actor = self._actor
        options: dict[str, object] = {"timeout": actor.seconds, "maxTotalChargeUsd": to_usd(cap)}
        if actor.memory:
            options["memory"] = actor.memory
        newest = await self._api.newest_run(actor.id)
        note = {
            "actor": actor.id,
            "input": input,
            "after": newest and attrs.asdict(newest),
            "at": time.time(),
        }
        await self._call.journal(note)
        self.may_be_billed = True
        try:
            run_id = await self._api.start(actor.id, input, options)
        except Paused, InputRefused, CapTooLow:
            await self._nothing_started()
            raise
        run_id = run_id or await _patiently(partial(_find_run, self._api, note), SETTLE_SECONDS)
        if run_id is None:
            await self._nothing_started()
            raise Paused(Hold.OUTAGE, "a run could not be started")
        await self._call.journal(note | {"run": run_id})
        return run_id

    async def _nothing_started(self) -> None:
        self.may_be_billed = False
        await self._call.journal(None)


async def collect(api: Api, actor: Actor, run_id: str) -> Ended:
    """Waits for a run that has just been started."""
    read = partial(api.wait_for_end, run_id, time.time() + actor.seconds + OVERDUE_SECONDS)
    run = await _patiently(read, SETTLE_SECONDS)
    # A dataset can lag its run. Reading it again is free, and another run is not.
    if run and (len(run.items) < run.billed_items or (run.succeeded and not run.items and run.micro_usd is None)):
        await trio.sleep(SETTLE_SECONDS)
        run = await read()
    if run is None:
        raise Paused(Hold.OUTAGE, "a run that was started cannot be found")
    return run


async def adopt(api: Api, call: Call, actor: Actor, note: Document) -> Ended:
    """Waits for the run that an interrupted call started, if it did."""
    unsettled = min(note["at"] + SETTLE_SECONDS - time.time(), SETTLE_SECONDS)
    run_id = note.get("run")
    if run_id is None:
        run_id = await _patiently(partial(_find_run, api, note), unsettled)
        if run_id is None:
            raise NotStarted
        await call.journal(note | {"run": run_id})
    run = await _patiently(partial(api.wait_for_end, run_id, note["at"] + actor.seconds + OVERDUE_SECONDS), unsettled)
    if run is None:
        await call.journal(None)  # Its dataset has expired, and it was billed.
        raise NotStarted
    return run


async def _find_run(api: Api, note: Document) -> str | None:
    for run in await api.runs_after(note["actor"], note["after"] and Listed(**note["after"])):
        if _holds(await api.input_of(run.id), note["input"]):
            return run.id
    return None


def _holds(stored: object, sent: object) -> bool:
    """Apify may add the actor's defaults to an input."""
    if isinstance(stored, dict) and isinstance(sent, dict):
        return all(_holds(stored.get(key), value) for key, value in sent.items())
    if isinstance(stored, list) and isinstance(sent, list):
        return len(stored) == len(sent) and all(map(_holds, stored, sent, strict=True))
    return stored == sent


async def _patiently[T](look: Callable[[], Awaitable[T | None]], seconds: float) -> T | None:
    """Believe that something is absent only if it still is after `seconds`."""
    found = await look()
    if found is None and seconds > 0:
        await trio.sleep(seconds)
        return await look()
    return found
