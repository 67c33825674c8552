"""Looking again: when, at what cost, and which changes that finds."""

import json
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import attrs
import pytest
import trio

from socialrec import Settings, SettingsError
from socialrec.api import second_looks
from socialrec.model.profiles import METADATA
from socialrec.platforms.tape import Tape
from socialrec.sandbox.facts import Domain, Page, TelegramChat, TikTokUser, Token, Tweet, XUser
from socialrec.sources import Upstreams
from socialrec.sources.reading import Reading
from tests.support.hooks import with_timer
from tests.support.reading import cells_of
from tests.support.urls import channel, profile, site, tiktok, tweet
from tests.support.world import eventually, new_address, token

SITE = site(1)
WORDS = "The greenest coin of the whole pond, with a fair launch and no team wallet."


async def launch(world, *urls):
    """Of a token that no upstream knows, so that it gets no late link."""
    row = token(*urls, created_at=world.clock().isoformat())
    await world.sandbox.script(Token(row["address"], state="gone"))
    return row


async def look(world, *, expected=1, workers=1, settings=None, **after):
    """Let that much time pass, and wait until the looks that are then due have been made."""
    world.move_clock(**after or {"minutes": 1})
    world.db.duties.drop()

    async def work():
        async with with_timer(world, **settings or {}) as recorder:
            recorders.append(recorder)
            await done.wait()

    def is_over():
        made = [each.statistics() for each in recorders]
        loads = [each.engine.second_looks.in_hand for each in recorders]
        return sum(each.second_looks["made"] for each in made) >= expected and not any(loads)

    recorders, done = [], trio.Event()
    async with trio.open_nursery() as nursery:
        for _ in range(workers):
            nursery.start_soon(work)
        await eventually(is_over)
        counts = max((each.statistics().second_looks for each in recorders), key=lambda each: each["made"])
        done.set()
    return counts


def found(world):
    return sorted((each["kind"], each["url"]) for each in world.db.changes.find())


async def test_every_kind_of_change_is_found_once_for_nothing_by_two_workers(world):
    users = [XUser(f"user_{n}", user_id=str(n), bio="Ribbit", name="Frog") for n in range(1, 7)]
    pages = [Page(site(n), title="Frog", text=WORDS) for n in range(1, 5)]
    address = new_address()
    await world.sandbox.script(*users, *pages[:2], Page(site(3), state="gone"), pages[3], Tweet("1000001"))
    await world.sandbox.script(
        Token(address, created_at=world.clock(), graduated=False), TelegramChat("channel_1", bio="Hi")
    )
    links = [tweet(1), *map(profile, range(1, 7)), *map(site, range(1, 5)), channel(1)]
    rows = [await launch(world, *links) for _ in range(2)]
    await world.record(*rows, address)
    await world.sandbox.script(
        Tweet("1000001", state="gone"),
        attrs.evolve(users[0], id="toad"),
        attrs.evolve(users[1], user_id="99"),
        attrs.evolve(users[2], state="suspended"),
        attrs.evolve(users[3], bio="New coin soon"),
        attrs.evolve(users[4], state="gone"),
        attrs.evolve(users[5], followers=123_456),
        attrs.evolve(pages[0], title="Toad"),
        Page(site(2), state="gone"),
        pages[2],
        attrs.evolve(pages[3], text=f"{WORDS} $0.0042 12 minutes ago"),
        TelegramChat("channel_1", bio="Bye"),
        Token(address, created_at=world.clock(), graduated=True, twitter=tweet(2), website=tiktok(1)),
    )
    await world.sandbox.clear_bill()
    expected = sorted(
        [
            ("post_deleted", tweet(1)),
            ("account_renamed", profile(1)),
            ("handle_changed_owner", profile(2)),
            ("account_suspended", profile(3)),
            ("profile_changed", profile(4)),
            ("account_gone", profile(5)),
            ("site_changed", site(1)),
            ("site_gone", site(2)),
            ("link_live", site(3)),
            ("profile_changed", channel(1)),
            ("link_added", tweet(2)),
            ("link_added", tiktok(1)),
            ("graduated", None),
        ]
    )
    for later in ({"minutes": 1}, {"minutes": 10}):
        await look(world, expected=3, workers=2, **later)
        assert found(world) == expected
    bill = await world.sandbox.bill()
    assert (bill.usd, bill["urlscan"].requests, bill["solanatracker"].requests, bill["rdap"].calls) == (0, 0, 0, 0)
    renamed = world.db.changes.find_one({"kind": "account_renamed"})
    assert (renamed["before"], renamed["after"], renamed["token_count"]) == ("user_1", "toad", 2)
    assert set(renamed["addresses"]) == {row["address"] for row in rows}
    late = world.stored({"address": address})["social_urls"]
    assert {(each["url"], each["status"]) for each in late} == {(tweet(2), "ok"), (tiktok(1), "skipped_paid")}
    await world.assert_clean()

    listed = await world.command("changes", "--jsonl")
    assert sorted((each["kind"], each["url"]) for each in map(json.loads, listed.stdout.splitlines())) == expected
    assert len(json.loads((await world.command("changes", "--json")).stdout)["changes"]) == len(expected)
    assert "Account renamed from @user_1 to @toad" in (await world.command("changes", "--since", "1h")).stdout
    assert len((await world.command("export", "changes", "--format", "csv")).stdout.splitlines()) == len(expected) + 1


async def test_tokens_share_a_look_overdue_ones_are_merged_and_old_launches_get_none(world):
    old = token(tweet(2), created_at="2025-01-01")
    await world.record(*[await launch(world, tweet(1)) for _ in range(5)], old, token(tweet(3)))
    assert await look(world, expected=5, hours=2) == {"made": 5, "merged": 10}
    assert [(each.id, each.answered) for each in await world.sandbox.lookups("fxtwitter")] == [("1000001", 1)]


async def test_a_bad_hour_gives_no_change_and_the_late_link_is_never_bought(world):
    await world.sandbox.script(Token(address := new_address(), created_at=world.clock(), twitter=tweet(1)))
    await world.record(address)
    await world.sandbox.script(Token(address, created_at=world.clock(), twitter=tweet(1), website=tweet(2)))
    await world.sandbox.fail("fxtwitter", "missing")
    await world.sandbox.clear_bill()
    await look(world, settings={"pause_seconds": 0})
    assert found(world) == [("link_added", tweet(2))]
    await world.sandbox.heal()
    world.move_clock(minutes=2)
    async with with_timer(world):
        await eventually(lambda: world.entry({"address": address}, 1)["status"] == "ok")
    assert (await world.sandbox.bill()).usd == 0 and world.entry({"address": address})["status"] == "ok"


async def test_a_link_that_goes_live_changes_no_cell_as_the_token_met_it(world):
    await world.sandbox.script(XUser("user_1", state="gone"))
    await world.record(row := await launch(world, profile(1)))
    before = [await cells_of(world, row, table) for table in ("signals", "entries")]
    await world.sandbox.script(XUser("user_1"))
    await look(world)
    assert (world.entry(row)["status"], found(world)) == ("ok", [("link_live", profile(1))])
    assert [await cells_of(world, row, table) for table in ("signals", "entries")] == before
    assert (await cells_of(world, row, "entries", as_of="now"))["status"] == "ok"
    assert not (await world.reparse()).entries


async def test_a_change_reads_only_the_tokens_that_it_concerns(world):
    await world.record(row := await launch(world, tweet(1)), *(token(created_at="2025-01-01") for _ in range(50)))
    await world.sandbox.script(Tweet("1000001", state="gone"))
    world.db.command("profile", 2)
    assert (await world.refresh(row)).changes == {"post_deleted": 1}
    world.db.command("profile", 0)
    read = [each.get("docsExamined", 0) for each in world.db.system.profile.find({"ns": f"{world.db.name}.tokens"})]
    world.db.system.profile.drop()
    assert 0 < max(read) < 10


async def test_paid_looks_are_made_only_when_set(world):
    await world.record(await launch(world, "https://www.tiktok.com/@frog"))
    await world.sandbox.script(TikTokUser("frog", bio="Something new"))
    await look(world)
    assert found(world) == []
    await look(world, minutes=10, settings={"second_looks_paid": True, "apify_linger_seconds": 0})
    assert found(world) == [("profile_changed", "https://www.tiktok.com/@frog")]


async def test_a_later_token_shows_a_change_to_the_earlier_one_and_refresh_sums_up(world):
    await world.sandbox.script(Page(SITE, title="Frog", text=WORDS), Domain("invented-coin-1.com"))
    await world.record(first := await launch(world, SITE, tweet(1)))
    world.move_clock(minutes=1)
    await world.sandbox.script(Page(SITE, title="Frog", text="Quite another story"), Tweet("1000001", state="gone"))
    await world.record(await launch(world, SITE))
    [change] = world.db.changes.find()
    assert (change["kind"], change["addresses"], list(change["after"])) == (
        "site_changed",
        [first["address"]],
        ["text"],
    )
    assert (await world.refresh(first)).changes == {"post_deleted": 1}
    assert (await world.refresh(first)).changes == {}
    await world.command("forget", first["address"])
    assert [(each["addresses"], each["token_count"]) for each in world.db.changes.find()] == [([], 0)] * 2


@pytest.mark.parametrize("spans", [["soon"], ["0s"], ["1m", "-1h"]])
async def test_a_wrong_span_is_refused(world, spans):
    with pytest.raises(SettingsError, match="second_looks"):
        attrs.evolve(world.settings, second_looks=spans)


async def test_a_look_is_no_attempt_of_a_settled_entry(world):
    await world.sandbox.script(Tweet("1000002", state="gone"))
    await world.record(row := await launch(world, tweet(1), tweet(2)))
    before = [(each["attempts"], each["attempted_at"]) for each in world.stored(row)["social_urls"]]
    await look(world)
    assert [(each["attempts"], each["attempted_at"]) for each in world.stored(row)["social_urls"]] == before


@pytest.mark.parametrize("had_link", [True, False])
async def test_a_look_is_no_part_of_a_first_profile_that_is_still_owed(world, had_link):
    fact = Token(new_address(), created_at=world.clock(), twitter=tweet(1) if had_link else None)
    await world.sandbox.script(fact)
    await world.sandbox.fail("dexscreener", 403)
    await world.record(fact.id)
    await world.sandbox.script(attrs.evolve(fact, website=tweet(2)))
    await look(world)
    stored = world.stored({"address": fact.id})
    entry = stored["social_urls"][-1]
    # A token that still waits for its first links has no late ones.
    assert (entry["url"], entry["status"], bool(entry["added_at"])) == (tweet(2), "ok", had_link)
    assert "dexscreener" in stored["profile_owed"] and bool(found(world)) == had_link


async def test_a_link_that_refresh_finds_is_late_while_the_owed_part_still_fails(world):
    await world.sandbox.script(fact := Token(new_address(), created_at=world.clock(), twitter=tweet(1)))
    await world.sandbox.fail("dexscreener", 403)
    await world.record(fact.id)
    await world.sandbox.script(attrs.evolve(fact, website=tweet(2)))
    await world.refresh(fact.id)
    assert world.entry({"address": fact.id}, 1)["added_at"] and found(world) == [("link_added", tweet(2))]


async def test_a_look_at_metadata_takes_half_of_its_hosts_rate_and_delays_no_launch(monkeypatch, autojump_clock):
    sent = {}

    async def get(self, url, **_):
        sent[url.rpartition("/")[2]] = trio.current_time()
        return SimpleNamespace(status=404)

    def read(name, **pace):
        return upstreams.advance([Reading(name, [METADATA], f"https://launcher.example/{name}", **pace)])

    monkeypatch.setattr(Tape, "get", get)
    upstreams, began = Upstreams(Mock(), Settings(rates={"web": 1})), trio.current_time()
    async with trio.open_nursery() as nursery:
        for number in range(5):
            nursery.start_soon(partial(read, f"look{number}", is_spare=True))
        await trio.sleep(2.1)
        await read("launch", is_urgent=True)
    assert sent.pop("launch") - began == pytest.approx(2.1) and max(sent.values()) - began >= 8


async def test_a_site_that_fails_now_and_then_does_not_go_live(world):
    await world.record(row := await launch(world, SITE))
    for status in (500, *[None] * 5, 500, None):
        await world.sandbox.script(Page(SITE, status=status))
        await world.refresh(row)
    assert found(world) == []


async def test_a_rewritten_site_is_one_change_under_any_spelling(world):
    spellings = (SITE, SITE.replace("//", "//www."))
    for url, title in zip(spellings * 2, ("Frog $1", "Toad $2", "Toad $3", "Toad $4"), strict=True):
        await world.sandbox.script(Page(SITE, title=title, text=WORDS))
        world.move_clock(minutes=1)
        await world.record(await launch(world, url))
        assert [kind for kind, _ in found(world)] == ["site_changed"] * title.startswith("Toad")


async def test_looks_that_cannot_be_made_do_not_pile_up(world, monkeypatch):
    monkeypatch.setattr(second_looks, "_IN_HAND", 1)
    for _ in range(15):
        world.move_clock(seconds=1)
        await world.record(await launch(world))
    await world.sandbox.fail("jupiter", "hang")
    world.move_clock(minutes=1)
    async with with_timer(world) as recorder:
        await eventually(lambda: recorder.engine.second_looks.in_hand >= 10)
        await trio.sleep(0.6)
        in_hand = recorder.engine.second_looks.in_hand
        await world.sandbox.heal()
        await eventually(lambda: recorder.statistics().second_looks["made"] == 15)
    assert in_hand == 10


async def test_a_site_that_its_host_suspends_is_gone(world):
    await world.record(row := await launch(world, SITE))
    await world.sandbox.script(
        Page(SITE, body="<title>Account Suspended</title><h1>This Account has been suspended.</h1>")
    )
    await world.refresh(row)
    assert found(world) == [("site_gone", SITE)] and world.db.observations.find_one({"status": "suspended"})
