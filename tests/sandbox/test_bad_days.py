"""The effects that many providers play, each in its own way."""

import time
from decimal import Decimal

import httpx
import pytest
import trio

from socialrec.sandbox.bad_days import BAD_DAYS, Fault, parse_bad_day
from socialrec.sandbox.facts import WRAPPED_SOL as SOL
from socialrec.sandbox.options import PROVIDERS

X = "api.twitterapi.io/twitter"
FX = "api.fxtwitter.com/2"
YOUTUBE = "www.googleapis.com/youtube/v3"
CHANNEL = "UCK8sQmJBp8GCxrOtXWBpyEA"
FLOOR = Decimal("0.00015")

# A well-known target on each route, and the status and the sign of the reply that denies it.
ROUTES = [
    ("twitterapi", f"{X}/tweets?tweet_ids=20", 200, '"tweets":[]'),
    ("twitterapi", f"{X}/user/info?userName=Jack", 200, "user not found"),
    ("twitterapi", f"{X}/user/batch_info_by_ids?userIds=12", 200, '"users":[]'),
    ("fxtwitter", f"{FX}/status/20", 404, '"status":null'),
    ("fxtwitter", f"{FX}/profile/Jack", 404, "User not found"),
    ("fxtwitter", f"{FX}/profile/id:12", 404, "User not found"),
    ("telegram", "t.me/Telegram", 200, "you can contact"),
    ("telegram", "t.me/s/telegram", 302, ""),
    ("youtube", f"{YOUTUBE}/videos?part=snippet&id=jNQXAC9IVRw", 200, '"items":[]'),
    ("youtube", f"{YOUTUBE}/channels?part=snippet&id={CHANNEL}", 200, '"totalResults":0'),
    ("youtube", f"{YOUTUBE}/channels?part=snippet&forHandle=@Google", 200, '"totalResults":0'),
    ("youtube", "www.youtube.com/oembed?url=https://youtu.be/jNQXAC9IVRw", 404, "Not Found"),
    ("youtube", "www.youtube.com/@google", 404, "Not Found"),
    ("github", "api.github.com/repos/octocat/Hello-World", 404, "Not Found"),
    ("github", "api.github.com/users/octocat", 404, "Not Found"),
    ("rdap", "rdap.verisign.com/com/v1/domain/example.com", 404, ""),
    ("jupiter", f"api.jup.ag/tokens/v2/search?query={SOL}", 200, "[]"),
    ("dexscreener", f"api.dexscreener.com/tokens/v1/solana/{SOL}", 200, "[]"),
    ("solanatracker", f"data.solanatracker.io/tokens/{SOL}", 404, "Token not found"),
]
REQUESTS = {provider: (url, None) for provider, url, _, _ in reversed(ROUTES)} | {
    "apify": ("api.apify.com/v2/actors/apify~instagram-profile-scraper/runs", {"usernames": ["instagram"]}),
    "web": ("example.com/", None),
    "urlscan": ("urlscan.io/api/v1/search/?q=domain:example.com", None),
    "shortlinks": ("bit.ly/a", None),
    "solana": (
        "api.mainnet-beta.solana.com/",
        {"method": "getMultipleAccounts", "params": [[SOL], {"encoding": "base64"}]},
    ),
    "ipfs": (f"metadata.launch-service.example/{SOL}.json", None),
    "slack": ("hooks.slack.com/services/T0/B0/a", {"text": "a"}),
}


@pytest.mark.parametrize(("provider", "url", "status", "sign"), ROUTES)
async def test_a_living_target_is_reported_missing_until_healed(sandbox, ask, provider, url, status, sign):
    await sandbox.fail(provider, "missing")
    false = await ask(url)
    bill = await sandbox.bill()
    assert (false.status_code, sign in false.text) == (status, True)
    assert (bill.lookups, bill.failed_lookups, bill.items) == (0, 1, 0)
    assert bill.usd == (FLOOR if provider == "twitterapi" else 0)
    await sandbox.heal()
    true = await ask(url)
    bill = await sandbox.bill()
    assert (true.status_code, true.text != false.text, bill.lookups, bill.repeats) == (200, True, 1, 0)


@pytest.mark.parametrize("seed", range(25))
async def test_the_well_known_targets_answer_in_any_world(sandbox, ask, seed):
    await sandbox.reset(seed=seed)
    for _, url, status, sign in ROUTES:
        reply = await ask(url)
        assert reply.status_code == 200, url
        assert status != 200 or (reply.text != sign if sign == "[]" else sign not in reply.text), url


async def test_communities_and_lists_of_launches_go_missing_too(sandbox, ask):
    await sandbox.configure(plain=True)
    await sandbox.fail(None, "missing")
    assert (await ask(f"{X}/community/info?community_id=5")).json()["msg"] == "community not found"
    assert (await ask("api.jup.ag/tokens/v2/recent")).json() == []
    assert (await ask("data.solanatracker.io/search")).json()["data"] == []
    assert (await ask("data.solanatracker.io/tokens/multi", {"tokens": [SOL]})).json() == {"tokens": {}}
    assert (await ask("example.com/")).status_code == 200
    bill = await sandbox.bill()
    assert (bill.faulted, bill.failed_lookups, bill.lookups) == (4, 2, 1)


async def test_one_target_of_a_batch_can_go_missing(sandbox, ask):
    await sandbox.configure(plain=True)
    await sandbox.fail("twitterapi", "missing", target="2")
    assert {tweet["id"] for tweet in (await ask(f"{X}/tweets?tweet_ids=1,2,3")).json()["tweets"]} == {"1", "3"}
    assert (await sandbox.bill()).usd == 2 * FLOOR
    assert {one.id: (one.answered, one.failed) for one in await sandbox.lookups()} == {
        "1": (1, 0),
        "2": (0, 1),
        "3": (1, 0),
    }


@pytest.mark.parametrize(("provider", "url"), [route[:2] for route in ROUTES] + [("urlscan", REQUESTS["urlscan"][0])])
async def test_a_renamed_field_keeps_its_data_and_its_price(sandbox, ask, provider, url):
    true, price = await ask(url), (await sandbox.bill()).usd
    await sandbox.clear_bill()
    await sandbox.fail(provider, "renamed_field")
    false = await ask(url)
    assert false.text != true.text == false.text.replace("_v2", "")
    bill = await sandbox.bill()
    assert (bill.usd, bill.lookups, bill.failed_lookups) == (price, 0, 1)


@pytest.mark.parametrize(("effect", "status"), [("maintenance", 200), ("maintenance_503", 503)])
async def test_a_maintenance_page_is_html_and_costs_nothing(sandbox, ask, effect, status):
    await sandbox.fail(None, effect)
    for request in REQUESTS.values():
        reply = await ask(*request)
        assert (reply.status_code, reply.headers["content-type"][:9]) == (status, "text/html")
        assert "maintenance" in reply.text
    bill = await sandbox.bill()
    assert (bill.usd, bill.lookups, bill["twitterapi"].failed_lookups, await sandbox.apify_runs()) == (0, 0, 1, [])


@pytest.mark.parametrize(("effect", "reaches_provider"), [("hang", True), ("silence", False)])
async def test_every_provider_can_go_quiet_for_a_while(sandbox, ask, effect, reaches_provider):
    outcomes = []

    async def visit(request):
        try:
            replied = (await ask(*request)).status_code < 400
        except httpx.TransportError:
            replied = False
        outcomes.append((replied, time.time() - began > 0.95))

    began = time.time()
    await sandbox.fail(None, effect, seconds=1)
    async with trio.open_nursery() as nursery:
        for request in REQUESTS.values():
            nursery.start_soon(visit, request)
    assert outcomes == [(reaches_provider, True)] * len(PROVIDERS)
    bill = await sandbox.bill()
    assert (bill.usd > 0, bill.lookups > 0, bill.failed_lookups == 0) == (reaches_provider,) * 3
    assert (await ask("example.com/")).status_code == 200


@pytest.mark.parametrize("provider", [name for name in PROVIDERS if name != "apify"])
async def test_every_listed_bad_day_strikes(sandbox, ask, provider):
    for effect in BAD_DAYS[provider]:
        await sandbox.reset()
        await sandbox.play(parse_bad_day(f"{provider}={effect}"))

        async def visit():
            try:
                assert "the sandbox failed" not in (await ask(*REQUESTS[provider])).text
            except httpx.TransportError:
                return

        async with trio.open_nursery() as nursery:
            nursery.start_soon(visit)
            await sandbox.wait_for_requests(provider)
            await sandbox.heal()
        assert (await sandbox.bill()).faulted == 1, effect


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("twitterapi=missing", Fault("twitterapi", "missing")),
        ("apify=empty_dataset:5", Fault("apify", "empty_dataset", seconds=5)),
        ("all=silence:0.5", Fault(None, "silence", seconds=0.5)),
        ("github=502", Fault("github", 502)),
        ("apify/apify~instagram-scraper=failed_run", Fault("apify", "failed_run", actor="apify~instagram-scraper")),
    ],
)
def test_a_bad_day_is_read_from_text(text, fault):
    assert parse_bad_day(text) == fault


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("missing", "PROVIDER=EFFECT"),
        ("twitter=missing", "unknown provider 'twitter'.*twitterapi"),
        ("twitterapi=mising", "cannot play 'mising'.*missing"),
        ("github=endless_run", "github cannot play"),
        ("github=99", "HTTP status"),
        ("github=missing:soon", "seconds above 0, not 'soon'"),
        ("github=missing:nan", "seconds above 0"),
        ("github/a=missing", "only apify has actors"),
        ("apify/tiktok=missing", "clockworks~tiktok-scraper"),
        ("apify/clockworks~tiktok-scraper=false_private", "one of apify~instagram-scraper"),
    ],
)
def test_a_wrong_bad_day_says_what_would_be_right(text, message):
    with pytest.raises(ValueError, match=message):
        parse_bad_day(text)


async def test_a_fault_that_could_never_strike_is_refused(sandbox):
    with pytest.raises(ValueError, match="web cannot play 'missing'"):
        await sandbox.fail("web", "missing")
