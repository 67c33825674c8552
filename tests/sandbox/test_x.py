from decimal import Decimal

from socialrec.sandbox.facts import Community, Tweet, XUser

API = "api.twitterapi.io/twitter"
FX = "api.fxtwitter.com"
IDS = [str(1857000000000000000 + n * 7919) for n in range(1000)]


async def tweets(ask, ids):
    found = {}
    for at in range(0, len(ids), 50):
        reply = await ask(f"{API}/tweets?tweet_ids={','.join(ids[at : at + 50])}")
        found |= {tweet["id"]: tweet for tweet in reply.json()["tweets"]}
    return found


async def test_a_few_invented_tweets_are_missing_and_some_quote(ask):
    found = await tweets(ask, IDS)
    assert 0.90 < len(found) / len(IDS) < 0.98
    assert 70 < sum(bool(tweet["quoted_tweet"]) for tweet in found.values()) < 160
    assert any(tweet["author"]["description"] == "" for tweet in found.values())


async def test_a_plain_world_has_nothing_gone_or_quoted(sandbox, ask):
    await sandbox.configure(plain=True)
    found = await tweets(ask, IDS)
    assert len(found) == len(IDS)
    assert not any(tweet["quoted_tweet"] for tweet in found.values())


async def test_an_author_is_the_same_user_on_every_route(ask):
    for tweet in (await tweets(ask, IDS[:50])).values():
        author = tweet["author"]
        user = (await ask(f"{API}/user/info?userName={author['userName'].upper()}")).json()["data"]
        [by_id] = (await ask(f"{API}/user/batch_info_by_ids?userIds={author['id']}")).json()["users"]
        status = (await ask(f"{FX}/2/status/{tweet['id']}")).json()["status"]
        assert user == by_id
        assert (user["id"], user["followers"]) == (author["id"], author["followers"])
        assert (status["author"]["id"], status["likes"]) == (user["id"], tweet["likeCount"])
        assert author["description"] in ("", user["description"])


async def test_a_quote_is_whole_then_a_stub_and_is_not_billed(sandbox, ask):
    await sandbox.script(Tweet("1", quotes="2"), Tweet("2", quotes="3", author="Bob"))
    quoted = (await tweets(ask, ["1"]))["1"]["quoted_tweet"]
    assert quoted["author"]["userName"] == "Bob"
    assert quoted["quoted_tweet"] == {"type": "tweet", "id": "3"}
    bill = await sandbox.bill()
    assert (bill.items, bill.usd) == (1, Decimal("0.00015"))


async def test_a_miss_a_400_and_a_500_cost_the_floor_but_a_bad_key_costs_nothing(sandbox, ask):
    await sandbox.script(Tweet("1", state="gone"))
    assert await tweets(ask, ["1"]) == {}
    assert (await ask(f"{API}/tweets?tweet_ids={','.join(IDS[:51])}")).status_code == 400
    assert (await ask(f"{API}/tweets?tweet_ids=20", headers={})).status_code == 403
    for status in (500, 401, 402, 429):
        await sandbox.fail("twitterapi", status, times=1)
        assert (await ask(f"{API}/tweets?tweet_ids=20")).status_code == status
    bill = await sandbox.bill()
    assert (bill.usd, bill.items, bill.lookups, bill.failed_lookups) == (Decimal("0.00045"), 0, 1, 56)


async def test_missing_suspended_and_private_targets_take_each_providers_form(sandbox, ask):
    await sandbox.script(XUser("a", state="gone"), XUser("b", state="suspended"), Tweet("3", state="private"))
    assert (await ask(f"{API}/user/info?userName=a")).json()["msg"] == "user not found"
    assert (await ask(f"{API}/user/info?userName=b")).json()["data"]["unavailableReason"] == "Suspended"
    assert (await ask(f"{FX}/2/profile/b")).json()["reason"] == "suspended"
    assert (await ask(f"{FX}/2/status/3")).json()["status"]["reason"] == "private"
    assert (await ask(f"{FX}/status/3")).json()["message"] == "PRIVATE_TWEET"
    assert (await ask(f"{FX}/status/20", headers={"User-Agent": ""})).status_code == 401


async def test_a_community_creator_comes_in_either_spelling(sandbox, ask):
    await sandbox.script(Community("5", author="ann"), Community("6", author="ann", snake_case=True))
    for community, field in (("5", "userName"), ("6", "screen_name")):
        info = (await ask(f"{API}/community/info?community_id={community}")).json()["community_info"]
        assert info["creator"][field] == "ann"
    assert (await sandbox.bill()).usd == Decimal("0.0004")


async def test_a_handle_can_change_owner_and_counters_can_grow(sandbox, ask):
    before = (await tweets(ask, ["20"]))["20"]
    await sandbox.script(XUser("jack", user_id="99"))
    await sandbox.configure(counter_boost=5)
    after = (await tweets(ask, ["20"]))["20"]
    assert (before["author"]["id"], after["author"]["id"]) == ("12", "99")
    assert after["likeCount"] == before["likeCount"] + 5


async def test_a_balance_runs_out(sandbox, ask):
    await sandbox.configure(x_credits=30)
    assert [(await ask(f"{API}/tweets?tweet_ids=20")).status_code for _ in range(3)] == [200, 200, 402]
    assert (await ask("api.twitterapi.io/oapi/my/info")).json()["recharge_credits"] == 0
