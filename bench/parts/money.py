"""The sandbox's bill and the tokens that it bought, beside what the input and the list prices allow."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from bench.inputs import CORPUS_TOKENS, corpus
from bench.rig import Rig, Row
from socialrec.inputs import to_token_row
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.intake.profiles import urls_of
from socialrec.platforms.links import classify
from socialrec.settings import Settings

_ROUTES = {kind: service.route for kind, service in Catalog(Settings(x_api_key="key")).services.items()}
_SURE_TO_FOLLOW = {
    "tiktok_shortlink": "tiktok_video",
    "reddit_share": "reddit_post",
    "instagram_share": "instagram_post",
    "instagram_post": "instagram_profile",
}


def bill(rig: Rig) -> Iterator[Row]:
    """Dollars and paid requests on all 19,085 tokens, against the floor."""
    rows = corpus(rig.sized(CORPUS_TOKENS))
    tokens = rig.write(rows)
    planned = rig.socialrec("plan", tokens, "--json").json()
    billed = rig.socialrec("record", tokens).bill
    repeated = [each for name in ("twitterapi", "apify") for each in rig.tell("lookups", name, repeated=True)]
    urls = {url for row in rows for url in _urls(row)}
    by_url = [target.kind for url in urls if (target := classify(url).target)]
    by_target = [target.kind for target in {classify(url).target for url in urls} if target]
    policies = {
        "socialrec, billed": (float(billed.usd), billed["twitterapi"].calls + billed["apify"].calls),
        "the floor": _cost(Counter(paid for kind in by_target for paid in _chain(kind))),
        "the floor without follow-ups": _cost(Counter(by_target)),
        "reuse by URL, no batches": _cost(Counter(paid for kind in by_url for paid in _chain(kind)), batched=False),
    }
    for name, (usd, requests) in policies.items():
        yield {"policy": name, "dollars": usd, "paid requests": requests, "ours ÷ this": float(billed.usd) / usd}
    yield {"policy": "`plan` expected", "dollars": float(planned["expected_usd"])}
    yield {"policy": "targets paid twice", "paid requests": billed.paid_repeats}
    for each in repeated:
        yield {"policy": f"{each.kind} {each.id}", "paid requests": each.answered}


def cap(rig: Rig) -> Iterator[Row]:
    """Tokens finished under a tight cap, against the best choice and what `plan` said."""
    rows = corpus(rig.sized(4000))
    orders = {
        "as launched": rows,
        "dearest first": sorted(rows, key=lambda row: -sum(_item_cost(target.kind) for target in _targets(row))),
    }
    for usd in (0.1 * rig.scale, 0.5 * rig.scale):
        best = _most_tokens(rows, usd)
        for order, given in orders.items():
            rig.reset(plain=True)
            words = (rig.write(given), "--budget", f"{usd:.6f}", "--json")
            planned = rig.socialrec("plan", *words).json()["tokens_completed"]
            run = rig.socialrec("record", *words)
            finished = run.json()["converged"]
            yield {
                "cap": usd,
                "order": order,
                "finished": finished,
                "best choice": best,
                "% of the best": 100 * finished / best,
                "planned": planned,
                "dollars": float(run.bill.usd),
                "Apify runs": run.bill["apify"].calls,
                "seconds": run.seconds,
            }


def _most_tokens(rows: list[dict], usd: float) -> int:
    """An upper bound: each token pays only its share of each target, and the cheapest go first."""
    needs = [_targets(row) for row in rows]
    sharers = Counter(target for targets in needs for target in targets)
    costs = sorted(sum(_item_cost(target.kind) / sharers[target] for target in targets) for targets in needs)
    return bisect(list(accumulate(costs)), usd * 1e6)


def _urls(row: dict) -> tuple[str, ...]:
    return urls_of(to_token_row(row))[0]


def _targets(row: dict) -> set:
    return {target for url in _urls(row) if (target := classify(url).target)}


def _chain(kind: str) -> list[str]:
    return [kind, *_chain(_SURE_TO_FOLLOW[kind])] if kind in _SURE_TO_FOLLOW else [kind]


def _item_cost(kind: str) -> float:
    """Micro-dollars in a full batch, with its follow-ups."""
    return sum(route.price.of(route.batch) / route.batch for route in map(_ROUTES.get, _chain(kind)) if route.price)


def _cost(kinds: Counter[str], *, batched: bool = True) -> tuple[float, int]:
    """Dollars and paid requests."""
    micro = requests = 0
    for kind, count in kinds.items():
        if price := _ROUTES[kind].price:
            batch = _ROUTES[kind].batch if batched else 1
            full, rest = divmod(count, batch)
            micro += full * price.of(batch) + (price.of(rest) if rest else 0)
            requests += full + bool(rest)
    return micro / 1e6, requests
