"""Many tokens at once, in the sandbox's varied world."""

import json

from socialrec import plan
from socialrec.inputs import read_tokens
from socialrec.sandbox.facts import Tweet, XUser
from tests.rubric.cases import PAST_BACKOFF, requests
from tests.support.independent_count import check_signals
from tests.support.shared import shared_file
from tests.support.urls import profile, tweet
from tests.support.world import token

_OF_THE_MOMENT = {"observed_at": 0, "first_observed_at": 0, "rev": 0, "data": 0}


async def test_corpus_costs_what_was_planned_gives_true_signals_converges_and_is_free_the_second_time(world):
    """One test, since recording the corpus takes minutes."""
    corpus = shared_file("corpus/tokens.jsonl")
    rows = [json.loads(line) for line in corpus.read_text().splitlines()]

    async def record():
        with corpus.open("rb") as stream:
            async with world.recorder() as recorder:
                return await recorder.record_many(read_tokens(stream))

    await world.sandbox.configure(plain=False)
    planned = await plan(rows, world.settings)
    summary = await record()
    assert (summary.tokens, summary.rejected) == (19_085, 0)
    billed = (await world.sandbox.bill()).usd
    assert abs(planned.expected_usd - billed) <= billed / 20 and billed <= planned.max_usd
    await check_signals(world, rows, each_above=100)

    for _ in range(4):
        if summary.waiting:
            world.move_clock(**PAST_BACKOFF)
            summary = await world.retry()
    assert world.db.tokens.count_documents({"social_urls.status": {"$in": ["pending", "error"]}}) == 0
    assert world.db.tokens.count_documents({"social_recorded_at": None}) == 0
    platforms = {*world.db.contents.distinct("platform"), *world.db.venues.distinct("platform")}
    assert platforms == {"x", "tt", "ig", "yt", "rd", "gh", "tg", "web"}
    bill = await world.sandbox.bill()
    assert bill["twitterapi"].lookups > 5000 and bill["apify"].lookups > 500
    # Timing decides whether bad news needs a probe, and that of communities is the latest one that was read.
    assert [each for each in await world.paid_twice() if each.kind != "x_community"] == []
    assert bill.repeat_usd < bill.usd / 100

    await world.sandbox.clear_bill()
    assert (await record()).converged == 19_085
    assert await requests(world) == 0


async def test_fxtwitter_and_twitterapi_give_the_same_rows_and_keys(world):
    await world.sandbox.script(
        *(Tweet(str(id), quotes=str(id + 1)) for id in (101, 102, 103)),
        Tweet("201", author="ann", links=["https://otter.example/a"], photo="https://pbs.twimg.com/media/Ab.jpg"),
        XUser("ann", bio="Otters", link="https://otter.example/"),
        Tweet("404", state="gone"),
        XUser("nobody", state="gone"),
        XUser("banned", state="suspended"),
    )
    paths = ("a/status/101", "a/status/201", "a/status/404", "ann", "nobody", "banned")
    rows = [token(f"https://x.com/{path}") for path in paths]
    rows += [token(tweet(number), profile(number)) for number in range(30)]

    async def recorded_by(provider, **changes):
        await world.start_over()
        # Or her tweet may come first and answer for her profile, which then is not read in full.
        await world.record(rows[paths.index("ann")], **changes)
        await world.record(*rows, **changes)
        assert await world.calls(provider) == await world.calls() > 0
        stored = [list(world.db[name].find({}, _OF_THE_MOMENT).sort("_id")) for name in ("contents", "accounts")]
        return world.graph(), stored

    assert await recorded_by("fxtwitter", x_api_key=None) == await recorded_by("twitterapi")
