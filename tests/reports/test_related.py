"""What ties tokens together, how strongly, and what ties nobody."""

import json

import pytest

from socialrec import open_reader
from socialrec.reports.signals import describe, stands_out
from socialrec.sandbox.facts import Page, TelegramChat, Tweet, XUser
from tests.support.reading import launch, signals_of
from tests.support.workers import serving
from tests.support.world import new_address, token

ACCOUNT, CHAT, POST = "https://x.com/frog", "https://t.me/pond", "https://x.com/ann/status/7"


@pytest.fixture(autouse=True)
async def _small_audiences(sandbox):
    await sandbox.script(
        *(kind(name, followers=90) for kind, name in ((XUser, "frog"), (XUser, "ann"), (TelegramChat, "pond")))
    )
    await sandbox.script(Tweet("7", author="ann"))


def named(minute, *urls, **columns):
    return launch(minute, *urls, **{"symbol": f"S{minute}"} | columns)


async def related(world, row, **options):
    async with open_reader(world.settings) as reader:
        return await reader.related(row["address"], **options)


def paths(report):
    return [(each.symbol, *(tie.kind for tie in each.path)) for each in report.related]


async def test_it_goes_three_hops_and_gives_each_path(world):
    sites = [f"https://{name}.com/" for name in ("newt", "toad")]
    await world.sandbox.script(*(Page(site, trackers=["G-SHARED1234"]) for site in sites))
    wallet = new_address()
    rows = [named(0, creator=wallet), named(1, CHAT, creator=wallet), named(2, CHAT, sites[0])]
    await world.record(*rows, named(3, sites[1], ACCOUNT), named(4, ACCOUNT), named(5, POST))
    report = await related(world, rows[0])
    assert paths(report) == [("S1", "wallet"), ("S2", "wallet", "telegram"), ("S3", "wallet", "telegram", "tracker")]
    assert [tie.shared_with for tie in report.related[-1].path] == [row["address"] for row in rows]
    assert (report.more, report.crowds, report.unchecked) == (False, (), ())


async def test_a_wallet_outranks_links_and_nothing_is_reached_through_what_anybody_can_pick_up(world):
    wallet, words, image = new_address(), "the frog that never sleeps", "https://frog.com/a.png"
    row = named(0, ACCOUNT, POST, creator=wallet, description=words, image=image)
    others = [named(1, POST, CHAT), named(2, description=words), named(3, image=image), named(4, ACCOUNT)]
    await world.record(row, *others, named(5, creator=wallet), named(6, CHAT), named(7, ACCOUNT, image=image))
    report = await related(world, row)
    assert [each.symbol for each in report.related] == ["S5", "S7", "S4", "S2", "S3", "S1"]
    assert [(tie.kind, tie.tokens) for tie in report.related[1].reasons] == [("account", 3), ("image", 3)]


async def test_a_thing_weighs_less_the_more_launchers_have_it_and_a_clone_less_than_a_new_name(world):
    row = named(0, ACCOUNT, CHAT)
    await world.record(
        row, named(1, ACCOUNT), named(2, ACCOUNT, symbol="$s0"), *(named(n, CHAT) for n in range(10, 30))
    )
    first, clone, *rest = (await related(world, row)).related
    assert (first.symbol, first.may_be_copy, clone.may_be_copy) == ("S1", False, True)
    assert first.strength > clone.strength > rest[0].strength
    assert len(rest) == 20


async def test_a_crowd_ties_nobody_and_is_told_once_as_the_signals_tell_it(world):
    famous, news, site = "https://x.com/star/status/8", "https://www.bbc.com/news/a", "https://portal.com/"
    await world.sandbox.script(
        XUser("star", followers=5_000_000), Tweet("8", author="star"), Page(site, trackers=["G-PORTAL1234"])
    )
    row = named(200, famous, "https://x.com/pumpdotfun", news, site, ACCOUNT)
    crowd = [named(0, famous, "https://x.com/pumpdotfun"), *(named(n, news, site) for n in range(1, 121))]
    await world.record(row, *crowd, named(150, ACCOUNT))
    report = await related(world, row)
    assert paths(report) == [("S150", "account")]
    assert sorted((each.kind, each.tokens, each.famous) for each in report.crowds) == [
        ("account", 2, True),
        ("page", 121, False),
        ("post", 2, True),
        ("site", 121, False),
    ]
    borrowed, own = [(await signals_of(world, row, url))["account_reused"] for url in row["links"][1::3]]
    assert (borrowed.value, borrowed.shared_by, stands_out(borrowed)) == (1, "crowd", False)
    assert (own.value, own.shared_by, stands_out(own)) == (1, "few", True)
    assert "a crowd's" in describe(borrowed)


async def test_one_wallets_many_tokens_are_no_crowd(world):
    wallet, row = new_address(), named(200, ACCOUNT)
    await world.record(row, *(named(n, ACCOUNT, creator=wallet) for n in range(120)))
    report = await related(world, row, limit=10)
    assert (len(report.related), report.more, report.crowds) == (10, True, ())
    assert report.related[0].reasons[0].tokens == 121
    assert (await signals_of(world, row))["account_reused"].shared_by == "few"


async def test_unread_late_and_undated_links_tie_too_and_both_ways(world):
    unread, late, undated, post = named(0, ACCOUNT), named(1), token(ACCOUNT), named(2, "https://x.com/frog/status/9")
    await world.sandbox.script(Tweet("9", author="frog"))
    await world.record(unread, late, platforms=frozenset())
    row = named(3, ACCOUNT)
    await world.record(row, undated, post, late | {"links": [ACCOUNT]})
    assert sorted(paths(await related(world, row))) == [
        ("S0", "account"),
        ("S1", "account"),
        ("S2", "author"),
        ("TEST", "account"),
    ]
    for other in (unread, late, undated, post):
        assert row["address"] in [each.address for each in (await related(world, other)).related]
    assert (await related(world, unread)).unchecked == ("wallet", ACCOUNT)


async def test_the_command_and_the_api_give_the_same(world):
    row, other = named(0, CHAT), named(1, CHAT, symbol="\x1b[2JA")
    await world.record(row, other)
    said = (await world.command("related", f"https://pump.fun/coin/{row['address']}")).stdout
    assert f"{other['address']}  \\x1b[2JA" in said and "telegram t.me/pond (2 tokens)" in said
    assert "does not make them one person's" in said
    report = json.loads((await world.command("related", row["address"], "--json")).stdout)
    assert [(each["address"], each["reasons"][0]["kind"]) for each in report["related"]] == [
        (other["address"], "telegram")
    ]
    async with serving(world) as client:
        assert (await client.get(f"/v1/tokens/{row['address']}/related")).json() == report
        assert (await client.get(f"/v1/tokens/{new_address()}/related")).status_code == 404
        assert (await client.get(f"/v1/tokens/{row['address']}/related?limit=0")).status_code == 400
