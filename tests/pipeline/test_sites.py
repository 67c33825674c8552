"""The page that was linked, and the token's own domain."""

from datetime import timedelta

import pytest
import trio

from socialrec.sandbox.facts import Domain, Page, XUser
from socialrec.store.schema import GRAPH
from tests.support.reading import LAUNCH, cells_of, launch, launching, values_of
from tests.support.world import eventually, token

FROG = "https://frog.com/"
OWN = Domain("frog.com", registrar="Pond Names", created_at=LAUNCH - timedelta(days=1))
BOT_CHECK = "<title>One moment, please...</title>"
SALE = "https://www.hugedomains.com/domain_profile.cfm?d={}"


@pytest.mark.parametrize(
    ("to", "status"),
    [
        ("https://pump.fun/coin/frog", "ok"),
        ("https://toad.com/", "ok"),
        ("https://x.com/frog", "ok"),
        ("https://x.com/gone", "not_found"),
    ],
)
async def test_a_domain_keeps_its_own_registration_wherever_it_forwards_to(world, to, status):
    await world.sandbox.script(OWN, Page(FROG, redirect=to), XUser("gone", state="gone"))
    await world.record(launch(0, FROG), row := launch(0.5, FROG))
    cells, values = await cells_of(world, row), await cells_of(world, row, "signals")
    assert [cells[name] for name in ("status", "resolved_url", "domain", "registrar")] == [
        status,
        to,
        "frog.com",
        "Pond Names",
    ]
    assert (values["registrar"], values["domain_age_seconds"], values["site_reused"]) == ("Pond Names", 86_430, 1)
    await world.refresh(row)
    before = world.documents(*GRAPH)
    world.db.drop_collection("contents")
    await world.reparse()
    assert world.documents(*GRAPH) == before
    await world.assert_clean()


async def test_a_page_that_only_forwards_is_followed_like_a_redirect(world):
    await world.sandbox.script(
        Page(FROG, body='<meta http-equiv="refresh" content="0; url=/en/">'),
        Page(f"{FROG}en/", body='<script>location.replace("https://toad.com/")</script>'),
        Page("https://toad.com/", title="Toad"),
    )
    await world.record(row := token(FROG))
    cells = await cells_of(world, row)
    assert (cells["resolved_url"], cells["title"]) == ("https://toad.com/", "Toad")


async def test_domains_at_one_marketplace_are_parked_and_share_nothing(world):
    names = ("frog.com", "toad.com")
    await world.sandbox.script(OWN, *(Page(name, redirect=SALE.format(name)) for name in names))
    await world.record(launch(0, "https://toad.com/"), row := launch(1, FROG))
    cells = await cells_of(world, row)
    assert [cells[name] for name in ("pattern", "registrar", "title", "resolved_url")] == [
        "parked",
        "Pond Names",
        None,
        None,
    ]
    assert (await values_of(world, row))["site_reused"] == 0


async def test_a_wall_gives_nothing_of_its_own(world):
    await world.sandbox.script(Page("frog.vercel.app", redirect="https://vercel.com/sso-api?url=frog.vercel.app"))
    entry = await world.entry_for("https://frog.vercel.app/")
    assert (entry["status"], entry["reason"], world.db.contents.count_documents({})) == ("blocked", "wall", 0)


@pytest.mark.parametrize(
    ("later", "title", "gone"),
    [
        ({"body": BOT_CHECK}, "Frog", None),
        ({"redirect": SALE.format("frog.com")}, None, True),
        ({"body": "<title>Account Suspended</title>"}, "Frog", True),
    ],
)
async def test_what_a_site_turns_into(world, later, title, gone):
    await world.sandbox.script(Page(FROG, title="Frog"))
    await world.record(row := launching(world, FROG))
    await world.sandbox.script(Page(FROG, **later))
    summary = await world.refresh(row)
    assert (world.db.contents.find_one()["title"], (await values_of(world, row))["gone"]) == (title, gone)
    assert (await cells_of(world, row))["title"] == "Frog" and not summary.owed


@pytest.mark.parametrize("url", [FROG, "https://frog.vercel.app/"])
@pytest.mark.parametrize("first", [{"state": "gone"}, {"body": BOT_CHECK}])
async def test_a_page_that_is_not_up_at_first_stays_owed(world, url, first):
    await world.sandbox.script(Page(url, **first))
    row = launching(world, url)
    assert (await world.record(row)).owed == {"page": 1}
    await world.sandbox.script(Page(url, title="Frog"))
    world.move_clock(minutes=10)
    assert not (await world.retry()).owed
    assert [(await cells_of(world, row, as_of=as_of))["title"] for as_of in (None, "5m")] == ["Frog", None]
    await world.assert_clean()


async def test_a_page_is_owed_for_a_week_only(world):
    await world.sandbox.script(Page(FROG, state="gone"))
    await world.record(token(FROG))
    world.move_clock(days=8)
    await world.sandbox.clear_bill()
    assert not (await world.retry()).owed and await world.calls() == 0


@pytest.mark.parametrize("page", [{}, {"redirect": "https://pump.fun/coin/frog"}, {"redirect": "https://toad.com/"}])
async def test_the_timer_fills_in_a_registration_that_lagged(world, page):
    await world.sandbox.script(Domain("frog.com", state="gone"), Page(FROG, **page))
    row = token(FROG)
    assert (await world.record(row)).owed == {"rdap": 1}
    await world.sandbox.script(OWN)
    world.move_clock(minutes=30)
    async with world.recorder() as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.run_retry_timer)
        await eventually(lambda: "owed" not in world.entry(row))
        nursery.cancel_scope.cancel()
    assert (await cells_of(world, row))["registrar"] == "Pond Names"
    await world.assert_clean()


@pytest.mark.parametrize(("to", "resolved_url"), [("https://x.com/frog",) * 2, ("https://x.com/gone", None)])
async def test_an_owed_page_may_turn_out_to_forward(world, to, resolved_url):
    await world.sandbox.script(Page(FROG, status=503), XUser("gone", state="gone"))
    await world.record(row := token(FROG))
    await world.sandbox.script(Page(FROG, redirect=to))
    world.move_clock(hours=2)
    assert not (await world.retry()).owed
    assert (world.entry(row)["status"], world.entry(row)["resolved_url"]) == ("ok", resolved_url)
    assert not (await world.reparse()).rows
    await world.assert_clean()
