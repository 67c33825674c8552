"""The Apify client against the sandbox, whose bill says what was started and paid for."""

from decimal import Decimal

import attrs
import bson
import pytest
import trio

from socialrec.model import Hold, Observation, Status, to_usd, utc_now
from socialrec.platforms import instagram
from socialrec.platforms.apify import api, runs
from socialrec.platforms.contract import Doubt, NotStarted, Paused
from socialrec.platforms.links import classify, to_canonical
from socialrec.sandbox import facts
from socialrec.settings import Policy, Settings
from tests.support.items import fields_of, recorded
from tests.support.rig import providers_with

VIDEOS = ("7100000000000000001", "7100000000000000002", "7100000000000000003")
CODES = ("Caaaaaaaaa1", "Caaaaaaaaa2", "Caaaaaaaaa3")
START = "maxTotalChargeUsd"
POLL = "waitForFinish"


@pytest.fixture(autouse=True)
def quick_settling(monkeypatch):
    monkeypatch.setattr(runs, "SETTLE_SECONDS", 0.05)


def statuses(results):
    return [result and result.status for result in results]


async def paused(rig, *keys, resumed=None):
    with pytest.raises(Paused) as raised:
        await rig.ask("tiktok_video", *keys, resumed=resumed)
    return raised.value


async def note_of_interrupted_start(rig, *keys):
    """Stop a call while its start is unanswered, and give its journal as MongoDB would."""
    await rig.sandbox.fail("apify", "hang", path=START, times=1)
    before = len(await rig.sandbox.apify_runs())
    async with trio.open_nursery() as nursery:
        nursery.start_soon(rig.ask, "tiktok_video", *keys)
        while len(await rig.sandbox.apify_runs()) == before:  # noqa: ASYNC110
            await trio.sleep(0.01)
        nursery.cancel_scope.cancel()
    await rig.sandbox.heal()
    assert not rig.call.waived
    return bson.decode(bson.encode(rig.call.notes[-1]))


@pytest.mark.parametrize(
    ("kind", "keys", "types"),
    [
        ("tiktok_video", VIDEOS, ["content", "account"]),
        ("tiktok_profile", ("ann", "bob", "cyd"), ["account", "content"]),
        ("instagram_post", CODES, ["content", "account"]),
        ("instagram_profile", ("ann", "bob", "cyd"), ["account"]),
        ("reddit_post", tuple(f"1abc{number}" for number in range(12)), ["content"]),
        ("reddit_user", ("ann", "bob", "cyd"), ["account"]),
        ("reddit_subreddit", ("frogs", "toads", "newts"), ["venue"]),
    ],
)
async def test_a_batch_is_one_run_whose_price_is_reserved_and_charged_exactly(rig, kind, keys, types):
    results = await rig.ask(kind, *keys)
    assert [[row.type for row in result.rows] for result in results] == [types] * len(keys)
    assert len({result.rows[0].id for result in results}) == len(keys)
    bill = (await rig.sandbox.bill())["apify"]
    assert (bill.calls, rig.call.charges, rig.call.waived) == (1, [bill.items], False)
    assert bill.usd == to_usd(rig.route(kind).price.of(bill.items)) == to_usd(rig.call.reserved)
    assert await rig.sandbox.keys() == {"api.apify.com": {"apify-secret"}}


async def test_each_target_of_a_batch_gets_its_own_outcome_and_the_charge_follows_the_items(rig):
    await rig.sandbox.script(
        facts.TikTokVideo(VIDEOS[0], state="no_item"),
        facts.TikTokVideo(VIDEOS[1], state="gone"),
        facts.TikTokVideo(VIDEOS[2], slideshow=True, likes=7),
    )
    results = await rig.ask("tiktok_video", *VIDEOS)
    assert statuses(results) == [None, Status.NOT_FOUND, Status.OK]
    photo = fields_of(results[2])["content"]
    assert (photo["subtype"], photo["metrics_latest"]["likes"]) == ("photo", 7)
    assert rig.call.charges == [2]
    assert (await rig.sandbox.bill()).usd == to_usd(rig.route("tiktok_video").price.of(2))


async def test_an_instagram_posts_follow_up_gives_the_owner_that_it_expects(rig):
    await rig.sandbox.script(facts.InstagramPost(CODES[0], author="Ann"), facts.InstagramUser("Ann", bio="hi"))
    [post] = await rig.ask("instagram_post", CODES[0])
    [follow_up] = post.follow_ups
    [owner] = await rig.fetch([follow_up.target])
    assert (owner.rows[0].id, owner.rows[0].fields["bio"]) == (follow_up.expect, "hi")


async def test_a_long_dataset_is_read_page_by_page(rig, monkeypatch):
    monkeypatch.setattr(api, "PAGE_ITEMS", 2)
    assert statuses(await rig.ask("tiktok_video", *VIDEOS)) == [Status.OK] * 3


async def test_a_slow_run_is_waited_for(rig):
    await rig.sandbox.configure(apify_run_seconds=0.2)
    assert statuses(await rig.ask("tiktok_video", VIDEOS[0])) == [Status.OK]


async def test_the_items_of_a_failed_run_are_kept(rig):
    await rig.sandbox.fail("apify", "failed_run")
    assert sorted(statuses(await rig.ask("tiktok_video", *VIDEOS[:2])), key=bool) == [None, Status.OK]
    assert rig.call.charges == [1]


async def test_items_without_identity_give_no_rows(rig):
    await rig.sandbox.fail("apify", "no_identity", path="/dataset/")
    assert statuses(await rig.ask("tiktok_video", *VIDEOS)) == [Status.INVALID] * 3


async def test_the_cost_cap_is_the_reservation_or_the_actors_lowest(rig):
    await rig.ask("instagram_post", *CODES)
    await rig.ask("tiktok_video", *VIDEOS)
    caps = [Decimal(run.query[START]) for run in await rig.sandbox.apify_runs()]
    assert caps == [Decimal("0.0081"), Decimal("0.50")]


async def test_a_cap_that_is_refused_is_raised_to_what_the_refusal_names(rig):
    error = {"type": "max-total-charge-usd-below-minimum", "message": "Below the allowed minimum of $1.25"}
    await rig.reply_with("apify", 400, {"error": error}, path=START, times=1)
    assert statuses(await rig.ask("instagram_post", CODES[0])) == [Status.OK]
    [run] = await rig.sandbox.apify_runs()
    assert (Decimal(run.query[START]), rig.call.waived) == (Decimal("1.25"), False)


async def test_one_refused_url_does_not_fail_its_batch(rig):
    await rig.sandbox.script(facts.InstagramPost(CODES[1], state="refused"))
    assert statuses(await rig.ask("instagram_post", *CODES)) == [Status.OK, Status.INVALID, Status.OK]
    assert (len(await rig.sandbox.apify_runs()), rig.call.charges, rig.call.waived) == (1, [2], False)


async def test_a_refused_url_alone_costs_nothing(rig):
    await rig.sandbox.script(facts.InstagramPost(CODES[0], state="refused"))
    assert statuses(await rig.ask("instagram_post", CODES[0])) == [Status.INVALID]
    assert (rig.call.waived, rig.call.notes[-1]) == (True, None)


async def test_a_refusal_that_names_no_url_has_them_tried_singly(rig):
    await rig.reply_with("apify", 400, {"error": {"type": "invalid-input", "message": "No"}}, path=START)
    with pytest.raises(Doubt, match="input_refused"):
        await rig.ask("instagram_post", *CODES)
    assert (rig.call.waived, rig.call.notes[-1]) == (True, None)


@pytest.mark.parametrize(
    ("status", "kind", "hold", "wait"),
    [
        (401, "invalid-token", Hold.CREDENTIALS, None),
        (403, "insufficient-permissions", Hold.CREDENTIALS, None),
        (403, "platform-feature-disabled", Hold.QUOTA, None),
        (402, "not-enough-usage-to-run-paid-actor", Hold.QUOTA, None),
        (402, "concurrent-runs-limit-exceeded", Hold.QUOTA, 10),
        (429, "rate-limit-exceeded", Hold.QUOTA, 1),
        (503, "internal-server-error", Hold.OUTAGE, None),
    ],
)
async def test_a_start_that_failed_pauses_apify_and_costs_nothing(rig, status, kind, hold, wait):
    await rig.reply_with("apify", status, {"error": {"type": kind, "message": "apify-secret"}}, path=START)
    trouble = await paused(rig, *VIDEOS)
    assert (trouble.hold, trouble.retry_after) == (hold, wait)
    assert "secret" not in str(trouble)
    assert (rig.call.waived, rig.call.notes[-1], await rig.sandbox.apify_runs()) == (True, None, [])


async def test_an_outage_is_found_before_anything_is_journalled_or_sent(rig):
    await rig.sandbox.fail("apify", "drop")
    assert (await paused(rig, *VIDEOS)).hold is Hold.OUTAGE
    assert (rig.call.waived, rig.call.notes) == (True, [])


async def test_another_actor_can_be_named_and_an_unknown_one_is_a_matter_of_settings(rig):
    rig.settings = attrs.evolve(rig.settings, apify_actors={"clockworks~tiktok-scraper": "someone/other"})
    trouble = await paused(rig, *VIDEOS)
    assert (trouble.hold, "someone/other" in str(trouble)) == (Hold.CREDENTIALS, True)
    assert "/actors/someone~other/runs" in (await rig.sandbox.log())[0].path


async def test_a_run_whose_start_reply_was_lost_is_adopted_and_not_an_older_one_like_it(rig):
    await rig.ask("tiktok_video", *VIDEOS)
    await rig.sandbox.fail("apify", "lost_reply", path=START)
    assert statuses(await rig.ask("tiktok_video", *VIDEOS)) == [Status.OK] * 3
    _, ours = await rig.sandbox.apify_runs()
    assert rig.call.notes[-1]["run"] == ours.id
    assert ours.usd == to_usd(rig.route("tiktok_video").price.of(*rig.call.charges))


async def test_an_older_run_does_not_stand_in_for_a_start_that_never_arrived(rig):
    for _ in range(2):
        await rig.ask("tiktok_video", *VIDEOS)
    await rig.sandbox.fail("apify", "drop", path=START)
    assert (await paused(rig, *VIDEOS)).hold is Hold.OUTAGE
    assert (rig.call.waived, rig.call.notes[-1]) == (True, None)
    with pytest.raises(NotStarted):
        await rig.ask("tiktok_video", *VIDEOS, resumed=rig.call.notes[0])


async def test_a_start_that_cannot_be_checked_stays_journalled_and_counted(rig):
    await rig.ask("tiktok_video", VIDEOS[0])
    await rig.sandbox.fail("apify", "lost_reply", path=START)
    await rig.sandbox.fail("apify", 503, path="startedAfter", times=1)
    await paused(rig, *VIDEOS)
    assert not rig.call.waived
    assert statuses(await rig.ask("tiktok_video", *VIDEOS, resumed=rig.call.notes[-1])) == [Status.OK] * 3
    assert len(await rig.sandbox.apify_runs()) == 2


async def test_after_a_stop_in_mid_start_each_call_finds_its_own_run_even_for_some_of_its_targets(rig):
    first = await note_of_interrupted_start(rig, VIDEOS[0])
    second = await note_of_interrupted_start(rig, *VIDEOS[1:]) | {"after": first["after"]}
    [result] = await rig.ask("tiktok_video", VIDEOS[2], resumed=second)
    _, run = await rig.sandbox.apify_runs()
    assert (result.status, rig.call.notes[-1]["run"], rig.call.charges) == (Status.OK, run.id, [2])


async def test_an_input_is_known_again_when_apify_has_added_defaults(rig):
    note = await note_of_interrupted_start(rig, *VIDEOS)
    del note["input"]["resultsPerPage"]
    assert statuses(await rig.ask("tiktok_video", *VIDEOS, resumed=note)) == [Status.OK] * 3


@pytest.mark.parametrize(("effect", "path"), [(500, POLL), ("drop", POLL), (404, POLL), ("broken_json", "/dataset/")])
async def test_trouble_while_reading_a_run_is_resumed_even_without_credit(rig, effect, path):
    await rig.sandbox.fail("apify", effect, path=path)
    assert (await paused(rig, *VIDEOS)).hold is Hold.OUTAGE
    assert not rig.call.waived
    await rig.sandbox.heal()
    await rig.sandbox.fail("apify", 402, path=START)
    assert statuses(await rig.ask("tiktok_video", *VIDEOS, resumed=rig.call.notes[-1])) == [Status.OK] * 3
    assert len(await rig.sandbox.apify_runs()) == 1


async def test_only_apifys_own_word_proves_that_a_dataset_has_expired(rig):
    await rig.ask("tiktok_video", *VIDEOS)
    note = rig.call.notes[-1]
    await rig.sandbox.fail("apify", 404, path="/dataset/", body="<h1>A proxy's page</h1>", times=1)
    await paused(rig, *VIDEOS, resumed=note)
    await rig.reply_with("apify", 404, {"error": {"type": "record-not-found"}}, path="/dataset/")
    with pytest.raises(NotStarted):
        await rig.ask("tiktok_video", *VIDEOS, resumed=note)


async def test_the_recorded_start_reply_gives_the_runs_id(rig):
    await rig.reply_with("apify", 201, recorded("apify-platform/run_started.json"), path=START)
    await paused(rig, *VIDEOS)  # The sandbox has no such run.
    assert rig.call.notes[-1]["run"] == "RUN00000000000001"


@pytest.mark.parametrize(
    ("short", "destination"),
    [
        ("https://vm.tiktok.com/ZMabcdefg/", f"https://www.tiktok.com/@ann/video/{VIDEOS[0]}"),
        ("https://www.reddit.com/r/frogs/s/Abcdefghij", "https://www.reddit.com/r/frogs/comments/1abc1/a/"),
        ("https://www.instagram.com/share/reel/BAabcdefg/", f"https://www.instagram.com/reel/{CODES[0]}/"),
    ],
)
async def test_a_share_link_leads_to_its_post_in_one_free_call(rig, short, destination):
    await rig.sandbox.script(facts.ShortLink(short, destination=destination))
    [result] = await rig.fetch([classify(to_canonical(short)).target])
    assert result.redirect == to_canonical(destination)
    bill = await rig.sandbox.bill()
    assert (bill.calls, bill.usd) == (1, 0)


async def test_a_tiktok_link_to_the_home_page_is_dead(rig):
    await rig.sandbox.script(facts.ShortLink("https://vm.tiktok.com/ZMabcdefg", state="gone"))
    assert statuses(await rig.fetch([classify("https://vm.tiktok.com/ZMabcdefg").target])) == [Status.NOT_FOUND]


async def test_each_route_has_a_probe_that_answers(rig):
    await rig.sandbox.configure(plain=False)
    providers = [provider for provider in providers_with(rig.settings) if provider.name == "apify"]
    assert len(providers) == 3
    for provider in providers:
        for route in provider.routes:
            assert statuses(await rig.fetch([route.probe])) == [Status.OK]


def test_without_a_token_apify_names_the_missing_setting():
    assert {each.missing_key for each in providers_with(Settings()) if each.name == "apify"} == {"apify_token"}


@pytest.mark.parametrize("owners", [True, False])
async def test_an_instagram_owner_is_planned_and_asked_for_only_if_the_policy_wants_it(rig, owners):
    rig.settings = attrs.evolve(rig.settings, policy=Policy(instagram_owners=owners))
    link = classify(f"https://www.instagram.com/p/{CODES[0]}")
    [post] = await rig.fetch([link.target])
    bundle = instagram.PLATFORM.gather(link, {link.target: Observation(link.target, post, utc_now())}.get, rig.settings)
    assert (bundle is None) == bool(rig.route("instagram_post").leads_to) == owners
