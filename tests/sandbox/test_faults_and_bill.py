import json
from decimal import Decimal

import httpx
import pytest
import trio

from socialrec.sandbox.facts import Tweet
from socialrec.sandbox.limits import Pace, Quota, SlidingQuota
from socialrec.sandbox.reports import Lookup

TWEETS = "api.twitterapi.io/twitter/tweets?tweet_ids="


async def statuses(ask, url, count, **more):
    return [(await ask(url, **more)).status_code for _ in range(count)]


async def test_a_fault_can_be_narrowed_to_a_target_and_a_count(sandbox, ask):
    await sandbox.fail("twitterapi", 503, target="2", times=2, retry_after=7)
    assert await statuses(ask, TWEETS + "1", 1) == [200]
    assert (await ask(TWEETS + "1,2")).headers["retry-after"] == "7"
    assert await statuses(ask, TWEETS + "2", 2) == [503, 200]
    assert await sandbox.lookups(id="2") == [Lookup("twitterapi", "x_tweet", "2", answered=1, failed=2)]
    assert (await sandbox.bill()).faulted == 2


async def test_a_fault_can_be_narrowed_to_a_key_or_a_host_and_lasts_until_healed(sandbox, ask):
    await sandbox.fail("twitterapi", 401, key="bad")
    await sandbox.fail(None, 502, target="https://www.example.com/")
    assert await statuses(ask, TWEETS + "1", 2, headers={"x-api-key": "bad"}) == [401, 401]
    assert await statuses(ask, TWEETS + "1", 1) + await statuses(ask, "example.com/a", 1) == [200, 502]
    await sandbox.heal("twitterapi")
    assert await statuses(ask, TWEETS + "1", 1, headers={"x-api-key": "bad"}) == [200]
    assert await statuses(ask, "example.com/", 1) == [502]


async def test_a_fault_expires(sandbox, ask):
    await sandbox.fail("web", 500, seconds=0.01)
    await trio.sleep(0.02)
    assert await statuses(ask, "example.com/", 1) == [200]


async def test_spoiled_replies_are_billed_but_answer_nothing(sandbox, ask):
    await sandbox.configure(plain=True)
    await sandbox.fail("twitterapi", "broken_json", times=1)
    await sandbox.fail("twitterapi", "no_identity", target="2")
    with pytest.raises(json.JSONDecodeError):
        (await ask(TWEETS + "1")).json()
    assert {tweet.get("id") for tweet in (await ask(TWEETS + "1,2")).json()["tweets"]} == {"1", None}
    bill = await sandbox.bill()
    assert (bill.items, bill.lookups, bill.failed_lookups) == (3, 1, 2)


@pytest.mark.parametrize(("effect", "items"), [("drop", 0), ("lost_reply", 1)])
async def test_a_connection_can_break_before_or_after_the_work(sandbox, ask, effect, items):
    await sandbox.fail("twitterapi", effect)
    with pytest.raises(httpx.TransportError):
        await ask(TWEETS + "20")
    assert (await sandbox.bill()).items == items


async def test_a_hung_request_holds_up_nobody_and_is_released_by_healing(sandbox, ask):
    await sandbox.fail("telegram", "hang")
    done = []

    async def visit(url):
        done.append((url, (await ask(url)).status_code))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(visit, "t.me/durov")
        await sandbox.wait_for_requests("telegram")
        await visit("example.com/")
        await sandbox.heal()
    assert done == [("example.com/", 200), ("t.me/durov", 200)]


async def test_latency_is_by_provider(sandbox, ask):
    await sandbox.configure(latency={"telegram": 1000})
    with trio.move_on_after(0.1) as waiting:
        await ask("t.me/durov")
    assert waiting.cancelled_caught
    assert await statuses(ask, "example.com/", 1) == [200]


async def test_repeats_are_counted_and_priced(sandbox, ask):
    await sandbox.configure(plain=True)
    await ask(TWEETS + "1,2")
    await ask(TWEETS + "2,3")
    bill = await sandbox.bill()
    assert (bill.paid_repeats, bill.repeat_usd, bill["twitterapi"].usd) == (
        1,
        Decimal("0.00015"),
        Decimal("0.0006"),
    )
    assert bill.first_at <= bill.last_at
    assert (bill.peak_per_second > 0, bill["web"].first_at) == (True, None)
    assert [lookup.id for lookup in await sandbox.lookups(repeated=True)] == ["2"]


async def test_keys_and_requests_are_reported_by_host(sandbox, ask):
    await sandbox.configure(log=True)
    await ask(TWEETS + "20", headers={"x-api-key": "one"})
    await ask("example.com/", headers={"Authorization": "Bearer leaked"})
    assert await sandbox.keys() == {"api.twitterapi.io": {"one"}, "example.com": {"leaked"}}
    assert [(one.provider, one.ids, one.status) for one in await sandbox.log()] == [
        ("twitterapi", ["20"], 200),
        ("web", ["example.com"], 200),
    ]


async def test_a_reset_forgets_everything_and_clearing_the_bill_keeps_the_facts(sandbox, ask):
    await sandbox.script(Tweet("20", state="gone"))
    await ask(TWEETS + "20")
    await sandbox.clear_bill()
    assert (await sandbox.bill()).requests == 0
    assert (await ask(TWEETS + "20")).json()["tweets"] == []
    await sandbox.fail(None, 500)
    await sandbox.reset()
    assert await sandbox.lookups() == []
    assert len((await ask(TWEETS + "20")).json()["tweets"]) == 1


async def test_real_limits_are_lifted_until_switched_on(sandbox, ask):
    assert set(await statuses(ask, "t.me/durov", 5)) == {200}
    await sandbox.configure(rate_scale=0.001, limited=["telegram"])
    assert await statuses(ask, "t.me/durov", 2) + await statuses(ask, TWEETS + "20", 2) == [
        200,
        429,
        200,
        200,
    ]
    assert (await sandbox.bill())["telegram"].rate_limited == 1


@pytest.mark.parametrize(
    ("provider", "url", "status", "sign"),
    [
        ("github", "api.github.com/users/octocat", 403, "x-ratelimit-remaining"),
        ("urlscan", "urlscan.io/api/v1/search/?q=domain:a.com", 429, "x-rate-limit-remaining"),
        ("jupiter", "api.jup.ag/tokens/v2/recent", 429, "x-ratelimit-remaining"),
        ("youtube", "www.googleapis.com/youtube/v3/videos?part=id&id=a", 403, None),
    ],
)
async def test_a_spent_quota_gives_the_providers_own_refusal(sandbox, ask, provider, url, status, sign):
    await sandbox.configure(quotas={provider: 2})
    assert await statuses(ask, url, 3) == [200, 200, status]
    refusal = await ask(url)
    assert refusal.headers[sign] == "0" if sign else "quotaExceeded" in refusal.text


def test_a_pace_allows_a_seconds_burst_and_then_its_rate():
    pace = Pace()
    assert sum(pace.admits(100, 20) for _ in range(50)) == 21
    assert sum(pace.admits(100.5, 20) for _ in range(50)) == 10


def test_a_fixed_window_reopens_whole_and_a_sliding_one_slot_by_slot():
    times = (0, 59, 59, 60, 60, 60)
    assert list(map(Quota(2, 60).admits, times)) == [True, True, False, True, True, False]
    assert list(map(SlidingQuota(2, 60).admits, times)) == [True, True, False, True, False, False]
