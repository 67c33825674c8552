import math
import time
import traceback

import pytest
import trio

from socialrec.errors import UpstreamError
from socialrec.net import TimedOut
from socialrec.settings import Settings
from tests.support.upstreams import Profiles

A = "A" * 44
KNOWN = [{"id": A, "website": "a.example"}]
GATEWAY = "http://127.0.0.1:1"


async def read_together(source, times):
    async with trio.open_nursery() as nursery:
        for _ in range(times):
            nursery.start_soon(source.read, [A])


@pytest.mark.parametrize(
    ("settings", "times"),
    [
        (Settings(), [0, 2, 4]),
        (Settings(rates={"jupiter": 1}), [0, 1, 2]),
        (Settings(rate_scale=math.inf), [0, 2, 4]),
        (Settings(rate_scale=4, gateway=GATEWAY), [0, 0.5, 1]),
        (Settings(rate_scale=math.inf, gateway=GATEWAY), [0, 0, 0]),
    ],
)
async def test_reads_at_once_share_the_rate_limit(scripted, upstreams, autojump_clock, settings, times):
    upstreams.script("jupiter", KNOWN)
    await read_together(Profiles(scripted, settings), 3)
    assert upstreams.times("jupiter") == times


@pytest.mark.parametrize("status", [429, 503])
async def test_retry_after_holds_back_every_read(scripted, upstreams, autojump_clock, status):
    upstreams.script("jupiter", (status, {"retry-after": "30"}), KNOWN)
    await read_together(Profiles(scripted, Settings()), 2)
    assert upstreams.times("jupiter") == [0, 30, 32]


@pytest.mark.parametrize(("ahead", "wait"), [(40, 40), (-500, 4), (9000, 4)])
async def test_jupiters_reset_time_is_obeyed_if_it_is_believable(scripted, upstreams, autojump_clock, ahead, wait):
    upstreams.script("jupiter", (429, {"x-ratelimit-reset": str(time.time() + ahead)}), KNOWN)
    await Profiles(scripted, Settings()).read([A])
    assert upstreams.times("jupiter") == [0, pytest.approx(wait, abs=3 if ahead == wait else 0)]


async def test_a_long_wait_fails_reads_unsent_until_it_is_over(scripted, upstreams, autojump_clock):
    upstreams.script("jupiter", (429, {"retry-after": "3600"}), KNOWN)
    source = Profiles(scripted, Settings())
    for left, next_at in (("3,600", 1800), ("1,800", 3600)):
        with pytest.raises(UpstreamError, match=f"wait, for another {left} s"):
            await source.read([A])
        await trio.sleep_until(next_at)
    assert len(await source.read([A])) == 1
    assert upstreams.times("jupiter") == [0, 3600]


async def test_passing_failures_are_retried(scripted, upstreams, autojump_clock):
    upstreams.script("jupiter", (502, {}), TimedOut("timeout"), b"<html>Busy</html>", KNOWN)
    assert [row.address for row in await Profiles(scripted, Settings()).read([A])] == [A]


@pytest.mark.parametrize(("status", "times"), [(500, [0, 1, 3, 7, 15]), (429, [0, 4, 12, 28, 60]), (404, [0])])
async def test_an_upstream_that_may_have_the_links_is_given_up_after_bounded_attempts(
    scripted, upstreams, autojump_clock, status, times
):
    upstreams.script("jupiter", [{"id": A}])
    upstreams.script("dexscreener", (status, {}))
    with pytest.raises(UpstreamError, match=f"dexscreener cannot be read: .*HTTP {status}"):
        await Profiles(scripted, Settings()).read([A])
    assert upstreams.times("dexscreener") == times


async def test_a_refused_key_is_named_but_neither_retried_nor_shown(scripted, upstreams, autojump_clock):
    upstreams.script("tracker", (401, {}))
    source = Profiles(scripted, Settings(solana_tracker_api_key="hush-hush"))
    with pytest.raises(UpstreamError, match="check SOCIALREC_SOLANA_TRACKER_API_KEY") as raised:
        await source.read([A])
    assert len(upstreams.asked["tracker"]) == 1
    assert "hush-hush" not in "".join(traceback.format_exception(raised.value))
