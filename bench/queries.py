"""How long reading takes with a million tokens stored, and whether every query uses an index.

    python -m bench.queries [--home DIR] [--tokens N]

The store is not recorded token by token. A hundred tokens go through the real pipeline against the sandbox,
and their rows are then bulk-inserted again and again under other ids. Two tokens of each hundred have the same
tweet, image, tracker and symbol, so 20,000 share these. Two more have the same profile, wallet and Telegram, which
was looked at for each. Two link one newspaper, and two are unfinished. The store is kept in DIR, if given,
and used again.
"""

import argparse
import json
import math
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import attrs
import bson
import httpx
import pymongo
import trio
from bson.raw_bson import RawBSONDocument
from starlette.applications import Starlette

from socialrec import Policy, Settings, open_recorder
from socialrec.export.tables import export_pages
from socialrec.inspector import routes
from socialrec.inspector.lists import PAGE
from socialrec.local.server import stop, using
from socialrec.platforms.links import classify
from socialrec.reports.related import HOPS, related
from socialrec.reports.token import token_report
from socialrec.reports.who import who
from socialrec.sandbox.control import start_sandbox
from socialrec.sandbox.facts import Page, TelegramChat, Tweet, XUser
from socialrec.sandbox.settings import sandboxed
from socialrec.store import open_database
from socialrec.store.schema import INDEXES

RESULTS = Path(__file__).parent / "results" / "queries.json"
BATCH = 100
EXPORTED = 100_000
START = datetime(2025, 6, 1, tzinfo=UTC)
GAP = timedelta(seconds=3)
STAMP = "7654321"
"""Stands in every id of the first hundred for the number of the copy."""
HOT_TWEET, HOT_TRACKER = "https://x.com/famous/status/1900000000000000000", "G-SHAREDBYALL"
HOT_IMAGE = "https://example.com/shared.png"
HOT_PROFILE, HOT_CHAT, HOT_WALLET = "https://x.com/launchpad", "https://t.me/launchpad", "BusyWa11et" + "1" * 34
SHARERS = 2
HOT, BUSY, CHAINED, UNFINISHED = 99, 97, 86, (23, 24)
"""Places in the hundred."""
COPIED = ("tokens", "contents", "accounts", "venues", "token_links", "observations")


def stamp(copy):
    """Seven digits that base58 allows, scattered as real addresses are."""
    number = copy * 1_234_567 % 9**7
    return "".join(str(number // 9**place % 9 + 1) for place in range(7))


def address(place, own=STAMP):
    return f"B{own}ench{place:032}".replace("0", "o")


def template(place):
    """A token's row, and what to tell the sandbox. The mix of links is near that of real launches."""
    name, id = f"a{STAMP}n{place}", f"18{STAMP}{place:010}"
    author, site = XUser(name, user_id=f"1{STAMP}{place:03}", followers=50), f"https://{name}.com/"
    image = f"https://example.com/{name}.png"
    symbol, wallet = f"S{place}{STAMP}", address(BATCH + place)
    if place > BUSY:
        links, image, symbol = [HOT_TWEET, site], HOT_IMAGE, "HOT"
        facts = [Tweet(HOT_TWEET.rpartition("/")[2], author="famous"), Page(site, trackers=[HOT_TRACKER])]
    elif place > BUSY - SHARERS:
        links, facts, wallet = [HOT_PROFILE, HOT_CHAT], [], HOT_WALLET
    elif place in UNFINISHED:
        links, facts = [f"https://www.tiktok.com/@{name}"], []
    elif place < 25:
        links, facts = [], []
    elif place < 55:
        pair = f"18{STAMP}{place // 2:010}"
        links, facts = [f"https://x.com/{name}/status/{pair}"], [Tweet(pair, author=name), author]
    elif place < 77:
        links, facts = [f"https://www.{'bbc' if place < 55 + SHARERS else 'cnn'}.com/news/story-of-{id}"], []
    else:
        # Threes share a wallet and other threes a Telegram, so `related` has a chain to follow to its last hop.
        chat, wallet = TelegramChat(f"a{STAMP}n{(place + 1) // 3}", followers=50), address(2 * BATCH + place // 3)
        links = [f"https://x.com/{name}", f"https://t.me/{chat.id}", site]
        facts = [author, chat, Page(site, trackers=[f"G-{STAMP}{place:03}"])]
    row = {"address": address(place), "symbol": symbol, "image": image, "links": links, "creator": wallet}
    words = {"name": f"Token {place}", "description": f"The token at place {place} of its hundred"}
    return row | words | {"created_at": (START + GAP * place).isoformat()}, facts


async def record_templates(settings):
    rows, facts = zip(*map(template, range(BATCH)), strict=True)
    async with start_sandbox(plain=True) as sandbox:
        await sandbox.script(*(fact for own in facts for fact in own))
        settings = sandboxed(settings, gateway=sandbox.url, database=settings.database)
        async with open_recorder(settings) as recorder:
            await recorder.record_many([row for place, row in enumerate(rows) if place not in UNFINISHED])
        async with open_recorder(attrs.evolve(settings, policy=Policy(daily_budget=0))) as recorder:
            await recorder.record_many([rows[place] for place in UNFINISHED])


def stamp_hashes(db):
    """Ids that are hashes lack the stamp, so all copies would share them."""
    looks = [each["_id"] for each in db.observations.find({"target": {"$regex": STAMP}})]
    marks = [mark for mark in db.tokens.distinct("marks") if not mark.startswith("creator:")]
    for name in ("tokens", "observations"):
        for row in list(db[name].find()):
            encoded = bson.encode(row)
            for hashed in (*looks, *marks):
                encoded = encoded.replace(hashed.encode(), (hashed[: -len(STAMP)] + STAMP).encode())
            db[name].delete_one({"_id": row["_id"]})
            db[name].insert_one(RawBSONDocument(encoded))


def look_again_and_again(db, target, times):
    """A Telegram name is read anew for each token that links it."""
    look = db.observations.find_one({"target": target})
    same = {name: look[name] for name in ("target", "status", "provider")} | {"same_as": look["_id"]}
    db.observations.insert_many(
        same | {"_id": look["_id"][:-8] + f"{count:08x}", "observed_at": look["observed_at"] + GAP * count}
        for count in range(1, times)
    )


def milliseconds(when):
    return struct.pack("<q", int(when.timestamp() * 1000))


def multiply(db, name, copies):
    rows = list(db[name].find())
    db.drop_collection(name)
    if name == "token_links":
        rows = [row | {"_id": STAMP + row["_id"][len(STAMP) :]} for row in rows]
    if shared := [row for row in rows if STAMP not in row["_id"]]:
        db[name].insert_many(shared)
    own = [(bson.encode(row), row.get("first_transfer_at")) for row in rows if STAMP in row["_id"]]
    for first in range(0, copies, 200):
        batch = []
        for copy in range(first, min(first + 200, copies)):
            mark, later = stamp(copy).encode(), GAP * BATCH * copy
            for encoded, launched_at in own:
                encoded = encoded.replace(STAMP.encode(), mark)
                if launched_at:
                    encoded = encoded.replace(milliseconds(launched_at), milliseconds(launched_at + later))
                batch.append(RawBSONDocument(encoded))
        db[name].insert_many(batch, ordered=False)
    if name in INDEXES:
        db[name].create_indexes(INDEXES[name])


def build(db, settings, copies):
    wanted = {"_id": "bench", "copies": copies}
    if not db.meta.find_one(wanted):
        db.client.drop_database(db.name)
        trio.run(record_templates, settings)
        stamp_hashes(db)
        for name in COPIED:
            print(f"Copying {name}", file=sys.stderr)
            multiply(db, name, copies)
        look_again_and_again(db, classify(HOT_CHAT).target.id, SHARERS * copies)
        db.meta.insert_one(wanted)
        db.client.admin.command("fsync")


async def timed(work, runs):
    seconds, cpu = [], time.process_time()
    for _ in range(runs + 1):
        began = time.perf_counter()
        await work()
        seconds.append(time.perf_counter() - began)
    cpu_ms = round((time.process_time() - cpu) * 1000 / len(seconds), 1)
    first, *rest = (round(each * 1000, 1) for each in seconds)
    return {
        "first_ms": first,
        "median_ms": round(statistics.median(rest), 1),
        "max_ms": max(rest),
        "cpu_ms": cpu_ms,
    }


async def plans(db, work):
    """The profiler names only an aggregation's first plan, so the server's own count of scans is read too."""

    def scans():
        return db.client.admin.command("serverStatus")["metrics"]["queryExecutor"]["collectionScans"]["total"]

    db.drop_collection("system.profile")
    db.create_collection("system.profile", capped=True, size=2**26)
    before = scans()
    db.command("profile", 2)
    await work()
    db.command("profile", 0)
    scanned = scans() - before
    queries = list(db.system.profile.find({"planSummary": {"$exists": True}}))
    return {
        "queries": len(queries),
        "server_cpu_ms": round(sum(query.get("cpuNanos", 0) for query in queries) / 1e6, 1),
        "documents_read": sum(query.get("docsExamined", 0) for query in queries),
        "collection_scans": scanned,
        "plans": sorted({f"{query['ns'].partition('.')[2]}: {query['planSummary']}" for query in queries}),
    }


async def measure_reads(db, settings, copies, runs):
    hot, busy, plain = (address(place, stamp(copies - 1)) for place in (HOT, BUSY, CHAINED))
    end = START + GAP * BATCH * copies
    async with open_database(settings) as database:
        counts = {signal.name: signal.value for signal in (await token_report(database, hot)).signals}
        shared = [counts[f"{name}_reused"] for name in ("post", "author", "image", "tracker")]
        assert shared == [SHARERS * copies - 1] * 4, counts
        assert max(len(each.path) for each in (await related(database, plain)).related) == HOPS
        app = Starlette(routes=routes(database, settings, lambda: SimpleNamespace(paused={})))
        browser = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://inspector")

        async def page(path):
            (await browser.get(path, follow_redirects=True)).raise_for_status()

        async def export(table):
            assert [rows async for rows in export_pages(database, table, end - GAP * 1000)]

        reads = {
            "token_report": partial(token_report, database, plain),
            "token_report, shared": partial(token_report, database, hot),
            "who": partial(who, database, f"https://x.com/a{stamp(0)}n80"),
            "who, shared tweet": partial(who, database, HOT_TWEET),
            "who, shared author": partial(who, database, "https://x.com/famous"),
            "who, shared tracker": partial(who, database, f"tracker:{HOT_TRACKER}"),
            "related, three hops": partial(related, database, plain),
            "related, shared tweet, image and tracker": partial(related, database, hot),
            "related, shared profile, chat and wallet": partial(related, database, busy),
            "page: overview": partial(page, "/"),
            "page: search": partial(page, f"/search?q=s80{stamp(0)}"),
            "page: token": partial(page, f"/token/{plain}"),
            "page: token, shared": partial(page, f"/token/{hot}"),
            "page: links, shared": partial(page, f"/links?url={HOT_TWEET}"),
            "page: token, busy wallet": partial(page, f"/token/{busy}"),
            "page: links, last page": partial(
                page, f"/links?url={HOT_TWEET}&page={math.ceil(SHARERS * copies / PAGE)}"
            ),
            "page: account": partial(page, "/links?url=@launchpad"),
            "page: wallet": partial(page, f"/links?url={HOT_WALLET}"),
            "page: newspaper": partial(page, "/links?url=bbc.com"),
            "page: newspaper of a fifth of all tokens": partial(page, "/links?url=cnn.com"),
            "page: symbol, shared": partial(page, "/search?q=$hot"),
            "page: search, chart link": partial(page, f"/search?q=dexscreener.com/solana/{plain.lower()}"),
            "page: status": partial(page, "/status?status=ok"),
            "page: unfinished": partial(page, "/unfinished?status=pending&reason=budget"),
            "page: live": partial(page, "/live"),
            "signals of 1,000 tokens": partial(export, "signals"),
            "entries of 1,000 tokens": partial(export, "entries"),
        }
        return {name: await timed(work, runs) | await plans(db, work) for name, work in reads.items()}


def command(settings, *arguments):
    """Wall seconds of a whole process, its own CPU seconds, and what it said."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SOCIALREC_")}
    environment |= {"SOCIALREC_HOME": str(settings.home), "SOCIALREC_DATABASE": settings.database}
    began, before = time.perf_counter(), os.times()
    done = subprocess.run(
        [sys.executable, "-m", "socialrec", *arguments],
        env=environment | {"SOCIALREC_CONFIG": os.devnull},
        check=True,
        capture_output=True,
        text=True,
    )
    return time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4]), done.stderr.strip()


def measure_commands(settings, copies, runs):
    shows = [command(settings, "show", address(HOT, stamp(copies - 1)))[:2] for _ in range(runs)]
    wall, cpu = (round(statistics.median(each) * 1000) for each in zip(*shows, strict=True))
    results = {"socialrec show, shared": {"median_ms": wall, "cpu_ms": cpu}}
    start = (START + GAP * max(0, BATCH * copies - EXPORTED)).isoformat()
    with tempfile.TemporaryDirectory() as folder:
        for table, ending in (
            ("signals", "jsonl"),
            ("signals", "csv"),
            ("signals", "parquet"),
            ("entries", "csv"),
        ):
            wall, cpu, said = command(settings, "export", table, "--from", start, "-o", f"{folder}/out.{ending}")
            results[f"socialrec export {table}, {ending}"] = {
                "seconds": round(wall, 1),
                "cpu_seconds": round(cpu, 1),
                "said": said,
            }
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    copies = options.tokens // BATCH
    with tempfile.TemporaryDirectory() as scratch:
        home, policy = options.home or Path(scratch), Policy(daily_budget=None)
        settings = Settings(home=home, database="bench_queries", rate_scale=math.inf, policy=policy)
        with using(home) as uri, pymongo.MongoClient(uri, tz_aware=True) as client:
            db = client[settings.database]
            build(db, settings, copies)
            load = os.getloadavg()[0]
            results = trio.run(measure_reads, db, settings, copies, options.runs)
            results |= measure_commands(settings, copies, options.runs)
            conditions = {
                "store": "rows of 100 recorded tokens, bulk-inserted under other ids",
                "rows": {name: db[name].estimated_document_count() for name in COPIED},
                "shared_by": copies,
                "mongodb": client.server_info()["version"],
                "cores": os.cpu_count(),
                "load_before": round(load, 2),
            }
        stop(home)
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps({"conditions": conditions, "results": results}, indent=2) + "\n")
    for name, result in results.items():
        print(f"{name:<42}", ", ".join(f"{key} {value}" for key, value in result.items() if key != "plans"))
    if scanning := [name for name, result in results.items() if result.get("collection_scans")]:
        sys.exit(f"These read a whole collection: {', '.join(scanning)}")


if __name__ == "__main__":
    main()
