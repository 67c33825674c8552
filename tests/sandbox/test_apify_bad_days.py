from decimal import Decimal

import pytest
import trio

from tests.sandbox.test_apify import API, INSTAGRAM, PROFILES, REDDIT, TIKTOK, posts, run, start, videos

POST = {"directUrls": ["https://www.instagram.com/p/Abc/"]}
QUIET = {"skipComments": True, "skipUserPosts": True}
# One target on each route, well-known where there is such a one.
ROUTES = [
    (TIKTOK, videos(1), str(7 * 10**18)),
    (TIKTOK, {"profiles": ["TikTok"]}, "tiktok"),
    (INSTAGRAM, POST, "Abc"),
    (PROFILES, {"usernames": ["instagram"]}, "instagram"),
    (REDDIT, {"startUrls": [{"url": "https://www.reddit.com/r/IAmA/comments/z1c9z"}], **QUIET}, "z1c9z"),
    (REDDIT, {"startUrls": [{"url": "https://www.reddit.com/user/reddit/"}], **QUIET}, "reddit"),
    (REDDIT, {"startUrls": [{"url": "https://www.reddit.com/r/announcements/"}], **QUIET}, "announcements"),
]


@pytest.fixture(autouse=True)
async def plain(sandbox):
    await sandbox.configure(plain=True)


async def poll(ask, started, seconds=0):
    return (await ask(f"{API}/actor-runs/{started['id']}?waitForFinish={seconds}")).json()["data"]


async def billed(sandbox, ended):
    """Dollars, answers and failures, once the run's two accounts of its charge are seen to match the bill."""
    bill = await sandbox.bill()
    prices = ended["pricingInfo"]["pricingPerEvent"]["actorChargeEvents"]
    events = sum(
        count * Decimal(str(prices[name]["eventPriceUsd"])) for name, count in ended["chargedEventCounts"].items()
    )
    assert bill.usd == events == Decimal(str(ended["usageTotalUsd"])) == (await sandbox.apify_runs())[-1].usd
    return float(bill.usd), bill.lookups, bill.failed_lookups


@pytest.mark.parametrize(
    ("actor", "given", "errors", "usd"),
    [
        (TIKTOK, videos(1), ["POST_NOT_FOUND_OR_PRIVATE"], 0.0097),
        (TIKTOK, {"profiles": ["tiktok"]}, ["NOT_FOUND"], 0.0097),
        (INSTAGRAM, POST, [], 0),
        (REDDIT, posts(1), [], 0.04),
    ],
)
async def test_a_run_succeeds_and_misses_a_living_target(sandbox, ask, actor, given, errors, usd):
    await sandbox.fail("apify", "missing")
    ended, items = await run(ask, actor, given)
    assert (ended["status"], [item["errorCode"] for item in items]) == ("SUCCEEDED", errors)
    assert await billed(sandbox, ended) == (usd, 0, 1)


@pytest.mark.parametrize(("effect", "error"), [("false_private", "no_items"), ("false_restricted", "restricted_page")])
async def test_a_block_passes_for_a_closed_instagram_post(sandbox, ask, effect, error):
    await sandbox.fail("apify", effect, target="Abc")
    ended, items = await run(ask, INSTAGRAM, {"directUrls": [*POST["directUrls"], "https://www.instagram.com/p/D/"]})
    [false] = [item for item in items if "error" in item]
    assert (false["error"], false["url"]) == (error, POST["directUrls"][0])
    assert ("blocked" in str(false.get("requestErrorMessages"))) == (effect == "false_private")
    assert await billed(sandbox, ended) == (0.0054, 1, 1)


@pytest.mark.parametrize(("actor", "given", "target"), ROUTES)
async def test_items_can_be_about_strangers(sandbox, ask, actor, given, target):
    healthy, [true] = await run(ask, actor, given)
    await sandbox.clear_bill()
    await sandbox.fail("apify", "unmatched_items")
    ended, [false] = await run(ask, actor, given)
    assert false["id"] != true["id"]
    names = {part.lower().lstrip("@") for value in false.values() for part in str(value).split("/")}
    assert target.lower() not in names
    assert await billed(sandbox, ended) == (healthy["usageTotalUsd"], 0, 1)


@pytest.mark.parametrize(("actor", "given", "target"), ROUTES)
async def test_a_renamed_field_stays_in_the_dataset_of_its_run(sandbox, ask, actor, given, target):
    healthy, [true] = await run(ask, actor, given)
    await sandbox.clear_bill()
    await sandbox.fail("apify", "renamed_field", times=1)
    ended, [false] = await run(ask, actor, given)
    assert ("id" in false, false["id_v2"]) == (False, true["id"])
    assert await billed(sandbox, ended) == (healthy["usageTotalUsd"], 0, 1)


async def test_a_billed_dataset_reads_empty_for_a_while(sandbox, ask):
    await sandbox.fail("apify", "empty_dataset", seconds=1)
    ended, items = await run(ask, TIKTOK, videos(2))
    assert (ended["status"], items) == ("SUCCEEDED", [])
    await trio.sleep(1)
    assert len((await ask(f"{API}/actor-runs/{ended['id']}/dataset/items")).json()) == 2
    assert await billed(sandbox, ended) == (0.0134, 2, 2)
    await run(ask, TIKTOK, videos(2))
    assert (await sandbox.bill()).paid_repeats == 2


async def test_an_endless_run_outlasts_its_timeout_and_an_abort_leaves_its_targets_unanswered(sandbox, ask):
    await sandbox.fail("apify", "endless_run", times=1)
    running = await poll(ask, await start(ask, TIKTOK, videos(2), "timeout=0.01"), 0.1)
    assert (running["status"], await billed(sandbox, running)) == ("RUNNING", (0.006, 0, 0))
    await ask(f"{API}/actor-runs/{running['id']}/abort", method="POST")
    await sandbox.heal()
    ended = await poll(ask, running)
    assert (ended["status"], await billed(sandbox, ended)) == ("ABORTED", (0.006, 0, 2))
    await run(ask, TIKTOK, videos(2))
    assert (await sandbox.bill()).paid_repeats == 0


@pytest.mark.parametrize("seconds", [None, 0.5])
async def test_an_endless_run_ends_with_its_fault_and_wakes_the_poll(sandbox, ask, seconds):
    await sandbox.fail("apify", "endless_run", seconds=seconds)
    started = await start(ask, TIKTOK, videos(2))

    async def heal():
        await sandbox.wait_for_requests("apify", 2)
        await sandbox.heal()

    async with trio.open_nursery() as nursery:
        if seconds is None:
            nursery.start_soon(heal)
        ended = await poll(ask, started, 60)
    assert (ended["status"], await billed(sandbox, ended)) == ("SUCCEEDED", (0.0134, 2, 0))


@pytest.mark.parametrize(("cap", "items"), [(0.04, 0), (0.05, 2)])
async def test_a_doubled_start_fee_leaves_the_cap_too_little_room(sandbox, ask, cap, items):
    await sandbox.fail("apify", "ignored_memory")
    ended, got = await run(ask, REDDIT, posts(3, **QUIET), f"memory=1024&maxTotalChargeUsd={cap}")
    assert (ended["status"], len(got), ended["chargedEventCounts"]["apify-actor-start"]) == ("ABORTED", items, 2)
    assert await billed(sandbox, ended) == (pytest.approx(0.04 + items * 0.004), items, 3 - items)


async def test_not_even_the_start_fee_passes_the_cap(sandbox, ask):
    ended, _ = await run(ask, REDDIT, posts(1), "memory=4096&maxTotalChargeUsd=0.05")
    assert (ended["status"], await billed(sandbox, ended)) == ("ABORTED", (0.04, 0, 1))


async def test_the_input_can_lie_behind_a_signed_url_that_needs_no_token(sandbox, ask):
    await sandbox.fail("apify", "input_redirect")
    ended, _ = await run(ask, TIKTOK, videos(1))
    moved = await ask(f"{API}/actor-runs/{ended['id']}/key-value-store/records/INPUT")
    assert moved.status_code == 302
    assert (await ask(moved.headers["location"], headers={})).json() == videos(1)
    assert (await ask(moved.headers["location"][:-1], headers={})).status_code == 403
    assert list(await sandbox.keys()) == ["api.apify.com"]
    assert (await billed(sandbox, ended), (await sandbox.bill()).calls) == ((0.0097, 1, 0), 1)


@pytest.mark.parametrize("effect", ["missing", "empty_dataset", "failed_run"])
async def test_a_fault_can_be_narrowed_to_one_actor(sandbox, ask, effect):
    await sandbox.fail("apify", effect, actor=INSTAGRAM)
    assert len((await run(ask, PROFILES, {"usernames": ["instagram"]}))[1]) == 1
    assert (await run(ask, INSTAGRAM, POST))[1] == []
    assert [one.id for one in await sandbox.lookups() if one.failed] == ["Abc"]
