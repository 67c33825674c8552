"""One Apify run: what it yields, what it costs and when it ends."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress

from socialrec.sandbox.invent import Dice, iso_ms
from socialrec.sandbox.providers.actor import Actor, Job, Json
from socialrec.sandbox.reports import ApifyRun, to_dollars
from socialrec.sandbox.wire import Request, to_json
from socialrec.sandbox.world import World


def memory_of(request: Request) -> int:
    return int(request.number("memory", 1024))


def cap_of(request: Request) -> int:
    """In millionths of a dollar."""
    return round(request.number("maxTotalChargeUsd", 1_000_000) * 1_000_000)


class Run:
    """All its items are made at the start, and come into view as its time passes."""

    def __init__(
        self,
        world: World,
        run_id: str,
        name: str,
        actor: Actor,
        request: Request,
        jobs: Sequence[Job],
        fails: bool,
    ) -> None:
        self.id, self.actor_name, self.request = run_id, name, request
        self.ids = [job.id for job in jobs]
        self.memory = memory_of(request)
        self._item_price = actor.item_price
        self._start_price = actor.start_price + actor.start_price_per_gb * math.ceil(self.memory / 1024)
        self._timeout = request.number("timeout", 3600) or math.inf
        self._aborted = asyncio.Event()

        made = [(job.id, item) for job in jobs for item in job.items()][: actor.most_items(request.json())]
        dice = world.dice("order", ",".join(self.ids))
        made.sort(key=lambda _: dice.below(2**32))
        seconds = world.options["apify_run_seconds"]
        affordable = max(cap_of(request) - self._start_price, 0) // actor.item_price
        self._outcome, kept = "SUCCEEDED", len(made)
        if fails:
            self._outcome, kept = "FAILED", kept // 2
        elif seconds > self._timeout:
            self._outcome, kept = "TIMED-OUT", int(kept * self._timeout / seconds)
        if affordable < kept:
            self._outcome, kept = "ABORTED", affordable
        self.ends_at = request.at + min(seconds, self._timeout)
        self.unanswered = set(self.ids).difference(job_id for job_id, _ in made[:kept])
        self.items = [to_json(item) for _, item in made[:kept]]

    @property
    def finished(self) -> bool:
        return time.time() >= self.ends_at

    @property
    def status(self) -> str:
        return self._outcome if self.finished else "RUNNING"

    def price(self, items: int) -> int:
        return self._start_price + items * self._item_price

    def items_so_far(self) -> list[str]:
        if self.finished:
            return self.items
        done = (time.time() - self.request.at) / (self.ends_at - self.request.at)
        return self.items[: int(len(self.items) * done)]

    def abort(self) -> None:
        if not self.finished:
            self.items, self._outcome, self.ends_at = self.items_so_far(), "ABORTED", time.time()
            self._aborted.set()

    async def wait_finished(self, seconds: float) -> None:
        with suppress(TimeoutError):
            # The loop's timers count whole milliseconds and can fire a little early.
            async with asyncio.timeout(min(seconds, self.ends_at - time.time() + 0.003)):
                await self._aborted.wait()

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
        events = {"apify-default-dataset-item": (len(self.items_so_far()), self._item_price)}
        if self._start_price:
            events["apify-actor-start"] = (1, self._start_price)
        prices = {name: {"eventPriceUsd": price / 1_000_000} for name, (_, price) in events.items()}
        return self.summary() | {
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
        return ApifyRun(
            id=self.id,
            actor=self.actor_name,
            input=self.request.json(),
            query=self.request.query,
            status=self.status,
            items=len(self.items),
            usd=to_dollars(self.price(len(self.items))),
            started_at=self.request.at,
        )
