"""The sources over real HTTP. The sandbox counts the requests."""

import math
from datetime import UTC, datetime, timedelta

import attrs
import pytest

from socialrec.errors import UpstreamError
from socialrec.net import open_http
from socialrec.sandbox.facts import Token
from socialrec.settings import Settings
from socialrec.sources import Upstreams, upstream_checks
from tests.support.upstreams import Profiles

A, B, C, D = (letter * 40 + "pump" for letter in "ABCD")
MANY = [f"{number:044}".replace("0", "z") for number in range(100)]
UPSTREAMS = ("jupiter", "dexscreener", "solanatracker")
LAUNCH = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def keyed(sandbox):
    return Settings(gateway=sandbox.url, rate_scale=math.inf, solana_tracker_api_key="sandbox")


@pytest.fixture
async def http(sandbox):
    async with open_http(sandbox.url) as http:
        yield http


async def test_each_upstream_adds_what_the_others_lack(sandbox, http, keyed):
    image = "https://ipfs.io/ipfs/picture"
    await sandbox.script(
        Token(A, upstream="jupiter", symbol="A", created_at=LAUNCH, twitter="https://x.com/a"),
        Token(A, upstream="dexscreener", website="https://a.example"),
        Token(B, upstream="solanatracker", image=image, created_at=LAUNCH, telegram="https://t.me/b"),
        Token(C),
        Token(D, state="gone"),
    )
    a, b, c = await Profiles(http, keyed).read([A, B, C, D])
    assert (a.symbol, a.launched_at, a.source) == ("A", LAUNCH, "jupiter+dexscreener")
    assert a.links == (("twitter", "https://x.com/a"), ("website", "https://a.example"))
    assert (b.image, b.launched_at, b.links) == (image, LAUNCH, (("telegram", "https://t.me/b"),))
    assert (c.address, c.links) == (C, ())


async def test_a_hundred_addresses_take_five_requests_with_no_key(sandbox, http, keyed):
    rows = await Profiles(http, attrs.evolve(keyed, solana_tracker_api_key=None)).read(MANY)
    assert [row.address for row in rows] == MANY
    bill = await sandbox.bill()
    assert [bill[name].requests for name in UPSTREAMS] == [1, 4, 0]


@pytest.mark.parametrize("name", UPSTREAMS)
@pytest.mark.parametrize("fault", [429, 500, "drop", "broken_json", "no_identity"])
async def test_a_failing_upstream_never_passes_for_an_answer(sandbox, http, keyed, name, fault):
    await sandbox.script(Token(A))
    await sandbox.fail(name, fault, retry_after=0)
    source = Profiles(http, keyed)
    with pytest.raises(UpstreamError, match=name):
        await source.read([A])
    await sandbox.heal()
    assert len(await source.read([A])) == 1


async def test_a_scan_reads_every_page_of_a_range(sandbox, http, keyed):
    await sandbox.configure(launch_seconds=3)
    end = LAUNCH + timedelta(hours=1)
    rows = [row async for page in Upstreams(http, keyed).scan(LAUNCH, end) for row in page.rows]
    assert len(rows) == len({row.address for row in rows}) == 1200
    assert all(LAUNCH <= row.launched_at < end for row in rows)
    assert (await sandbox.bill())["solanatracker"].requests == 3


async def test_a_new_launch_is_followed_once(sandbox, http, keyed):
    await sandbox.configure(launch_seconds=None)
    await sandbox.script(Token(A, created_at=LAUNCH))
    launches = Upstreams(http, keyed).latest()
    assert [row.address for row in (await anext(launches)).rows] == [A]
    await sandbox.script(Token(B, created_at=LAUNCH + timedelta(seconds=1), twitter="https://x.com/b"))
    new = await anext(launches)
    assert [(row.address, row.links) for row in new.rows] == [(B, (("twitter", "https://x.com/b"),))]
    assert not new.gap


async def test_each_live_check_says_what_it_read_and_a_trackers_takes_one_request(sandbox, http, keyed):
    said = {check.name: await check.live(Upstreams(http, keyed)) for check in upstream_checks(keyed)}
    assert {name: words.split(":")[0] for name, words in said.items()} == {
        **dict.fromkeys(("solana", *UPSTREAMS), "read BONK"),
        "solana_history": "read a recent launch from its transaction",
        "solana_logs": "subscribed to pump.fun's launches",
        "ipfs": "read a recent launch's metadata from pump.mypinata.cloud",
    }
    bill = await sandbox.bill()
    assert [bill[name].requests for name in UPSTREAMS] == [1, 1, 1]
