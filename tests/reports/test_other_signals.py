"""Renames, ages, mentions, what is gone, and imitations."""

from datetime import timedelta

import pytest

from socialrec.reports.signals import KINDS, describe
from socialrec.sandbox.facts import WRAPPED_SOL, Domain, Page, TelegramChat, Tweet, XUser
from socialrec.sandbox.samples import sample_tokens
from tests.support.reading import LAUNCH, launch, report_of, signals_of, values_of

TWEET, PROFILE, CHAT, SITE = (
    "https://x.com/ann/status/7",
    "https://x.com/ann",
    "https://t.me/frog",
    "https://frog.com/",
)
OTHER = next(sample_tokens(1))["address"]


async def test_an_account_is_followed_by_id_across_a_rename_and_the_sale_of_its_handle(world):
    first, renamed, buyer = launch(0, PROFILE), launch(1, "https://x.com/bea"), launch(2, PROFILE)
    await world.sandbox.script(XUser("ann", user_id="1"))
    await world.record(first)
    assert (await values_of(world, first))["handle_changed_owner"] is False
    world.move_clock(days=15)
    await world.sandbox.script(XUser("bea", user_id="1"), XUser("ann", user_id="2"))
    await world.record(renamed, buyer)

    signals = await signals_of(world, renamed)
    assert signals["account_reused"].evidence == [first["address"]]
    assert [seen["handle"] for seen in signals["other_handles"].evidence] == ["ann"]
    assert describe((await signals_of(world, first))["other_handles"]) == "also seen as @bea"
    signals = await signals_of(world, buyer)
    assert (signals["account_reused"].value, signals["other_handles"].value) == (0, 0)
    assert [other["object_id"] for other in signals["handle_changed_owner"].evidence] == ["account:x:1"]

    world.move_clock(days=1)
    await world.refresh(first)
    assert (await signals_of(world, first))["account_reused"].subject == "account:x:1"


async def test_ages_are_counted_to_the_launch(world):
    await world.sandbox.script(
        Tweet("7", author="ann", created_at=LAUNCH - timedelta(seconds=40)),
        XUser("ann", created_at=LAUNCH - timedelta(days=3)),
        Domain("frog.com", registrar="NameSilo, LLC", created_at=LAUNCH + timedelta(hours=5)),
    )
    row = launch(0, TWEET, PROFILE, SITE, "https://frog.vercel.app/")
    await world.record(row)

    values = await values_of(world, row)
    assert values["post_age_seconds"] == 40
    assert values["author_age_seconds"] == values["account_age_seconds"] == 3 * 86400
    site = await signals_of(world, row, SITE)
    assert (site["domain_age_seconds"].value, site["registrar"].value) == (-5 * 3600, "NameSilo, LLC")
    assert describe(site["domain_age_seconds"]) == "made 5 hours after the launch"
    tenant = await values_of(world, row, "https://frog.vercel.app/")
    assert (tenant["domain_age_seconds"], tenant["registrar"]) == (None, None)


async def test_a_domains_new_registration_does_not_change_its_age_for_an_earlier_token(world):
    first, second = launch(0, SITE), launch(1, SITE)
    await world.sandbox.script(Domain("frog.com", registrar="Old", created_at=LAUNCH - timedelta(days=9)))
    await world.record(first)
    world.move_clock(days=15)
    await world.sandbox.script(Domain("frog.com", registrar="New", created_at=LAUNCH))
    await world.record(second)
    seen = [await values_of(world, row) for row in (first, second)]
    assert [(each["registrar"], each["domain_age_seconds"]) for each in seen] == [
        ("Old", 9 * 86400),
        ("New", 60),
    ]


@pytest.mark.parametrize(
    ("url", "fact"),
    [
        (TWEET, lambda text: Tweet("7", text=text)),
        (PROFILE, lambda text: XUser("ann", bio=text)),
        (CHAT, lambda text: TelegramChat("frog", posts=["gm", text])),
        (SITE, lambda text: Page(SITE, text=text)),
    ],
)
async def test_a_mention_of_this_token_is_told_from_one_of_only_another(world, url, fact):
    named, copycat = launch(0, url), launch(1, url)
    await world.sandbox.script(fact(f"CA: {named['address']} and {OTHER}, paired with {WRAPPED_SOL}"))
    await world.record(named, copycat)

    values = await values_of(world, named)
    assert (values["mentions_token"], values["mentions_only_others"]) == (True, False)
    signals = await signals_of(world, copycat)
    assert (signals["mentions_token"].value, signals["mentions_only_others"].value) == (False, True)
    others = [found["address"] for found in signals["mentions_only_others"].evidence]
    assert OTHER in others
    assert WRAPPED_SOL not in others


async def test_a_mention_that_was_since_replaced_still_counts(world):
    first = launch(0, PROFILE)
    await world.sandbox.script(XUser("ann", bio=first["address"]))
    await world.record(first)
    world.move_clock(days=15)
    await world.sandbox.script(XUser("ann", bio=OTHER))
    await world.record(launch(1, PROFILE))
    assert (await values_of(world, first))["mentions_token"] is True


async def test_what_could_not_be_read_is_unknown_and_not_no(world):
    await world.sandbox.script(Tweet("7", state="gone"), Page(SITE, pattern="app_shell"))
    row = launch(0, TWEET, SITE, PROFILE)
    await world.record(row)
    assert [(await values_of(world, row, url))["mentions_token"] for url in row["links"]] == [
        None,
        None,
        False,
    ]


async def test_links_that_point_at_each_other_are_found_in_any_spelling(world):
    await world.sandbox.script(
        XUser("ann", link="http://www.frog.com/buy"),
        Page(SITE, links=["https://twitter.com/ANN?s=21", "https://t.me/Frog/5"]),
        TelegramChat("frog", bio="https://notfrog.com https://x.com/anna", posts=["gm"]),
    )
    row = launch(0, PROFILE, SITE, CHAT)
    await world.record(row)
    site = (await signals_of(world, row, SITE))["links_back"]
    assert site.evidence == [{"entry_url": PROFILE, "mutual": True}, {"entry_url": CHAT, "mutual": False}]
    assert (await values_of(world, row, CHAT))["links_back"] is False


@pytest.mark.parametrize(
    ("url", "fact", "status"),
    [
        (TWEET, Tweet("7", state="gone"), "not_found"),
        (PROFILE, XUser("ann", state="suspended"), "suspended"),
        (CHAT, TelegramChat("frog", state="gone"), "not_found"),
        (SITE, Page(SITE, state="gone"), "not_found"),
        (SITE, Page(SITE, pattern="parked"), "parked"),
    ],
)
async def test_what_a_later_look_finds_gone_shows_on_the_earlier_token(world, url, fact, status):
    row = launch(0, url)
    await world.record(row)
    before = (await signals_of(world, row))["gone"]
    world.move_clock(days=15)
    await world.sandbox.script(fact)
    await world.record(launch(1, url))

    after = (await signals_of(world, row))["gone"]
    assert (before.value, after.value, after.evidence[0]["status"]) == (False, True, status)
    assert after.observed_at - before.observed_at >= timedelta(days=15)
    assert (await report_of(world, row)).entries[0].objects


async def test_a_renamed_account_is_not_gone(world):
    row = launch(0, PROFILE)
    await world.sandbox.script(XUser("ann", user_id="1"))
    await world.record(row)
    await world.sandbox.script(XUser("bea", user_id="1"), XUser("ann", state="gone"))
    for url in ("https://x.com/bea", PROFILE):
        world.move_clock(days=15)
        await world.record(launch(1, url))
    assert (await values_of(world, row))["gone"] is False


async def test_a_url_that_names_somebody_other_than_the_author_is_told(world):
    await world.sandbox.script(Tweet("7", author="ann"))
    row = launch(0, "https://x.com/elonmusk/status/7", "https://x.com/ANN/status/7", "https://x.com/i/status/7")
    await world.record(row)
    wrong, right, nameless = [(await signals_of(world, row, url)).get("handle_mismatch") for url in row["links"]]
    assert (wrong.value, wrong.evidence) == (True, [{"typed": "elonmusk", "author": "ann"}])
    assert (right.value, nameless) == (False, None)


@pytest.mark.parametrize(("bot", "fake"), [("safeguard", False), ("safeguardd_bot", True)])
async def test_a_portals_bot_that_only_imitates_a_guard_is_told(world, bot, fake):
    await world.sandbox.script(TelegramChat("frog", guard_bot=bot))
    row = launch(0, CHAT)
    await world.record(row)
    signal = (await signals_of(world, row))["fake_guard"]
    assert (signal.value, signal.evidence[0]["guard_bot"]) == (fake, bot)


async def test_signals_make_no_request_and_change_nothing(world):
    row = launch(0, TWEET, PROFILE, CHAT, SITE)
    await world.record(row)
    await world.sandbox.clear_bill()
    before = world.db.command("dbHash")["md5"]
    report = await report_of(world, row)
    assert all(signal.name in KINDS and describe(signal) for signal in report.signals)
    assert (await world.calls(), world.db.command("dbHash")["md5"]) == (0, before)
