"""Replies written here are synthetic. Those read with `sample` are recordings."""

import json
from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from socialrec.errors import UpstreamError
from socialrec.model import TokenRow
from socialrec.settings import Settings
from socialrec.sources import Upstreams, upstream_checks
from tests.support.shared import sample
from tests.support.upstreams import Profiles

A, B, C = (letter * 40 + "pump" for letter in "ABC")
MANY = [f"{number:044}".replace("0", "z") for number in range(100)]
BONK = "DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"
WIF = "EKpQGSJtjMFqKZ9KQanSqYXRcF8fBopzLHYxdM65zcjm"
USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
BONK_LINKS = (
    ("twitter", "https://twitter.com/bonk_inu"),
    ("telegram", "https://t.me/Official_Bonk_Inu"),
    ("discord", "https://discord.gg/qaQa6M6mN2"),
    ("website", "https://www.bonkcoin.com"),
)
KEYED = Settings(solana_tracker_api_key="tracker-secret")


def pair(mint, **info):
    return {"baseToken": {"address": mint, "symbol": "DEX "}, "pairCreatedAt": 1731549432000, "info": info}


async def read(http, *addresses, settings=None):
    return list(await Profiles(http, settings).read(addresses))


async def test_a_new_token_in_jupiters_recording_has_its_link_and_launch_time(scripted, upstreams):
    upstreams.script("jupiter", sample("jupiter/search_new_pumpfun_token.json").read_bytes())
    (row,) = await read(scripted, "HYoM6KGcYhghx8zMRrU4DJT9xWrNn4jwGDGnDpFhpump")
    assert (row.symbol, row.source) == ("Trump", "jupiter")
    assert row.image.endswith("EUJRB1Q?ext=webp")
    assert row.launched_at == datetime(2026, 11, 10, 10, 21, 9, tzinfo=UTC)
    assert row.links == (("twitter", "https://x.com/example_user/status/2115698083379941635"),)


async def test_an_old_token_in_the_recordings_gets_dexscreeners_links_and_no_false_launch(scripted, upstreams):
    upstreams.script("jupiter", sample("jupiter/search_old_token_no_socials.json").read_bytes())
    upstreams.script("dexscreener", sample("dexscreener/tokens_v1_with_info.json").read_bytes())
    bonk, usdc = await read(scripted, BONK, USDC)
    image = "https://arweave.net/hQiPZOsRZXGXBJd_82PhVdlM_hACsT_q6wqwf5cSY7I"
    assert bonk == TokenRow(BONK, "Bonk", image, None, BONK_LINKS, "jupiter+dexscreener", "Bonk")
    assert (usdc.symbol, usdc.links, usdc.source) == ("USDC", (), "dexscreener")
    assert usdc.image.startswith("https://cdn.dexscreener.com/cms/images/913e72ef")


async def test_a_recorded_pair_with_no_profile_is_a_known_token_with_no_links(scripted, upstreams):
    upstreams.script("dexscreener", sample("dexscreener/tokens_v1_no_info.json").read_bytes())
    mint = "6h6eCyD4kM3ifgfurDEFq5ykdAz8PEPHx2Uph2uZqMqQ"
    assert await read(scripted, mint) == [TokenRow(mint, "LOBBY", None, None, (), "dexscreener", "Lobby")]


async def test_the_quote_token_of_a_recorded_pair_never_takes_the_base_tokens_links(scripted, upstreams):
    recording = json.loads(sample("dexscreener/latest_dex_tokens_many_pairs.json").read_bytes())
    upstreams.script("dexscreener", recording["pairs"])
    assert [(row.address, row.links) for row in await read(scripted, WIF, BONK)] == [(BONK, BONK_LINKS)]


async def test_links_are_merged_without_repeats_and_unknown_addresses_left_out(scripted, upstreams):
    upstreams.script("jupiter", [{"id": A, "symbol": "JUP", "twitter": "@a", "website": "", "otherUrl": "o.com"}])
    socials = [{"type": "twitter", "url": "@a"}, {"type": "telegram", "url": "t.me/a"}, {"type": "discord"}]
    upstreams.script("dexscreener", [pair(A, socials=socials, imageUrl="i.png"), pair(B)])
    links = (("twitter", "@a"), ("other", "o.com"), ("telegram", "t.me/a"))
    assert await read(scripted, A, B, C, A) == [
        TokenRow(A, "JUP", "i.png", None, links, "jupiter+dexscreener"),
        TokenRow(B, "DEX", None, None, (), "dexscreener"),
    ]


async def test_rows_about_other_tokens_are_ignored(scripted, upstreams):
    upstreams.script("jupiter", [{"id": B, "name": A, "twitter": "@impostor"}])
    upstreams.script("dexscreener", [{**pair(B, websites=[{"url": "b.com"}]), "quoteToken": {"address": A}}])
    assert await read(scripted, A) == []


async def test_odd_optional_fields_cost_no_token(scripted, upstreams):
    odd = {
        "symbol": [],
        "icon": 1,
        "createdAt": "soon",
        "firstPool": 2,
        "twitter": True,
        "website": "w" * 2**21,
    }
    upstreams.script("jupiter", [{"id": A, **odd}])
    upstreams.script("dexscreener", [pair(A, socials=7, websites=[{"url": f"{n}.com"} for n in range(99)])])
    (row,) = await read(scripted, A)
    assert (row.symbol, row.image, row.launched_at, len(row.links)) == ("DEX", None, None, 50)


@pytest.mark.parametrize(
    ("seen", "pooled", "launchpad", "hour"),
    [
        ("01:00", "09:00", None, 1),
        ("02:01", "02:00", None, 2),
        ("09:00", "01:00", "pump.fun", None),
        ("03:00", None, "pump.fun", 3),
        ("03:00", None, None, None),
    ],
)
async def test_jupiters_time_is_a_launch_only_if_it_saw_the_token_from_the_start(
    scripted, upstreams, seen, pooled, launchpad, hour
):
    first_pool = pooled and {"createdAt": f"2025-01-01T{pooled}Z"}
    item = {"id": A, "createdAt": f"2025-01-01T{seen}Z", "firstPool": first_pool, "launchpad": launchpad}
    upstreams.script("jupiter", [item])
    (row,) = await read(scripted, A)
    assert row.launched_at == (hour and datetime(2025, 1, 1, hour, tzinfo=UTC))


async def test_tokens_crowded_out_of_a_full_reply_are_asked_for_again(scripted, upstreams, autojump_clock):
    upstreams.script("dexscreener", [pair(A)] * 30, [pair(B, websites=[{"url": "b.com"}])])
    assert [row.links for row in await read(scripted, A, B, C)] == [(), (("website", "b.com"),)]
    assert [asked.url.path for asked in upstreams.asked["dexscreener"][1:]] == [f"/tokens/v1/solana/{B},{C}"]


async def test_a_hundred_addresses_go_in_full_batches_and_only_the_tracker_gets_its_key(
    scripted, upstreams, autojump_clock
):
    upstreams.script("tracker", {"tokens": {}})
    assert await read(scripted, *MANY, settings=KEYED) == []
    assert [asked.url.params["query"] for asked in upstreams.asked["jupiter"]] == [",".join(MANY)]
    assert [asked.url.path.count(",") + 1 for asked in upstreams.asked["dexscreener"]] == [30, 30, 30, 10]
    assert [len(asked.body["tokens"]) for asked in upstreams.asked["tracker"]] == [20] * 5
    keys = {(name, asked.key) for name, requests in upstreams.asked.items() for asked in requests}
    assert keys == {("jupiter", None), ("dexscreener", None), ("tracker", "tracker-secret")}


async def test_the_trackers_quota_is_spent_only_on_tokens_with_no_link(scripted, upstreams, autojump_clock):
    upstreams.script("jupiter", [{"id": A, "twitter": "@a"}, {"id": B, "symbol": "B"}])
    proxy = "https://image.solanatracker.io/proxy?url="
    image = "https://ipfs.io/ipfs/picture?name=a%20b"
    token = {
        "mint": B,
        "image": proxy + quote(proxy + quote(image, safe=""), safe=""),
        "creation": {"created_time": 1735689600},
        "twitter": "@b",
        "strictSocials": {"twitter": "@b", "telegram": "t.me/b"},
        "extensions": {"website": "b.com", "description": "https://b.com is the best"},
    }
    upstreams.script("tracker", {"tokens": {B: {"token": token}, C: None}})
    await read(scripted, A, settings=KEYED)
    assert not upstreams.asked["tracker"]
    _, row = await read(scripted, A, B, C, settings=KEYED)
    links = (("twitter", "@b"), ("telegram", "t.me/b"), ("website", "b.com"))
    assert row == TokenRow(B, "B", image, datetime(2025, 1, 1, tzinfo=UTC), links, "jupiter+solanatracker")
    assert [asked.body for asked in upstreams.asked["tracker"]] == [{"tokens": [B, C]}]


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("jupiter", {"error": "busy"}),
        ("jupiter", [{"address": A}]),
        ("dexscreener", None),
        ("dexscreener", [pair(B), {"base": {"address": A}}]),
        ("tracker", {"error": "busy"}),
        ("tracker", {"tokens": {A: {"mint": A}}}),
    ],
)
async def test_a_changed_reply_fails_rather_than_pass_for_no_links(scripted, upstreams, name, reply):
    upstreams.script("jupiter", [{"id": A}])
    upstreams.script("tracker", {"tokens": {}})
    upstreams.script(name, reply)
    with pytest.raises(UpstreamError, match=f"{name} cannot be read: .*API may have changed"):
        await read(scripted, A, settings=KEYED)


def check(name, settings=None):
    return next(each for each in upstream_checks(settings or Settings()) if each.name == name)


async def live(name, http):
    return await check(name).live(Upstreams(http, Settings()))


def test_the_doctor_is_told_what_the_missing_key_costs():
    assert [each.name for each in upstream_checks(Settings()) if not each.ready] == ["solanatracker"]
    tracker = check("solanatracker")
    assert (tracker.missing_key, tracker.live) == ("solana_tracker_api_key", None)
    assert "backfill" in tracker.advice
    assert all(each.ready and "secret" not in repr(each) for each in upstream_checks(KEYED))


async def test_a_live_check_says_when_links_that_were_there_are_missing(scripted, upstreams):
    upstreams.script("dexscreener", [pair(BONK, renamed=[{"url": "bonkcoin.com"}])])
    assert "no image, 0 links; it used to have links" in await live("dexscreener", scripted)


async def test_the_live_checks_accept_the_recordings(scripted, upstreams):
    upstreams.script("jupiter", sample("jupiter/search_old_token_no_socials.json").read_bytes())
    upstreams.script("dexscreener", sample("dexscreener/tokens_v1_with_info.json").read_bytes())
    assert "0 links" in await live("jupiter", scripted)
    assert "4 links" in await live("dexscreener", scripted)


@pytest.mark.parametrize("reply", [[], [{"id": BONK, "ticker": "Bonk", "icon": "i.png"}]])
async def test_a_live_check_fails_when_the_well_known_token_does_not_come_whole(scripted, upstreams, reply):
    upstreams.script("jupiter", reply)
    with pytest.raises(UpstreamError, match="jupiter did not give BONK"):
        await live("jupiter", scripted)
