"""No recording of a listing exists, so every reply here is synthetic."""

from datetime import UTC, datetime, timedelta

import pytest
import trio

from socialrec.errors import UpstreamError, UsageError
from socialrec.model import TokenRow
from socialrec.settings import Settings
from socialrec.sources import Upstreams
from socialrec.sources.chain.history import check_range

KEYED = Settings(solana_tracker_api_key="key")
START = datetime(2025, 1, 1, tzinfo=UTC)
END = START + timedelta(seconds=1)
START_MS = 1735689600000


def found(letter, milliseconds=500, **fields):
    return {"mint": letter * 44, "createdAt": START_MS + milliseconds, **fields}


def page(*rows, **paging):
    return {"status": "success", "data": rows, **paging}


def recent(letters):
    return [{"id": letter * 44} for letter in letters]


def letters_of(rows):
    return "".join(row.address[0] for row in rows)


async def scan(http):
    return [letters_of(page.rows) async for page in Upstreams(http, KEYED).scan(START, END)]


async def follow(http, seconds):
    batches = []
    with trio.move_on_after(seconds):
        async for launches in Upstreams(http, Settings()).latest():
            batches.append((letters_of(launches.rows), launches.gap))
    return batches


async def test_a_scanned_row_has_the_scans_time_and_links_only_if_it_held_some(scripted, upstreams, autojump_clock):
    rows = [found("A", 0, symbol="A", socials={"twitter": "@a"}), found("B", 0, hasSocials=True, socials={})]
    upstreams.script("tracker", page(*rows))
    assert (await anext(Upstreams(scripted, KEYED).scan(START, END))).rows == [
        TokenRow("A" * 44, "A", None, START, (("twitter", "@a"),), "solanatracker"),
        TokenRow("B" * 44, None, None, START, None),
    ]


async def test_a_scan_follows_the_cursor_and_gives_each_token_once(scripted, upstreams, autojump_clock):
    upstreams.script(
        "tracker",
        page(found("A"), found("A"), found("B"), nextCursor="a&b=c", hasMore=True),
        page(nextCursor="empty", hasMore=True),
        page(found("B"), found("C"), {"mint": None}, nextCursor="spent", hasMore=False),
    )
    assert await scan(scripted) == ["AB", "C"]
    assert [asked.url.params.get("cursor") for asked in upstreams.asked["tracker"]] == [
        None,
        "a&b=c",
        "empty",
    ]
    assert upstreams.times("tracker") == [0, 1, 2]


async def test_a_scan_goes_by_page_numbers_when_there_is_no_cursor(scripted, upstreams, autojump_clock):
    upstreams.script("tracker", page(found("A"), page=1, pages=2), page(found("B"), page=2, pages=2))
    assert await scan(scripted) == ["A", "B"]
    assert upstreams.asked["tracker"][1].url.params["page"] == "2"


async def test_a_range_takes_in_its_start_but_not_its_end(scripted, upstreams, autojump_clock):
    upstreams.script("tracker", page(found("A", 1000), found("B", 999), found("C", 0), found("D", -1)))
    assert await scan(scripted) == ["BC"]


async def test_a_scan_asks_for_no_page_that_is_not_wanted(scripted, upstreams, autojump_clock):
    upstreams.script("tracker", page(found("A"), nextCursor="more"))
    await anext(Upstreams(scripted, KEYED).scan(START, END))
    await trio.sleep(60)
    assert len(upstreams.asked["tracker"]) == 1


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([page(found(letter), nextCursor="same") for letter in "AB"], "does not advance"),
        ([page(found("A"), nextCursor=f"c{number}") for number in range(4)], "does not advance"),
        ([page(found("A", 90_000), nextCursor="more")], "ignored the time range"),
        ([page(found("A"), hasMore=True)], "no way to ask"),
        ([page({"address": "A" * 44})], "no row has an address"),
        ([{"status": "error", "data": []}], "did not report success"),
    ],
)
async def test_a_scan_that_cannot_reach_its_end_fails_before_it_drains_the_quota(
    scripted, upstreams, autojump_clock, replies, cause
):
    upstreams.script("tracker", *replies)
    with pytest.raises(UpstreamError, match=cause):
        await scan(scripted)
    assert len(upstreams.asked["tracker"]) == len(replies)


@pytest.mark.parametrize(("start", "cause"), [(END, "range is empty"), (START.replace(tzinfo=None), "time zone")])
def test_a_range_that_cannot_be_read_is_refused(start, cause):
    with pytest.raises(UsageError, match=cause):
        check_range(start, END)


async def test_each_launch_comes_once_and_oldest_first(scripted, upstreams, autojump_clock):
    upstreams.script("jupiter", recent("CBA"), recent("DCB"), [], recent("CBA"), recent("EDC"))
    assert await follow(scripted, 55) == [("ABC", False), ("D", False), ("", True), ("E", False)]
    assert upstreams.times("jupiter") == [0, 10, 20, 30, 40, 50]


async def test_a_page_of_only_new_launches_is_a_gap_and_quickens_the_polling(scripted, upstreams, autojump_clock):
    upstreams.script("jupiter", recent("BA"), recent("FE"))
    assert await follow(scripted, 25) == [("AB", False), ("EF", True)]
    assert upstreams.times("jupiter") == [0, 10, 13, 23]


async def test_following_outlasts_an_outage_with_one_warning_and_then_reports_a_gap(
    scripted, upstreams, autojump_clock, caplog
):
    upstreams.script("jupiter", recent("BA"), *[(500, {})] * 12, {"error": "changed"}, recent("CB"))
    assert await follow(scripted, 300) == [("AB", False), ("C", True)]
    (warning,) = caplog.records
    assert "jupiter cannot be read: HTTP 500" in warning.getMessage()
