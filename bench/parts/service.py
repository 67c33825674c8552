"""The live service, as a client of the broker sees it."""

import random
from collections import Counter
from collections.abc import Iterator

import trio

from bench.fleet import Fleet, open_fleet
from bench.inputs import corpus
from bench.rig import Rig, Row
from socialrec.sandbox.samples import sample_tokens
from tests.support.world import eventually

_A_SECOND = 50
_WARM_UP = 50
_WORKERS = 3


def live(rig: Rig) -> Iterator[Row]:
    """From `token.flow` to the event at 50 tokens a second, alone and during a distributed backfill."""
    rig.reset(plain=True)
    count = rig.sized(500)
    rows, backlog = corpus(_WARM_UP + 2 * count), rig.write(sample_tokens(rig.sized(30_000), seed=1))

    async def measure(fleet: Fleet) -> list[Row]:
        # With no Apify, since a token with such a link waits for its batch by design.
        async with fleet.worker(apify_token=None), fleet.listening() as heard_at:

            async def delays(name: str, some: list[dict]) -> Row:
                sent_at = await fleet.feed(some, _A_SECOND)
                await eventually(lambda: sent_at.keys() <= heard_at.keys())
                ms = sorted(1000 * (heard_at[address] - at) for address, at in sent_at.items())
                return {"run": name, "count": len(ms), "median ms": ms[len(ms) // 2], "99% ms": ms[len(ms) * 99 // 100]}

            await delays("warming up", rows[:_WARM_UP])
            alone = await delays("alone", rows[_WARM_UP:-count])
            done = await fleet.world.command("record", backlog, "--distribute", amqp_url=fleet.peer.url)
            done.check_returncode()
            during = await delays("during a backfill", rows[-count:])
            return [alone, during | {"backfill tokens stored": rig.database.tokens.count_documents({}) - len(rows)}]

    with open_fleet(rig, rows) as fleet:
        yield from trio.run(measure, fleet)


def faults(rig: Rig) -> Iterator[Row]:
    """Live tokens on three workers that are killed at random, while the broker is stopped once and killed once."""
    rig.reset(latency=0.02, apify_run_seconds=0.2)
    rows = corpus(rig.sized(1500))
    with open_fleet(rig, rows) as fleet:
        kills = trio.run(_live_through_faults, fleet, rows)
        heard = Counter(event["tokenAddress"] for event in fleet.peer.events())
    yield {
        "count": len(rows),
        "workers killed": kills,
        "events lost": sum(row["address"] not in heard for row in rows),
        "events sent twice": heard.total() - len(heard),
        "targets paid twice": rig.tell("bill").paid_repeats,
    }


async def _live_through_faults(fleet: Fleet, rows: list[dict]) -> int:
    # With a short backoff even a failing link settles, so that every token must send its event.
    settings = {"backoff_minutes": 0.02, "apify_linger_seconds": 2, "timer_seconds": 2, "lease_seconds": 5}
    dice, fed, kills, tokens = random.Random(0), trio.Event(), 0, fleet.world.db.tokens

    async def keep_worker(task_status) -> None:
        nonlocal kills
        while True:
            async with fleet.worker(**settings):
                task_status.started()
                task_status = trio.TASK_STATUS_IGNORED
                await trio.sleep(dice.uniform(5, 20))
                if fed.is_set():
                    await trio.sleep_forever()
            kills += 1

    async def upset_broker() -> None:
        for end in (fleet.rabbit.stop, fleet.rabbit.kill):
            await trio.sleep(6)
            await trio.to_thread.run_sync(end)
            await trio.to_thread.run_sync(fleet.rabbit.start)

    def is_finished() -> bool:
        unfinished = {"$or": [{"due_at": {"$exists": True}}, {"event.mark": {"$exists": True}}]}
        return tokens.estimated_document_count() == len(rows) and not tokens.count_documents(unfinished)

    async with trio.open_nursery() as workers:
        for _ in range(_WORKERS):
            await workers.start(keep_worker)
        fleet.peer.subscribe()  # It reads only at the end, so each duplicate is ours and none the consumer's.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(upset_broker)
            await fleet.feed(rows, _A_SECOND)
        fed.set()
        await eventually(is_finished, 180)
        workers.cancel_scope.cancel()
    await fleet.world.assert_clean()
    return kills
