"""Whether many workers lose or waste anything, by pika's count and the sandbox's bill.

faults   5,000 live tokens, while workers are killed and the broker is stopped once and killed once
workers  a distributed job on one worker and on three, under the real limits multiplied by 20
"""

import contextlib
import random
import time
from collections import Counter

import trio

from bench.fleet import main, tokens, until

FAULT_TOKENS = 5000
FAULT_PACE = 80
WORKERS = 3
SCALE = 20


async def faults(new_fleet):
    fleet, rows = await new_fleet(latency=0.02, apify_run_seconds=0.2), tokens(FAULT_TOKENS)
    await fleet.announce(rows)
    # With a short backoff even a failing link settles, so that every token must send its event.
    settings = {"backoff_minutes": 0.02, "apify_linger_seconds": 2, "timer_seconds": 2}
    dice, fed, kills = random.Random(0), trio.Event(), []

    async def keep_worker(task_status):
        async with fleet.worker(**settings):
            task_status.started()
            await trio.sleep(dice.uniform(5, 20))
        while True:
            kills.append(time.time())
            async with fleet.worker(**settings):
                await trio.sleep(dice.uniform(5, 20))
                if fed.is_set():
                    await trio.sleep_forever()

    async def upset_broker():
        for end in (fleet.rabbit.stop, fleet.rabbit.kill):
            await trio.sleep(12)
            await trio.to_thread.run_sync(end)
            await trio.sleep(3)
            await trio.to_thread.run_sync(fleet.rabbit.start)

    def is_finished():
        stored = fleet.db.tokens
        unfinished = {"$or": [{"due_at": {"$exists": True}}, {"event.mark": {"$exists": True}}]}
        return stored.estimated_document_count() == len(rows) and not stored.count_documents(unfinished)

    async with trio.open_nursery() as workers:
        for _ in range(WORKERS):
            await workers.start(keep_worker)
        fleet.peer.subscribe()  # It reads only at the end, so each duplicate is ours and none the consumer's.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(upset_broker)
            await fleet.feed(rows, FAULT_PACE)
        fed.set()
        await until(is_finished, 300)
        workers.cancel_scope.cancel()
    await fleet.world.assert_clean()
    heard, bill = Counter(event["tokenAddress"] for event in fleet.peer.events()), await fleet.sandbox.bill()
    return {
        "tokens": len(rows),
        "workers_killed": len(kills),
        "events": heard.total(),
        "events_lost": sum(row["address"] not in heard for row in rows),
        "duplicates": heard.total() - len(heard),
        "targets_paid_twice": bill.paid_repeats,
        "usd": str(bill.usd),
    }


async def _distributed(new_fleet, rows, count):
    fleet = await new_fleet(rate_scale=SCALE)
    async with contextlib.AsyncExitStack() as stack:
        workers = [await stack.enter_async_context(fleet.worker(rate_scale=SCALE)) for _ in range(count)]
        began = time.time()
        await fleet.distribute(rows)
        is_done = await until(
            lambda: fleet.db.tokens.estimated_document_count() == len(rows) and not fleet.pending(), 900
        )
        seconds = time.time() - began
        for worker in workers:
            await worker.stop()
    await fleet.world.assert_clean()
    bill = await fleet.sandbox.bill()
    shares = fleet.db.tokens.aggregate([{"$sortByCount": "$run"}])
    figures = {
        "finished": is_done,
        "seconds": round(seconds),
        "tokens_by_worker": ", ".join(str(share["count"]) for share in shares),
        "usd": str(bill.usd),
        "apify_runs": bill["apify"].calls,
        "targets_paid_twice": bill.paid_repeats,
        "refused_by_a_limit": await fleet.refusals(),
    }
    return figures, fleet.world.graph(), bill.usd


async def workers(new_fleet):
    rows = tokens()
    one, one_graph, one_usd = await _distributed(new_fleet, rows, 1)
    many, many_graph, many_usd = await _distributed(new_fleet, rows, WORKERS)
    statuses = many_graph["statuses"]
    return {
        "tokens": len(rows),
        "rate_scale": SCALE,
        "one_worker": one,
        "three_workers": many,
        "extra_cost_percent": round(float(100 * (many_usd / one_usd - 1)), 2),
        "differences": {
            "statuses": sum(statuses.get(address) != own for address, own in one_graph["statuses"].items()),
            **{name: len(one_graph[name] ^ many_graph[name]) for name in ("objects", "links")},
        },
    }


if __name__ == "__main__":
    main("broker_faults", __doc__, {"faults": faults, "workers": workers})
