from decimal import Decimal

import httpx
import pytest
import trio

from socialrec.sandbox.facts import InstagramPost, RedditPost, TikTokVideo

API = "api.apify.com/v2"
TIKTOK = "clockworks~tiktok-scraper"
INSTAGRAM = "apify~instagram-scraper"
PROFILES = "apify~instagram-profile-scraper"
REDDIT = "trudax~reddit-scraper-lite"


def videos(count, form="video"):
    return {"postURLs": [f"https://www.tiktok.com/@a/{form}/{7 * 10**18 + n}" for n in range(count)]}


def posts(count, **more):
    return {"startUrls": [{"url": f"https://www.reddit.com/comments/p{n}"} for n in range(count)], **more}


async def start(ask, actor, given, query=""):
    return (await ask(f"{API}/actors/{actor}/runs?{query}", given)).json()["data"]


async def run(ask, actor, given, query=""):
    started = await start(ask, actor, given, query)
    ended = (await ask(f"{API}/actor-runs/{started['id']}?waitForFinish=60")).json()["data"]
    return ended, (await ask(f"{API}/datasets/{ended['defaultDatasetId']}/items")).json()


async def test_a_run_is_one_call_with_shuffled_items_and_billed_errors(sandbox, ask):
    await sandbox.configure(plain=True)
    await sandbox.script(TikTokVideo(str(7 * 10**18), state="gone"))
    ended, items = await run(ask, TIKTOK, videos(10))
    urls = [item.get("submittedVideoUrl") or item["url"] for item in items]
    assert urls != sorted(urls) == videos(10)["postURLs"]
    assert [item["errorCode"] for item in items if "error" in item] == ["POST_NOT_FOUND_OR_PRIVATE"]
    bill = await sandbox.bill()
    assert (bill.requests, bill.calls, bill.items, bill.usd) == (3, 1, 10, Decimal("0.043"))
    assert (ended["status"], ended["usageTotalUsd"]) == ("SUCCEEDED", 0.043)


async def test_tiktok_refuses_a_low_cap_and_misreads_the_photo_form(ask):
    refusal = await ask(f"{API}/acts/{TIKTOK}/runs?maxTotalChargeUsd=0.49", videos(1))
    assert refusal.json()["error"]["type"] == "max-total-charge-usd-below-minimum"
    _, [item] = await run(ask, TIKTOK, videos(1, "photo"))
    assert item["errorCode"] == "POST_NOT_FOUND_OR_PRIVATE"


async def test_a_profiles_latest_video_has_that_author_when_asked_for_alone(ask):
    _, [latest] = await run(ask, TIKTOK, {"profiles": ["TikTok"]})
    _, [again] = await run(ask, TIKTOK, {"postURLs": [latest["webVideoUrl"]]})
    assert latest["input"] == "TikTok"
    assert again["authorMeta"] == latest["authorMeta"]


async def test_one_bad_instagram_url_gets_the_batch_refused_with_its_position(sandbox, ask):
    await sandbox.script(InstagramPost("Bad", state="refused"))
    urls = ["https://www.instagram.com/p/Good/", "https://www.instagram.com/p/Bad/", "junk"]
    reply = await ask(f"{API}/actors/{INSTAGRAM}/runs", {"directUrls": urls})
    assert reply.status_code == 400
    assert "positions [1,2]" in reply.json()["error"]["message"]
    assert (await sandbox.apify_runs(), (await sandbox.bill()).usd) == ([], 0)


async def test_the_owner_of_an_instagram_post_has_a_profile(ask):
    _, items = await run(ask, INSTAGRAM, {"directUrls": [f"https://www.instagram.com/p/C{n}/" for n in range(99)]})
    owners = {item["ownerUsername"]: item["ownerId"] for item in items if "error" not in item}
    _, profiles = await run(ask, PROFILES, {"usernames": list(owners)})
    assert len(owners) > 85
    assert {profile["username"]: profile["id"] for profile in profiles} == owners


async def test_reddits_defaults_cut_a_batch_and_bill_comments(sandbox, ask):
    _, items = await run(ask, REDDIT, posts(12))
    assert len(items) == 10
    assert {item["dataType"] for item in items} == {"post", "comment"}
    assert not any("upVotes" in item for item in items)
    assert (await sandbox.bill()).usd == Decimal("0.08")


async def test_only_a_scripted_reddit_post_is_left_without_an_item(sandbox, ask):
    await sandbox.script(RedditPost("p1", state="gone"), RedditPost("p2", subreddit="Otters"))
    _, items = await run(ask, REDDIT, posts(99, skipComments=True, maxItems=99, maxPostCount=99))
    boards = {item["parsedId"]: item["parsedCommunityName"] for item in items}
    assert (len(boards), "p1" in boards, boards["p2"]) == (98, False, "Otters")
    [missed] = await sandbox.lookups(id="p1")
    assert (missed.kind, missed.answered, missed.failed) == ("reddit_post", 0, 1)


async def test_the_charge_cap_cuts_a_run_off(sandbox, ask):
    ended, items = await run(ask, REDDIT, posts(9, skipComments=True), "memory=1024&maxTotalChargeUsd=0.043")
    assert (ended["status"], len(items), (await sandbox.bill()).usd) == ("ABORTED", 5, Decimal("0.04"))


async def test_a_run_whose_start_reply_was_lost_can_be_found_by_its_input(sandbox, ask):
    await sandbox.fail("apify", "lost_reply", times=1)
    assert (await ask(f"{API}/users/me/limits")).status_code == 200
    with pytest.raises(httpx.TransportError):
        await start(ask, TIKTOK, videos(3))
    [listed] = (await ask(f"{API}/acts/{TIKTOK}/runs?desc=1&startedAfter=2020-01-01T00:00:00Z")).json()["data"]["items"]
    assert (await ask(f"{API}/actor-runs/{listed['id']}/key-value-store/records/INPUT")).json() == videos(3)
    page = await ask(f"{API}/actor-runs/{listed['id']}/dataset/items?offset=2&limit=2")
    assert (len(page.json()), page.headers["X-Apify-Pagination-Total"]) == (1, "3")
    assert [one.input for one in await sandbox.apify_runs()] == [videos(3)]


async def test_an_abort_wakes_the_poll_and_saves_the_unmade_items(sandbox, ask):
    await sandbox.configure(apify_run_seconds=1000)
    started = await start(ask, TIKTOK, videos(3))

    async def abort():
        await sandbox.wait_for_requests("apify", 2)
        await ask(f"{API}/actor-runs/{started['id']}/abort", method="POST")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(abort)
        ended = (await ask(f"{API}/actor-runs/{started['id']}?waitForFinish=60")).json()["data"]
    assert (started["status"], ended["status"]) == ("READY", "ABORTED")
    assert (await sandbox.bill()).usd == Decimal("0.006")


async def test_a_slow_run_is_waited_for_and_a_failed_one_keeps_half(sandbox, ask):
    await sandbox.configure(apify_run_seconds=0.05)
    await sandbox.fail("apify", "failed_run", times=1)
    ended, items = await run(ask, TIKTOK, videos(4))
    assert (ended["status"], len(items)) == ("FAILED", 2)
    assert len((await ask(f"{API}/actors/{TIKTOK}/run-sync-get-dataset-items", videos(4))).json()) == 4


async def test_runs_past_the_concurrency_limit_are_refused(sandbox, ask):
    await sandbox.configure(apify_run_seconds=1000, quotas={"apify": 1})
    await start(ask, TIKTOK, videos(1))
    refusal = await ask(f"{API}/actors/{TIKTOK}/runs", videos(1))
    assert (refusal.status_code, refusal.json()["error"]["type"]) == (402, "concurrent-runs-limit-exceeded")
    assert (await sandbox.bill()).rate_limited == 1
