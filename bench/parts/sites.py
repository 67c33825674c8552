"""Large pages, sites that hang, and rate limits."""

import re
from collections.abc import Iterator

from bench.inputs import corpus, linking
from bench.rig import Rig, Row

_LIMITS_TIMES = 15
_TELEGRAM_A_SECOND = 1


def large_pages(rig: Rig) -> Iterator[Row]:
    """Peak memory of all our processes, with pages of 1 to 2 MB."""
    count = rig.sized(1000)
    tokens = rig.write(linking(count, "https://coin{}.com/".format))
    for size in (1_000_000, 1_900_000):
        for latency, gzip in ((0, False), (0.1, False), (0.1, True)):
            rig.reset(plain=True, page_bytes=size, latency=latency, gzip=gzip)
            run = rig.socialrec("record", tokens)
            yield {"page MB": size / 1e6, "latency ms": round(latency * 1000), "gzip": gzip} | run.figures(count)

    # The channels start a helper process, and the tokens without links give it time to.
    urls = [*map("https://t.me/channel_{}".format, range(1200)), *[None] * 3800]
    urls += map("https://coin{}.com/".format, range(rig.sized(400)))
    rig.reset(plain=True, page_bytes=size, latency=latency)
    run = rig.socialrec("record", rig.write(linking(len(urls), urls.__getitem__)))
    yield {"page MB": size / 1e6, "latency ms": round(latency * 1000), "in": "a helper"} | run.figures(len(urls))


def hanging(rig: Rig) -> Iterator[Row]:
    """When the healthy sites are stored if 30% of sites never answer, and when they are alone."""
    rows = list(linking(rig.sized(2000), lambda n: f"https://coin{n}.com/{'stuck' if n % 10 < 3 else 'home'}"))
    healthy = [row for row in rows if row["website"].endswith("/home")]
    settled = {"social_urls": {"$elemMatch": {"url": re.compile("/home$"), "status": "ok"}}}

    def are_stored() -> bool:
        return rig.database.tokens.count_documents(settled) == len(healthy)

    seconds = []
    for name, given in (("alone", healthy), ("among sites that hang", rows)):
        rig.reset(plain=True, latency=0.1)
        rig.tell("fail", "web", "silence", path="/stuck")
        seconds.append(rig.socialrec("record", rig.write(given), until=are_stored).seconds)
        if not are_stored():
            raise RuntimeError("the run ended before the healthy sites were stored")
        yield {"healthy sites": name, "count": len(healthy), "seconds": seconds[-1], "×": seconds[-1] / seconds[0]}


def limits(rig: Rig) -> Iterator[Row]:
    """3,000 tokens under the real rate limits times 15, against what Telegram's limit allows."""
    rig.reset(rate_scale=_LIMITS_TIMES)  # More tokens would spend urlscan's quota of a day.
    run = rig.socialrec("record", rig.write(corpus(rig.sized(3000))), rate_scale=_LIMITS_TIMES)
    yield {
        "seconds": run.seconds,
        "Telegram's limit allows, s": run.bill["telegram"].requests / (_TELEGRAM_A_SECOND * _LIMITS_TIMES),
        "requests refused": run.bill.rate_limited,
    }
