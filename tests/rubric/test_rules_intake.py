"""A token's URLs are cleaned once, before they are stored. Short links and redirects."""

from datetime import UTC, datetime, timedelta

import trio

from socialrec.sandbox.facts import Domain, Page, ShortLink, Token, Tweet
from tests.rubric.cases import object_ids, objects, requests, standing, times_asked, was_not_tried
from tests.support.urls import channel, profile, site, tweet
from tests.support.world import new_address, token

SHORT = "https://bit.ly/otter"
LAUNCH = datetime(2025, 6, 1, tzinfo=UTC)


def urls(world, row):
    return [entry["url"] for entry in world.stored(row)["social_urls"]]


async def test_urls_are_canonical_in_field_order_without_repeats_and_junk_is_counted(world):
    row = {
        "address": new_address(),
        "twitter": "https://t.me/otters/7 https://twitter.com/ann?utm_source=a",
        "telegram": "@otters",
        "website": "TBA",
    }
    summary = await world.record(row)
    assert urls(world, row) == ["https://t.me/otters", "https://x.com/ann"]
    assert summary.junk_links == world.stored(row)["junk_links"] == 1


async def test_token_with_no_url_converges_at_once(world):
    row = token()
    assert (await world.record(row)).converged == 1
    assert world.stored(row)["social_recorded_at"] and await requests(world) == 0


async def test_address_that_the_upstream_does_not_know_stores_nothing_and_can_be_asked_again(world):
    address = new_address()
    await world.sandbox.script(Token(address, state="gone"))
    assert (await world.record(address)).unknown == 1
    assert world.db.tokens.count_documents({}) == 0
    await world.sandbox.script(Token(address, twitter=profile(1)))
    assert (await world.record(address)).statuses["ok"] == 1


async def test_image_is_made_canonical_and_never_expanded_or_downloaded(world):
    row = token(image=SHORT + "?utm_source=a")
    await world.record(row)
    assert world.stored(row)["image"] == SHORT and await requests(world) == 0


async def test_range_scan_gives_the_launch_time_and_expands_nothing_for_a_stored_token(world):
    stored, new = token(), {"address": new_address()}
    await world.record(stored)
    await world.sandbox.configure(launch_seconds=None)
    await world.sandbox.script(
        Token(stored["address"], created_at=LAUNCH, website=SHORT), Token(new["address"], created_at=LAUNCH)
    )
    async with world.recorder() as recorder:
        await recorder.backfill(LAUNCH - timedelta(hours=1), LAUNCH + timedelta(hours=1))
    assert world.stored(new)["first_transfer_at"] == LAUNCH
    assert urls(world, stored) == [] and await world.calls("shortlinks") == 0


async def test_short_link_is_expanded_once_and_merges_with_the_link_that_it_hides(world):
    await world.sandbox.script(ShortLink(SHORT, destination="https://twitter.com/user_1"))
    rows = [token(SHORT, profile(1)) for _ in range(4)]
    await world.record(*rows[:3])
    await world.record(rows[3])
    assert [urls(world, row) for row in rows] == [[profile(1)]] * 4
    assert await world.calls("shortlinks") == await world.calls("twitterapi") == 1


async def test_slow_short_link_holds_up_no_other_token_and_is_resolved_by_the_pass(world):
    await world.sandbox.script(ShortLink(SHORT, destination=tweet(1)))
    await world.sandbox.fail("shortlinks", "hang")
    slow, other = token(SHORT), token(tweet(1))
    async with world.recorder(expand_seconds=0.2) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.submit, slow)
        assert (await recorder.record(other)).converged
        await recorder.submit(slow)
        assert standing(world.entry(slow)) == ("pending", 0)
        await world.sandbox.heal()
    entry = world.entry(slow)
    assert (entry["url"], entry["resolved_url"], *standing(entry)) == (SHORT, tweet(1), "ok", 1)
    assert {link["entry_url"] for link in world.links(slow)} == {SHORT}
    assert object_ids(world, slow) == object_ids(world, other)
    assert await world.calls("shortlinks") == await world.calls("twitterapi") == 1


async def test_redirect_off_the_domain_lets_the_final_url_decide_the_fingerprint(world):
    await world.sandbox.configure(log=True)
    await world.sandbox.script(Page(site(1), redirect=site(2)), Domain("invented-coin-2.com", registrar="Final"))
    entry = await world.entry_for(site(1))
    assert (entry["url"], entry["resolved_url"], *standing(entry)) == (site(1), site(2), "ok", 1)
    rows = {row["url"]: row for row in objects(world, entry, "content")}
    assert rows.keys() == {site(1), site(2)} and entry["subject"] == rows[site(2)]["_id"]
    assert (rows[site(1)]["data"]["pattern"], rows[site(2)]["data"]["registrar"]) == ("forward", "Final")
    asked = sorted((lookup.id, lookup.answered) for lookup in await world.sandbox.lookups("rdap"))
    assert asked == [("invented-coin-1.com", 1), ("invented-coin-2.com", 1)]
    assert {request.method for request in await world.sandbox.log()} == {"GET"}

    await world.sandbox.clear_bill()
    assert was_not_tried(await world.entry_for(site(2))) and await requests(world) == 0


async def test_redirect_within_the_domain_is_the_same_page(world):
    await world.sandbox.script(Page(site(1), redirect="/home"), Page(site(1) + "home", title="Home"))
    entry = await world.entry_for(site(1))
    assert entry["resolved_url"] is None and objects(world, entry, "content")[0]["title"] == "Home"


async def test_redirect_takes_the_kind_and_status_of_where_it_leads(world):
    places = {
        "https://x.com/ann/status/404": "not_found",
        "https://axiom.trade/meme/abc": "unsupported",
        channel(1): "ok",
    }
    await world.sandbox.script(Tweet("404", state="gone"))
    for number, (place, status) in enumerate(places.items()):
        url = site(number) + "go"  # A home page would have a row of its own.
        await world.sandbox.script(Page(url, redirect=place))
        entry = await world.entry_for(url)
        assert (entry["resolved_url"], entry["status"]) == (place, status)
    assert world.graph()["objects"] == {"venue:tg:channel_1"}


async def test_redirects_are_followed_for_five_hops_and_no_more(world):
    await world.sandbox.script(*(Page(site(number), redirect=site(number + 1)) for number in range(6)))
    assert (await world.entry_for(site(0)))["status"] == "blocked"
    assert await times_asked(world, "web", "invented-coin-6.com") == 0
    entry = await world.entry_for(site(1))
    assert (entry["status"], entry["resolved_url"]) == ("ok", site(6))


async def test_entry_is_classified_afresh_so_a_changed_host_list_applies_to_old_ones(world):
    entry = await world.entry_for(site(1), web_hosts={"tool": ("invented-coin-1.com",)})
    assert standing(entry) == ("unsupported", 0)
    await world.retry(web_hosts={"reference": ("invented-coin-1.com",)})
    assert standing(world.entry(entry)) == ("ok", 1)
    assert objects(world, entry, "content")[0]["subtype"] == "reference"
    assert await requests(world) == 1
