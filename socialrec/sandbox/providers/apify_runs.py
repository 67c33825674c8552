"""One Apify run: what it yields, what it costs and when it ends."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from socialrec.sandbox.invent import Dice, iso_ms
from socialrec.sandbox.ledger import Ledger
from socialrec.sandbox.provider import Mishap
from socialrec.sandbox.providers.actor import Actor, Job, Json
from socialrec.sandbox.reports import ApifyRun, to_dollars
from socialrec.sandbox.wire import Request, to_json
from socialrec.sandbox.world import World


def memory_of(request: Request, actor: Actor) -> int:
    return int(request.number("memory", actor.default_memory))


def cap_of(request: Request) -> int:
    """In millionths of a dollar."""
    return round(request.number("maxTotalChargeUsd", 1_000_000) * 1_000_000)


class Run:
    """All its items are made at the start, and come into view and are charged as its time passes."""

    def __init__(
        self,
        world: World,
        run_id: str,
        name: str,
        actor: Actor,
        request: Request,
        jobs: Sequence[Job],
        mishap: Mishap | None,
    ) -> None:
        self.id, self.actor_name, self.request = run_id, name, request
        self.ids, self.kinds = [job.id for job in jobs], [job.kind for job in jobs]
        self._false_ids = {job.id for job in jobs if job.is_false}
        effect = mishap and mishap.effect
        self.memory = actor.default_memory if effect == "ignored_memory" else memory_of(request, actor)
        self._item_price = actor.item_price
        self._start_fee = actor.start_price_per_gb or actor.start_price
        starts = math.ceil(self.memory / 1024) if actor.start_price_per_gb else 1
        self._starts = min(starts, cap_of(request) // self._start_fee) if self._start_fee else 0
        self._billed = (0, 0)
        self._timeout = request.number("timeout", 3600) or math.inf
        self._end_moved = asyncio.Event()

        made = [(job.id, item) for job in jobs for item in job.items()][: actor.most_items(request.json())]
        dice = world.dice("order", ",".join(self.ids))
        made.sort(key=lambda _: dice.below(2**32))
        seconds = world.options["apify_run_seconds"]
        affordable = max(cap_of(request) - starts * self._start_fee, 0) // actor.item_price
        self._outcome, kept = "SUCCEEDED", len(made)
        if effect == "failed_run":
            self._outcome, kept = "FAILED", kept // 2
        elif seconds > self._timeout:
            self._outcome, kept = "TIMED-OUT", int(kept * self._timeout / seconds)
        if affordable < kept:
            self._outcome, kept = "ABORTED", affordable
        self.ends_at = request.at + min(seconds, self._timeout)
        self.items = [to_json(item) for _, item in made[:kept]]
        self._item_ids = [job_id for job_id, _ in made]
        if mishap and effect == "endless_run":
            mishap.on_heal(partial(self._release, self.ends_at))
            self.ends_at = max(self.ends_at, mishap.ends_at)

    @property
    def finished(self) -> bool:
        return time.time() >= self.ends_at

    @property
    def status(self) -> str:
        return self._outcome if self.finished else "RUNNING"

    def price(self, items: int) -> int:
        return self._starts * self._start_fee + items * self._item_price

    def settle(self, ledger: Ledger) -> bool:
        """Bills what is new, and counts the targets once the run is over. Gives whether it is."""
        finished, items = self.finished, len(self.items_so_far())
        micros = self.price(items)
        ledger.charge("apify", items - self._billed[0], micros - self._billed[1])
        self._billed = (items, micros)
        if finished:
            unanswered = set(self.ids).difference(self._item_ids[:items]) | self._false_ids
            ledger.note_lookups("apify", self.kinds, self.ids, unanswered, micros)
        return finished

    def items_so_far(self) -> list[str]:
        if self.finished:
            return self.items
        done = (time.time() - self.request.at) / (self.ends_at - self.request.at)
        return self.items[: int(len(self.items) * done)]

    def abort(self) -> None:
        if not self.finished:
            self.items, self._outcome = self.items_so_far(), "ABORTED"
            self._end_at(time.time())

    def _release(self, due_at: float) -> None:
        if not self.finished:
            self._end_at(max(due_at, time.time()))

    def _end_at(self, moment: float) -> None:
        self.ends_at = moment
        self._end_moved.set()
        self._end_moved = asyncio.Event()

    async def wait_finished(self, seconds: float) -> None:
        deadline = time.time() + seconds
        while not self.finished and time.time() < deadline:
            with suppress(TimeoutError):
                # The loop's timers count whole milliseconds and can fire a little early.
                async with asyncio.timeout(min(deadline, self.ends_at) - time.time() + 0.003):
                    await self._end_moved.wait()

    def summary(self) -> Json:
        return {
            "id": self.id,
            "actId": Dice(0, "actor", self.actor_name).code(17),
            "status": self.status,
            "startedAt": iso_ms(int(self.request.at * 1000)),
            "finishedAt": iso_ms(int(self.ends_at * 1000)) if self.finished else None,
            "defaultKeyValueStoreId": f"S{self.id}",
            "defaultDatasetId": f"D{self.id}",
            "usageTotalUsd": self.price(len(self.items_so_far())) / 1_000_000,
        }

    def details(self) -> Json:
        items = len(self.items_so_far())
        events = {"apify-default-dataset-item": (items, self._item_price)}
        if self._start_fee:
            events["apify-actor-start"] = (self._starts, self._start_fee)
        prices = {name: {"eventPriceUsd": price / 1_000_000} for name, (_, price) in events.items()}
        return self.summary() | {
            "usageTotalUsd": self.price(items) / 1_000_000,  # Of the same instant as the counts.
            "options": {
                "build": "latest",
                "timeoutSecs": 0 if self._timeout == math.inf else int(self._timeout),
                "memoryMbytes": self.memory,
                "maxTotalChargeUsd": cap_of(self.request) / 1_000_000,
            },
            "pricingInfo": {
                "pricingModel": "PAY_PER_EVENT",
                "pricingPerEvent": {"actorChargeEvents": prices},
            },
            "chargedEventCounts": {name: count for name, (count, _) in events.items()},
        }

    def just_started(self) -> Json:
        details = self.details()
        nothing_yet = dict.fromkeys(details["chargedEventCounts"], 0)
        return details | {
            "status": "READY",
            "finishedAt": None,
            "usageTotalUsd": 0,
            "chargedEventCounts": nothing_yet,
        }

    def report(self) -> ApifyRun:
        items = len(self.items_so_far())
        return ApifyRun(
            id=self.id,
            actor=self.actor_name,
            input=self.request.json(),
            query=self.request.query,
            status=self.status,
            items=items,
            usd=to_dollars(self.price(items)),
            started_at=self.request.at,
        )
