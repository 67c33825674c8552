"""A plan costs nothing, writes nothing, and foretells the sandbox's bill."""

import json
from decimal import Decimal

import pytest

from socialrec import Policy, Settings, plan
from socialrec.sandbox.facts import Token
from socialrec.sandbox.providers.chain_bytes import wallet
from socialrec.sandbox.samples import sample_tokens
from tests.support.urls import channel, instagram, profile, tweet
from tests.support.world import new_address, token, with_changes, write_tokens


@pytest.mark.new_database
async def test_expected_cost_is_within_five_percent_and_the_highest_is_never_below(world):
    await world.sandbox.configure(plain=False)
    rows, paid = list(sample_tokens(3000)), {"platforms": ["x", "tt", "ig", "rd"]}
    planned = await plan(rows, world.settings, policy=Policy(daily_budget=None, **paid))
    assert (await world.sandbox.bill()).requests == 0 and world.db.list_collection_names() == []
    await world.record(*rows, **paid)
    bill = (await world.sandbox.bill()).usd
    assert abs(planned.expected_usd - bill) <= bill * Decimal("0.05")
    assert planned.max_usd >= bill


async def test_what_the_store_knows_is_not_priced_again_unless_the_store_is_taken_as_empty(world):
    stored = token(profile(1))
    await world.record(stored)
    rows = [stored, token(profile(1)), token(profile(2)), token(profile(2))]
    planned = await plan(rows, world.settings)
    assert (planned.providers["twitterapi"].lookups, planned.reused, planned.tokens_completed) == (1, 2, 4)
    assert (await plan(rows, world.settings, empty_store=True)).providers["twitterapi"].lookups == 2
    assert (await plan(rows, world.settings, policy=Policy(reuse_days=0))).providers["twitterapi"].lookups == 2


async def test_policies_can_be_compared_with_no_key_and_no_database():
    rows = [token(instagram(number)) for number in range(10)]

    async def priced(**policy):
        settings = Settings(mongo_uri="mongodb://127.0.0.1:1")
        planned = await plan(rows, settings, policy=Policy(**policy), empty_store=True)
        return planned.with_keys or planned

    assert (await priced(instagram_owners=False)).expected_usd == Decimal("0.027") < (await priced()).expected_usd
    assert (await priced(platforms=["x"])).max_usd == (await priced(paid=False)).max_usd == 0
    capped = await priced(instagram_owners=False, budget="0.01")
    assert (capped.tokens_completed, capped.max_usd, capped.needed_usd) == (
        3,
        Decimal("0.01"),
        Decimal("0.027"),
    )


async def test_with_no_key_it_prices_the_free_run_and_then_what_keys_would_add(world, tmp_path):
    rows, no_keys = [token(tweet(1), instagram(1)), token(profile(1))], {"x_api_key": None, "apify_token": None}
    planned = await plan(rows, with_changes(world.settings, **no_keys))
    assert (planned.max_usd, set(planned.providers), planned.assumed_keys) == (0, {"fxtwitter"}, ())
    assert set(planned.with_keys.assumed_keys) == set(no_keys)
    assert planned.with_keys.providers == (await plan(rows, world.settings)).providers
    assert (await plan([token(channel(1))], Settings(), empty_store=True)).with_keys is None

    shown = (await world.command("plan", write_tokens(tmp_path / "tokens.jsonl", rows), **no_keys)).stdout
    now, with_keys = shown.split("With SOCIALREC_")
    assert "fxtwitter" in now and "apify" not in now and "apify would make 2 look-ups, for $0.0053" in with_keys


async def test_rdap_takes_the_time_of_its_busiest_registry():
    async def seconds(*endings):
        rows = [token(f"https://coin{number}.{ending}") for number in range(96) for ending in endings]
        return (await plan(rows, Settings(), empty_store=True)).providers["rdap"].seconds

    # 55% of pages bring a look-up, and a registry is asked 0.96 times a second.
    assert await seconds("com") == await seconds("com", "xyz") == 55


async def test_time_is_that_of_the_limit_that_binds():
    planned = await plan([token(channel(n), tweet(n)) for n in range(96)], Settings(), empty_store=True)
    assert (planned.limited_by, planned.seconds) == ("telegram", 150)


async def test_saved_profiles_are_recorded_without_asking_the_upstream_again(world, tmp_path):
    address, saved = new_address(), tmp_path / "profiles.jsonl"
    await world.sandbox.script(Token(address, symbol="FROG", twitter="@user_1", telegram=channel(1)))
    planned = await world.command("plan", address, "--save", saved, "--json")
    assert json.loads(planned.stdout)["expected_usd"] == 0.00018
    await world.sandbox.clear_bill()
    assert (await world.command("record", saved)).returncode == 0
    assert [entry["url"] for entry in world.db.tokens.find_one({"symbol": "FROG"})["social_urls"]] == [
        profile(1),
        channel(1),
    ]
    assert await world.calls() == 2


async def test_a_profile_that_was_read_in_part_is_not_saved_as_whole(world):
    await world.sandbox.script(Token(address := new_address(), twitter=profile(1), creator=wallet("ann")))
    rows = []
    await plan([address], world.settings, on_row=rows.append)
    await world.sandbox.fail("jupiter", 500)
    await plan([address], world.settings, on_row=rows.append)
    assert [(bool(row.links), row.creator) for row in rows] == [(True, None), (False, None)]


async def test_a_token_or_a_target_that_comes_again_much_later_is_counted_once_and_stays_over_its_quota():
    rows = [token(f"https://github.com/owner/repo{number}") for number in range(1500)]
    again = [token(f"https://github.com/owner/repo{number}") for number in (0, 100)]
    once = await plan(rows, Settings(), empty_store=True)
    twice = await plan([*rows, rows[0], *again], Settings(), empty_store=True)
    assert (twice.tokens, twice.reused, twice.providers) == (1502, 2, once.providers)
    assert twice.tokens_completed == once.tokens_completed + 1 < 100
