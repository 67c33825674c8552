"""`who` finds every token that links a target, and says how."""

import json

import pytest

from socialrec import InputError, open_reader
from socialrec.sandbox.facts import Page, ShortLink, Token, Tweet, XUser
from socialrec.sandbox.providers import chain_bytes
from tests.support.reading import LAUNCH, launch
from tests.support.world import new_address, token

TWEET = "https://x.com/ann/status/7"


async def ways(world, url):
    async with open_reader(world.settings) as reader:
        report = await reader.who(url)
    assert report.total == len(report.tokens)
    return [(found.address, *(way.how for way in found.links)) for found in report.tokens]


async def test_every_spelling_finds_every_spelling_also_of_a_deleted_post(world):
    await world.sandbox.script(Tweet("7", state="gone"), ShortLink("https://t.co/abc", destination=TWEET))
    urls = [TWEET + "/photo/1", "https://t.co/abc", "https://mobile.twitter.com/i/web/status/7?s=20"]
    rows = [launch(minute, url) for minute, url in enumerate(urls)]
    await world.record(*rows[::-1], launch(5, TWEET + "7"))
    for url in (*urls, " fxtwitter.com/bob/status/7 "):
        assert await ways(world, url) == [(row["address"], "link") for row in rows]


async def test_a_profile_finds_its_account_across_renames_and_its_posts(world):
    old, post, new = launch(0, "https://x.com/ann"), launch(1, TWEET), launch(2, "https://x.com/bea")
    await world.sandbox.script(XUser("ann", user_id="1"), Tweet("7", author="ann"))
    await world.record(old, post)
    world.move_clock(days=1)
    await world.sandbox.script(XUser("bea", user_id="1"))
    await world.record(new)
    addresses = [row["address"] for row in (old, post, new)]
    for url, hows in (
        ("x.com/Ann", ("link", "author", "other_name")),
        ("x.com/bea", ("other_name", "author", "link")),
        ("account:x:1", ("link", "author", "link")),
    ):
        assert await ways(world, url) == list(zip(addresses, hows, strict=True))


async def test_a_site_a_tracker_and_an_image_can_be_asked_about(world):
    cid = "QmbWqxBEKC3P8tqsKc98xmWNzrzDtRLMiMPL8wBuTGsMnR"
    await world.sandbox.script(Page("https://app.frog.com/buy", pattern="landing", trackers=["G-SHARED1234"]))
    home = launch(0, "https://frog.com/", image=f"https://ipfs.io/ipfs/{cid}")
    inner = launch(1, "https://app.frog.com/buy")
    await world.record(home, inner, launch(2, "https://www.bbc.com/news/a"))
    assert await ways(world, "www.frog.com") == [(home["address"], "link"), (inner["address"], "site")]
    assert await ways(world, "tracker:G-SHARED1234") == [(inner["address"], "tracker")]
    assert await ways(world, f"ipfs://{cid}") == [(home["address"], "image")]
    assert await ways(world, "https://x.com/") == []


async def test_a_host_finds_its_pages_and_a_handle_both_of_its_platforms(world):
    urls = ("https://www.bbc.com/news/a", "https://bbc.com/?p=1", "https://x.com/Frog", "https://t.me/frog")
    rows = [
        launch(minute, url) for minute, url in enumerate((*urls, "https://bbc.com.example.org/", "https://t.me/frogs"))
    ]
    await world.record(*rows)
    for text in ("bbc.com", "<https://www.bbc.com/>."):
        assert await ways(world, text) == [(row["address"], "site") for row in rows[:2]]
    assert await ways(world, "\u200b@FROG,") == [(row["address"], "link") for row in rows[2:4]]


async def test_a_wallet_and_a_symbol_give_their_tokens_and_outcomes(world):
    wallet = chain_bytes.wallet("frog")
    addresses = sorted(new_address() for _ in range(3))
    on_chain = zip(addresses, (True, False), strict=False)
    await world.sandbox.script(
        *(Token(id, symbol="$Frog", created_at=LAUNCH, creator=wallet, graduated=ended) for id, ended in on_chain)
    )
    rows = [*addresses[:2], launch(0, address=addresses[2], symbol="frog", creator=wallet)]
    await world.record(*rows, launch(1, symbol="FROGS"))
    for text, how in ((f"dev: {wallet}", "creator"), (f"solscan.io/account/{wallet}", "creator"), ("$frog", "symbol")):
        assert await ways(world, text) == [(address, how) for address in addresses]
    assert await ways(world, f"https://pump.fun/coin/{addresses[0]}") == [(addresses[0], "token")]
    async with open_reader(world.settings) as reader:
        outcomes = (await reader.who(wallet)).outcomes
    assert (outcomes.graduated, outcomes.not_graduated, outcomes.unknown) == (1, 1, 1)


async def test_a_token_that_got_the_link_late_has_its_place_among_the_others(world):
    rows = [launch(0, TWEET), launch(1), launch(2, TWEET)]
    await world.record(*rows)
    await world.record(rows[1] | {"links": [TWEET]})
    assert await ways(world, TWEET) == [(row["address"], "link") for row in rows]


async def test_pages_give_each_token_once_through_equal_and_unknown_launch_times(world):
    rows = [*(launch(minute // 3, TWEET) for minute in range(7)), token(TWEET), token(TWEET), token(TWEET)]
    await world.record(*rows)
    found, after = [], None
    async with open_reader(world.settings) as reader:
        for _ in range(5):
            report = await reader.who(TWEET, limit=2, after=after)
            found, after = [*found, *report.tokens], report.next
    assert (report.total, after) == (10, None)
    assert sorted(each.address for each in found) == sorted(row["address"] for row in rows)
    times = [each.launched_at for each in found]
    assert times == [*sorted(times[:7]), None, None, None]


async def test_junk_is_refused(world):
    async with open_reader(world.settings) as reader:
        for url in ("", "frog", "javascript:alert(1)", "https:///", "\ud800", "x" * 10**6):
            with pytest.raises(InputError, match="not a URL"):
                await reader.who(url)
        with pytest.raises(InputError, match="limit"):
            await reader.who(TWEET, limit=0)
        with pytest.raises(InputError, match="after"):
            await reader.who(TWEET, after="nobody")


async def test_the_command_lists_tokens_and_says_how_to_go_on(world):
    first, second = launch(0, TWEET, symbol="\x1b[2JA"), launch(1, TWEET)
    await world.record(first, second)
    done = await world.command("who", TWEET, "--limit", 1)
    assert "2 recorded tokens" in done.stdout
    assert f"{first['address']}  \\x1b[2JA  links it: {TWEET}" in done.stdout
    assert f"--after {first['address']}" in done.stderr
    done = await world.command("who", TWEET, "--after", first["address"], "--json")
    assert [found["address"] for found in json.loads(done.stdout)["tokens"]] == [second["address"]]
    assert (await world.command("who", "junk")).returncode == 2
