"""Dollars and paid requests by the sandbox's bill, beside a floor and the original's policy, both computed."""

from collections import Counter
from collections.abc import Iterator, Mapping

import attrs

from bench.rig import Rig, Row
from socialrec.inputs import read_tokens
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.intake.profiles import urls_of
from socialrec.platforms.links import classify
from socialrec.settings import Settings

_OURS = "socialrec, billed"
_PAID_PROVIDERS = ("twitterapi", "apify")
_DESTINATION = {
    "tiktok_shortlink": "tiktok_video",
    "reddit_share": "reddit_post",
    "instagram_share": "instagram_post",
}
_FOLLOW_UP = {"instagram_post": "instagram_profile", "x_community": "x_profile"}
_ORIGINAL_HELPER = _FOLLOW_UP | {"x_tweet": "x_profile"}


def run(rig: Rig) -> Iterator[Row]:
    with rig.tokens.open("rb") as file:
        urls = {url for row in read_tokens(file) for url in urls_of(row)[0]}
    targets = [target for url in urls if (target := classify(url).target)]
    by_url = Counter(target.kind for target in targets)
    by_target = Counter(target.kind for target in set(targets))

    bills = []
    for _ in range(rig.runs):
        rig.reset()
        bills.append(rig.record(rig.tokens).bill)
    bill = sorted(bills, key=lambda bill: bill.usd)[len(bills) // 2]
    ours = float(bill.usd), sum(bill[provider].calls for provider in _PAID_PROVIDERS)

    policies = {
        _OURS: ours,
        "floor with follow-ups, computed": _cost(_with_further(by_target, _FOLLOW_UP), batched=True),
        "strict floor, computed": _cost(by_target, batched=True),
        "the original, computed": _cost(_with_further(by_url, _ORIGINAL_HELPER), batched=False),
    }
    for name, (usd, requests) in policies.items():
        yield {
            "policy": name,
            "dollars": usd,
            "paid requests": requests,
            "our dollars ÷ these": ours[0] / usd,
            "our requests ÷ these": ours[1] / requests,
            "targets paid twice": bill.paid_repeats if name == _OURS else "",
        }


def _with_further(kinds: Counter[str], further: Mapping[str, str]) -> Counter[str]:
    """The input cannot tell where a link leads or who owns a post, so each counts as one more target."""
    kinds = kinds.copy()
    for cause, effect in (*_DESTINATION.items(), *further.items()):
        kinds[effect] += kinds[cause]
    return kinds


def _cost(kinds: Counter[str], *, batched: bool) -> tuple[float, int]:
    """Dollars and paid requests, at list prices."""
    services = Catalog(Settings(x_api_key="key")).services
    micro = requests = 0
    for kind, count in kinds.items():
        route = services[kind].route if batched else attrs.evolve(services[kind].route, batch=1)
        if route.price:
            full, rest = divmod(count, route.batch)
            micro += full * route.price.of(route.batch) + (route.price.of(rest) if rest else 0)
            requests += full + bool(rest)
    return micro / 1e6, requests
