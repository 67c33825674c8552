"""The time from `token.flow` to `token.social.recorded`, through one worker, as pika sees it on both sides.

alone     50 tokens a second, rate limits lifted, providers that answer at once
backfill  the same, while that worker also takes a distributed job as fast as it can
day       30,000 tokens a day under the real limits, with time run faster. Limits, linger and backoff are
          scaled and our own work is not, so its delays are upper bounds.
"""

import contextlib
import json
import threading
import time
from datetime import UTC, datetime

import trio

from bench.fleet import main, tokens, until
from socialrec.platforms.links import platform_of
from socialrec.sandbox.samples import sample_tokens
from socialrec.settings import Settings

PER_SECOND = 50
SECONDS = 30
WARM_UP = 100
BACKFILL_TOKENS = 80_000
DAY_TOKENS = 30_000
DAY_SCALE = 200
WAITS = ("apify_linger_seconds", "backoff_minutes", "launch_grace_minutes", "ask_again_seconds")
STAGES = ("broker_to_intake", "upstream", "storing_and_look_ups", "last_write_and_relay")
APIFY = {"tt", "ig", "rd"}


@contextlib.asynccontextmanager
async def listening(peer):
    """Gives the time at which each token's first event came."""
    heard_at, stop = {}, threading.Event()

    def listen():
        with peer.channel() as channel:
            for _, _, body in channel.consume(peer.QUEUE, auto_ack=True, inactivity_timeout=0.1):
                if stop.is_set():
                    return
                if body:
                    heard_at.setdefault(json.loads(body)["tokenAddress"], time.time())

    peer.subscribe()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(trio.to_thread.run_sync, listen)
        try:
            yield heard_at
        finally:
            stop.set()


def percentiles(seconds, unit, factor, percents):
    ordered = sorted(seconds)
    return {
        f"p{percent}_{unit}": round(ordered[(len(ordered) - 1) * percent // 100] * factor, 1)
        for percent in percents
        if ordered
    }


def delays(fleet, sent_at, heard_at, unit, factor):
    """A token with a failing link sends its event after the retries, which may be past the end of the run."""
    quick, slow, silent = [], [], {"failing_link": 0, "other": 0}
    for token in fleet.db.tokens.find({"_id": {"$in": list(sent_at)}}):
        entries, address = token["social_urls"], token["_id"]
        if address in heard_at:
            platforms = {platform_of(entry["resolved_url"] or entry["url"]) for entry in entries}
            inside = [token[name].timestamp() for name in ("pass_started_at", "stored_at", "social_recorded_at")]
            (slow if platforms & APIFY else quick).append([sent_at[address], *inside, heard_at[address]])
        else:
            silent["failing_link" if any(entry["status"] == "error" for entry in entries) else "other"] += 1
    figures = {"tokens": len(sent_at), "no_event_yet": silent}
    for name, group in (("no_apify_link", quick), ("apify_link", slow)):
        whole = [times[-1] - times[0] for times in group]
        figures[name] = {"tokens": len(group), **percentiles(whole, unit, factor, (50, 90, 99, 100))}
    figures["no_apify_link"]["stages"] = {
        stage: percentiles([times[step + 1] - times[step] for times in quick], unit, factor, (50, 99))
        for step, stage in enumerate(STAGES)
    }
    return figures


async def latency(new_fleet, backfill_tokens=0):
    fleet, rows = await new_fleet(), tokens(WARM_UP + PER_SECOND * SECONDS)
    await fleet.announce(rows)
    async with fleet.worker() as worker, listening(fleet.peer) as heard_at:
        await fleet.feed(rows[:WARM_UP], PER_SECOND)
        if backfill_tokens:
            await fleet.distribute(sample_tokens(backfill_tokens, seed=1))
        before, began = fleet.db.tokens.estimated_document_count(), time.time()
        sent_at = await fleet.feed(rows[WARM_UP:], PER_SECOND)
        stored, seconds = fleet.db.tokens.estimated_document_count() - len(rows), time.time() - began
        await trio.sleep(1)
        await until(lambda: not fleet.pending({"_id": {"$in": list(sent_at)}}), 120)
        await worker.stop()
        await trio.sleep(1)
    figures = delays(fleet, sent_at, heard_at, "ms", 1000)
    if backfill_tokens:
        figures["backfill"] = {
            "tokens_a_second": round((stored - before + WARM_UP) / seconds),
            "ran_throughout": stored < backfill_tokens,
        }
    return figures


async def backfill(new_fleet):
    return await latency(new_fleet, BACKFILL_TOKENS)


async def day(new_fleet):
    fleet, rows = await new_fleet(rate_scale=DAY_SCALE), tokens(DAY_TOKENS)
    per_second, start = DAY_TOKENS / 86400 * DAY_SCALE, time.time() + 20
    await fleet.announce(rows, lambda position: datetime.fromtimestamp(start + position / per_second, UTC))
    settings = {name: getattr(Settings(), name) / DAY_SCALE for name in WAITS}
    settings |= {"rate_scale": DAY_SCALE, "timer_seconds": 1, "solana_tracker_api_key": None}
    async with fleet.worker(**settings) as worker, listening(fleet.peer) as heard_at:
        await trio.sleep(max(0, start - time.time()))
        sent_at = await fleet.feed(rows, per_second)
        await until(lambda: len(heard_at) == len(rows), 120)
        await worker.stop()
    bill = await fleet.sandbox.bill()
    return delays(fleet, sent_at, heard_at, "s", DAY_SCALE) | {
        "time_scale": DAY_SCALE,
        "fed_in_hours": round((max(sent_at.values()) - min(sent_at.values())) * DAY_SCALE / 3600, 1),
        "usd": {"total": str(bill.usd), "x": str(bill["twitterapi"].usd), "apify": str(bill["apify"].usd)},
        "refused_by_a_limit": await fleet.refusals(),
    }


if __name__ == "__main__":
    main("live", __doc__, {"alone": latency, "backfill": backfill, "day": day})
