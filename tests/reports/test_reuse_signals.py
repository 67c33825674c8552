"""Which earlier tokens count as reuse, and which do not."""

import pytest

from socialrec.reports.sharing import MAX_EVIDENCE
from socialrec.sandbox.facts import Page, Repo, ShortLink, Tweet, XUser
from socialrec.sandbox.samples import sample_tokens
from tests.support.independent_count import check_signals
from tests.support.reading import exported, launch, signals_of, values_of
from tests.support.world import token

TWEET = "https://x.com/ann/status/7"
CID = "QmbWqxBEKC3P8tqsKc98xmWNzrzDtRLMiMPL8wBuTGsMnR"
SAME_CID = "bafybeigdyrzt5sfp7udm7hu76uh7y26nf3efuylqabf3oclgtqy55fbzdi"


async def test_earlier_goes_by_launch_time_whatever_the_spelling_and_the_order_of_recording(world):
    await world.sandbox.script(ShortLink("https://t.co/abc", destination=TWEET))
    first = launch(0, "https://twitter.com/bob/status/7?s=20", TWEET + "/photo/1")
    second, third, same_moment = launch(1, "https://t.co/abc"), launch(2, TWEET), launch(2, TWEET)
    for row in (launch(3, TWEET), third, same_moment, second, first):
        await world.record(row)

    signal = (await signals_of(world, third))["post_reused"]
    assert (signal.value, signal.evidence) == (2, [first["address"], second["address"]])
    assert signal.entry_url == TWEET
    assert (await values_of(world, third))["author_reused"] == 2
    assert (await values_of(world, first))["post_reused"] == 0


async def test_with_no_launch_time_reuse_is_unknown_and_the_token_is_earlier_than_none(world):
    undated, dated = token(TWEET), launch(0, TWEET)
    await world.record(undated, dated)
    assert (await values_of(world, undated))["post_reused"] is None
    assert (await values_of(world, dated))["post_reused"] == 0


async def test_a_count_is_exact_beyond_the_bound_on_its_evidence(world):
    rows = [launch(minute, TWEET, TWEET + "/photo/1") for minute in range(2 * MAX_EVIDENCE + 30)]
    await world.record(*rows)
    signals = await signals_of(world, rows[-1])
    for name in ("post_reused", "author_reused"):
        assert signals[name].value == len(rows) - 1
        assert signals[name].evidence == [row["address"] for row in rows[:MAX_EVIDENCE]]
    assert [row["author_reused"] for row in await exported(world)] == list(range(len(rows)))


async def test_a_deleted_post_and_a_suspended_handle_still_count(world):
    await world.sandbox.script(Tweet("7", state="gone"), XUser("bob", state="suspended"))
    later = launch(1, TWEET, "https://x.com/BOB")
    await world.record(launch(0, TWEET, "https://x.com/bob"), later)
    values = await values_of(world, later)
    assert (values["post_reused"], values["handle_reused"]) == (1, 1)
    assert (values["author_reused"], values["account_reused"]) == (None, None)


async def test_linking_a_post_is_told_apart_from_claiming_its_authors_profile(world):
    await world.sandbox.script(Tweet("7", author="ann"), Tweet("8", author="ann"), Tweet("9", author="bob", quotes="7"))
    quoting, post = launch(0, "https://x.com/bob/status/9"), launch(1, TWEET)
    profile, other_post = launch(2, "https://x.com/ann"), launch(3, "https://x.com/ann/status/8")
    await world.record(quoting, post, profile, other_post)

    assert (await values_of(world, post))["post_reused"] == 0
    assert (await values_of(world, profile))["account_reused"] == 0
    signals = await signals_of(world, other_post)
    assert signals["post_reused"].evidence == []
    assert signals["author_reused"].evidence == [post["address"]]
    assert signals["author_claimed"].evidence == [profile["address"]]


async def test_a_tiktok_profiles_latest_video_is_not_a_linked_post(world):
    first, second = (launch(minute, "https://www.tiktok.com/@ann") for minute in (0, 1))
    await world.record(first, second)
    values = await values_of(world, second)
    assert values["account_reused"] == 1
    assert "post_reused" not in values


async def test_a_repository_is_the_same_after_a_rename(world):
    await world.sandbox.script(Repo("ann/old", renamed_to="ann/new"))
    later = launch(1, "https://github.com/ann/new")
    await world.record(launch(0, "https://github.com/ann/old"), later)
    assert (await values_of(world, later))["post_reused"] == 1


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("https://t.me/FrogChat/12", "https://t.me/frogchat", {"telegram_reused": 1}),
        ("https://t.me/+AbCdEfGh", "https://t.me/joinchat/AbCdEfGh", {"telegram_reused": 1}),
        ("https://t.me/some_bot?start=1", "https://t.me/some_bot?start=2", {}),
        ("https://x.com/i/communities/5", "https://x.com/i/communities/5/about", {"community_reused": 1}),
        ("https://www.frog.com/", "http://app.frog.com/buy", {"site_reused": 1}),
        ("https://frog.vercel.app/", "https://frog.vercel.app/", {"site_reused": 1}),
        ("https://frog.vercel.app/", "https://toad.vercel.app/", {"site_reused": 0}),
        ("https://vercel.app/", "https://vercel.app/", {}),
        ("https://www.bbc.com/news/a", "https://www.bbc.com/news/b", {"page_reused": 0}),
        ("https://www.bbc.com/news/a", "https://bbc.com/news/a/", {"page_reused": 1}),
        ("https://www.bbc.com/", "https://www.bbc.com/", {}),
        ("https://unlisted.com/story/a", "https://unlisted.com/story/b", {"page_reused": 0}),
        ("https://linktr.ee/frog", "https://linktr.ee/toad", {"page_reused": 0}),
        ("https://linktr.ee/", "https://linktr.ee/", {}),
        ("https://discord.gg/frog", "https://discord.gg/frog", {"page_reused": 1}),
        ("https://pump.fun/board", "https://pump.fun/board", {}),
        ("https://x.com/", "https://x.com/", {}),
        ("https://t.me/", "https://t.me/", {}),
    ],
)
async def test_what_is_shared_by_everyone_is_no_reuse(world, earlier, later, expected):
    await world.sandbox.script(
        *(Page(url, pattern="article" if "story" in url else "landing", trackers=[]) for url in (earlier, later))
    )
    row = launch(1, later)
    await world.record(launch(0, earlier), row)
    values = await values_of(world, row)
    assert {name: value for name, value in values.items() if name.endswith("_reused")} == expected


async def test_a_tracker_ties_sites_together_but_a_newspapers_or_a_parking_companys_does_not(world):
    pages = [
        Page("https://www.bbc.com/news/a", trackers=["G-SHARED1234"]),
        Page("https://parked.com/", pattern="parked", trackers=["G-SHARED1234"]),
        Page("https://frog.com/", trackers=["G-SHARED1234"]),
        Page("https://toad.com/", trackers=["G-SHARED1234"]),
    ]
    await world.sandbox.script(*pages, Page("https://dead.com/", state="gone"))
    *_, frog, toad = rows = [launch(minute, page.id) for minute, page in enumerate(pages)]
    dead = launch(9, "https://dead.com/")
    await world.record(*rows, dead)

    signal = (await signals_of(world, toad))["tracker_reused"]
    assert (signal.subject, signal.evidence) == ("tracker:G-SHARED1234", [frog["address"]])
    assert (await values_of(world, dead))["tracker_reused"] is None


async def test_an_image_is_the_same_on_any_gateway_and_in_either_spelling(world):
    images = [f"https://{SAME_CID}.ipfs.dweb.link/", f"https://ipfs.io/ipfs/{CID}", f"ipfs://{SAME_CID}"]
    rows = [launch(minute, image=image) for minute, image in enumerate(images)]
    await world.record(*rows)
    assert [(await values_of(world, row))["image_reused"] for row in rows] == [0, 1, 2]


async def test_signals_agree_with_an_independent_count_whatever_the_order_of_the_input(world):
    rows = list(sample_tokens(1500))
    await world.sandbox.reset(plain=False)
    await world.record(*rows[::-1])
    await check_signals(world, rows, each_above=5)
