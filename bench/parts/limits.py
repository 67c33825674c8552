"""Time under the real rate limits, scaled down, against what each limit allows."""

import statistics
from collections import Counter
from collections.abc import Iterator

from bench.rig import Rig, Row
from socialrec.pipeline.catalog import Catalog
from socialrec.settings import Settings

_TOKENS = 3000  # More would spend urlscan's quota of a day, and the run would stop for it.
_SCALE = 15
_ENFORCED = {"twitterapi": 20, "telegram": 1, "rdap": 1, "urlscan": 2}
"""Requests a second to one host, as the sandbox enforces them. For the others, the limit is our own pace."""


def run(rig: Rig) -> Iterator[Row]:
    tokens, _ = rig.first(_TOKENS)
    runs = []
    for _ in range(rig.runs):
        rig.reset(rate_scale=_SCALE, log=True)
        runs.append((rig.record(tokens, rate_scale=_SCALE), rig.tell("log")))
    middle, log = sorted(runs, key=lambda pair: pair[0].seconds)[len(runs) // 2]

    services = Catalog(Settings(x_api_key="key", urlscan_api_key="key")).services.values()
    rates = {service.provider.name: service.provider.rate for service in services} | _ENFORCED
    busiest = {}
    for (provider, _), count in Counter((request.provider, request.host) for request in log).most_common():
        busiest.setdefault(provider, count)
    allowed = {provider: count / (rates[provider] * _SCALE) for provider, count in busiest.items()}
    slowest = max(allowed.values())
    seconds = statistics.median(run.seconds for run, _ in runs)
    yield {
        "provider": f"the whole process, limits × {_SCALE}",
        "seconds": seconds,
        "its limit allows, s": slowest,
        "over the slowest limit, %": 100 * (seconds / slowest - 1),
        "refused": middle.bill.rate_limited,
    }
    for provider in sorted(allowed, key=allowed.get, reverse=True):
        usage = middle.bill[provider]
        yield {
            "provider": provider,
            "seconds": usage.last_at - middle.bill.first_at,
            "its limit allows, s": allowed[provider],
            "refused": usage.rate_limited,
            "requests to the busiest host": busiest[provider],
            "real limit a second": rates[provider],
            "whose limit": "theirs" if provider in _ENFORCED else "ours",
        }
