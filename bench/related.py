"""How often the tokens that `related` ties together came from one wallet, when it is not told the wallets.

    python -m bench.related FILE.jsonl ...

Each row needs a `creator`. Every platform is switched off, so the sandbox invents nothing about these real links:
`related` has only the URLs and images, and no follower counts, authors or trackers.
"""

import itertools
import json
import math
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import trio

from socialrec import Policy, Settings, open_reader, open_recorder
from socialrec.local.server import stop, using
from socialrec.platforms.links import classify
from socialrec.platforms.traits import target_trait
from socialrec.reports.related import MAX_LIMIT
from socialrec.sandbox.session import open_sandbox
from socialrec.store import open_database
from socialrec.store.tokens import read_tokens

GIVEN = ("address", "symbol", "created_at", "image", "twitter", "telegram", "website")
STRONG = 0.3


def pairs_sharing(keys_by_address):
    holders = defaultdict(set)
    for address, keys in keys_by_address.items():
        for key in filter(None, keys):
            holders[key].add(address)
    return {frozenset(pair) for own in holders.values() for pair in itertools.combinations(own, 2)}


async def pairs_by_method(rows, home):
    async with open_sandbox(Settings(home=home), policy=Policy(daily_budget=None, platforms=frozenset())) as sandbox:
        async with open_recorder(sandbox.settings) as recorder:
            await recorder.record_many([{name: row[name] for name in GIVEN if name in row} for row in rows])
        assert not (await sandbox.bill()).requests
        async with open_database(sandbox.settings) as database:
            tokens = await read_tokens(database, [row["address"] for row in rows])
        assert not any(token.creator for token in tokens.values())
        async with open_reader(sandbox.settings) as reader:
            reports = [await reader.related(address, limit=MAX_LIMIT) for address in tokens]
    links = {each.address: [target_trait(classify(e.url)) for e in each.entries] for each in tokens.values()}
    found = [(frozenset((report.address, each.address)), each) for report in reports for each in report.related]
    return {
        "shares any link": pairs_sharing(links),
        "shares any link or image": pairs_sharing({a: [*own, *tokens[a].fingerprints] for a, own in links.items()}),
        "related": {pair for pair, _ in found},
        f"related, strength from {STRONG}": {pair for pair, each in found if each.strength >= STRONG},
        "related, by a longer path": {pair for pair, each in found if len(each.path) > 1},
    }


def main():
    for path in map(Path, sys.argv[1:] or sys.exit(__doc__)):
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        wallets = {row["address"]: row["creator"] for row in rows}
        with tempfile.TemporaryDirectory() as home:
            with using(Path(home)):
                methods = trio.run(pairs_by_method, rows, Path(home))
            stop(Path(home))
        true = sum(math.comb(count, 2) for count in Counter(wallets.values()).values())
        chance = true / math.comb(len(wallets), 2)
        print(f"{path.name}: {len(wallets):,} tokens, {true:,} pairs of one wallet, {chance:.3%} of all pairs")
        scores = {name: score(pairs, wallets) for name, pairs in methods.items() if pairs}
        any_hits, any_pairs, _, any_by_token = scores["shares any link"]
        for name, (hits, pairs, tokens, by_token) in scores.items():
            rate = hits / pairs
            print(
                f"  {name:<28}{hits:>5} of {pairs:>5,} pairs: {rate / chance:>3.0f} x chance,"
                f" {rate * any_pairs / any_hits:.2f} x any link;"
                f"  by token, of {tokens:>5,}: {by_token:>5.1%}, {by_token / any_by_token:.2f} x any link"
            )


def score(pairs, wallets):
    """One launcher with 40 tokens makes 780 pairs, so each token's share of right partners is averaged too."""
    partners = defaultdict(list)
    for one, other in pairs:
        for address in (one, other):
            partners[address].append(wallets[one] == wallets[other])
    hits = sum(map(sum, partners.values())) // 2
    return hits, len(pairs), len(partners), statistics.fmean(map(statistics.fmean, partners.values()))


if __name__ == "__main__":
    main()
