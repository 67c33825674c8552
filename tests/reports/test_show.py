"""`show`, the end of `demo`, and the reader."""

import json
import re

import pytest

from socialrec import open_reader
from socialrec.sandbox.facts import Token, Tweet, XUser
from socialrec.sandbox.samples import sample_tokens
from tests.support.reading import launch
from tests.support.world import new_address

TWEET = "https://x.com/ann/status/7"


async def test_the_tree_has_entries_objects_and_signals_and_cannot_drive_a_terminal(world):
    await world.sandbox.script(
        Tweet("7", author="ann", text="gm \x1b]0;owned\x07\u202e\n└─ forged", quotes="8"),
        Tweet("8", text="the quoted one"),
        XUser("bob", state="suspended"),
    )
    first, row = launch(0, TWEET), launch(1, TWEET, "https://x.com/bob", symbol="\x1b[31mRED")
    await world.record(first, row)
    done = await world.command("show", row["address"])

    assert done.returncode == 0
    for part in (
        f"├─ {TWEET}  [ok]",
        "quotes X tweet",
        '"the quoted one"',
        "by X account @ann",
        "1 earlier recorded token linked this post; this is the 2nd",
        f"the first was {first['address']}",
        "└─ https://x.com/bob  [suspended",
        "Unknown: account reuse",
        "\\x1b[31mRED",
    ):
        assert part in done.stdout
    assert done.stdout.replace("\n", "").isprintable()
    assert "\n└─ forged" not in done.stdout


async def test_json_has_the_signals_with_their_evidence(world):
    first, row = launch(0, TWEET), launch(1, TWEET, "https://frog.com/")
    await world.record(first, row)
    report = json.loads((await world.command("show", row["address"], "--json")).stdout)
    [signal] = [signal for signal in report["signals"] if signal["name"] == "post_reused"]
    assert (signal["entry_url"], signal["value"], signal["evidence"]) == (TWEET, 1, [first["address"]])
    assert signal["observed_at"] == report["entries"][0]["objects"][0]["observed_at"]
    assert {"registrar", "domainCreatedDate", "pattern"} <= report["entries"][1]["objects"][0]["data"].keys()


async def test_it_says_when_an_upstream_gave_no_links_and_what_would_help(world):
    address = next(sample_tokens(1))["address"]
    await world.sandbox.script(Token(address, symbol="OLD"))
    await world.record(address, solana_tracker_api_key=None)
    said = (await world.command("show", address)).stdout
    assert "dexscreener+metadata) gave no links" in said
    assert f"`socialrec refresh {address}` asks again" in said


async def test_an_address_that_is_not_stored_is_status_1_and_a_bad_one_2(world):
    missing, bad = await world.command("show", new_address(), "--json"), await world.command("show", "0xabc")
    assert (missing.returncode, missing.stdout, bad.returncode) == (1, "", 2)
    assert "is not stored" in missing.stderr
    assert "not a Solana address" in bad.stderr


async def test_the_demo_ends_with_a_token_that_has_reuse_and_the_way_to_the_inspector(world):
    done = await world.command("demo", gateway=None)
    world.db.client.drop_database(f"{world.db.name}_sandbox")
    assert done.returncode == 0
    assert re.search(r"\d earlier recorded token", done.stdout)
    assert "5 related tokens" in done.stdout and "bio: The next big frog" in done.stdout
    assert "socialrec serve --sandbox" in done.stdout.splitlines()[-1]


@pytest.mark.new_database
async def test_the_reader_tells_spend_and_verifies_and_creates_nothing(world):
    async with open_reader(world.settings) as reader:
        assert await reader.token(new_address()) is None
        assert (await reader.who(TWEET)).total == 0
        assert [row async for row in reader.export()] == []
        assert world.db.list_collection_names() == []
        summary = await world.record(launch(0, TWEET))
        assert (await reader.spend()).total.spent_usd == summary.spent_usd > 0
        assert (await reader.verify()).clean
