from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType

import bson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from socialrec.errors import InputError
from socialrec.inputs import to_time, to_token_row
from socialrec.inputs.addresses import is_address
from socialrec.model import TokenRow
from socialrec.sandbox.invent import base58

MINT = "DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"
POOL = "5zpyutJu9ee6jFymDGoK7F6S5Kczqtc9FomP3ueKuyA9"
LAUNCH = datetime(2024, 11, 14, 1, 57, 12, tzinfo=UTC)


def links_of(**columns):
    return to_token_row({"mint": MINT, **columns}).links


@pytest.mark.parametrize("value", [MINT, f" {MINT}\n", f"\u200b{MINT}\xa0", {"address": MINT}, TokenRow(MINT)])
def test_an_address_alone_leaves_the_links_to_an_upstream(value):
    assert to_token_row(value) == TokenRow(MINT, links=None)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("", "empty"),
        ({"mint": None}, "empty"),
        ({"mint": 12}, "must be text, not 12"),
        (MINT[:31], "31 characters"),
        (MINT + "1", "45 characters"),
        (MINT.replace("z", "0"), "base58 has no '0'"),
        ("0x" + "ab" * 20, "another chain"),
        (f"https://pump.fun/coin/{MINT}", "it is a URL"),
        ("DezX...B263", "shortened"),
        (f"{MINT},BONK", "one address to a line"),
        (TokenRow("bonk"), "4 characters"),
        ({"name": "Bonk"}, r"no key for the token's address.*'name'"),
        ({"status": "ok", "data": [{"mint": MINT}]}, "its keys: 'status', 'data'"),
        ("T" + "R" * 33, "holds 25 bytes, not 32"),
        ("z" * 44, "holds 33 bytes"),
        (MINT[:40], "holds 30 bytes"),
        ([MINT], "not a value of type list"),
    ],
)
def test_a_bad_address_is_refused_with_its_cause(value, cause):
    with pytest.raises(InputError, match=cause):
        to_token_row(value)


@given(st.integers(0, 3), st.integers(30, 33), st.sampled_from([0, 1, -1]) | st.integers(0))
def test_an_address_is_exactly_32_bytes(zeros, size, offset):
    least = 256 ** (size - 1)
    written = "1" * zeros + base58(least + offset % (255 * least))
    assert is_address(written) == (zeros + size == 32)


def test_a_message_escapes_and_cuts_a_strangers_text():
    with pytest.raises(InputError) as raised:
        to_token_row("\x1b[2J\u202e\ud800" + "x" * 10_000)
    assert str(raised.value).isprintable()
    assert len(str(raised.value)) < 200


@pytest.mark.parametrize("name", ["mint", "ADDRESS", "tokenAddress", "Token Address", " ca ", "mint_address", "id"])
def test_the_address_goes_by_many_names(name):
    assert to_token_row(MappingProxyType({name: MINT})).address == MINT


@pytest.mark.parametrize(("weaker", "stronger"), [("address", "mint"), ("address", "tokenAddress"), ("id", "ca")])
def test_the_more_specific_address_column_wins_in_any_order(weaker, stronger):
    assert to_token_row({weaker: POOL, stronger: MINT}).address == MINT
    assert to_token_row({stronger: MINT, weaker: POOL}).address == MINT


def test_an_empty_mint_never_falls_back_to_another_address():
    with pytest.raises(InputError, match="empty"):
        to_token_row({"mint": "", "address": POOL})


def test_a_whole_row_is_read_and_unknown_columns_are_ignored():
    row = {
        "Website": "bonkcoin.com",
        "TG": " @bonk ",
        "X (Twitter)": "none",
        "Ticker": "BONK ",
        "image_uri": "ipfs://picture",
        "metadata_uri": "https://example.com/meta.json",
        "Created (UTC)": "2024-11-14 01:57:12",
        "twitter_followers": "12",
        "CA": MINT,
    }
    links = (("twitter", "none"), ("telegram", "@bonk"), ("website", "bonkcoin.com"))
    assert to_token_row(row) == TokenRow(MINT, "BONK", "ipfs://picture", LAUNCH, links)


@pytest.mark.parametrize("empty", ["", " ", None, [], {}, float("nan")])
def test_an_empty_link_column_means_that_the_token_has_no_links(empty):
    assert links_of(twitter=empty) == ()


@pytest.mark.parametrize(
    ("columns", "links"),
    [
        ({"links": ["a.com", "", "b.com"]}, [("link", "a.com"), ("link", "b.com")]),
        ({"socials": {"X": "@a", "Telegram": None}}, [("twitter", "@a")]),
        ({"socials": [{"type": "telegram", "url": "@a"}]}, [("telegram", "@a")]),
        ({"socials": [{"platform": "twitter", "handle": "a"}]}, [("twitter", "@a")]),
        ({"websites": [{"label": "Docs", "url": "a.com"}]}, [("website", "a.com")]),
        ({"social_urls": [{"url": "https://a.com", "status": "ok"}]}, [("link", "https://a.com")]),
        ({"links": '["a.com", "b.com"]'}, [("link", "a.com"), ("link", "b.com")]),
        ({"website": "[soon]"}, [("website", "[soon]")]),
        ({"website2": "b.com", "website1": "a.com"}, [("website", "a.com"), ("website", "b.com")]),
        ({"extensions.twitter_url": "@a"}, [("twitter", "@a")]),
        ({"twitter_username": "a/status/20?s=1"}, [("twitter", "https://x.com/a/status/20?s=1")]),
        ({"x_handle": "a?s=21"}, [("twitter", "https://x.com/a?s=21")]),
        ({"twitter": "@a/status/20"}, [("twitter", "https://x.com/a/status/20")]),
        ({"twitter_handle": "x.com/a"}, [("twitter", "x.com/a")]),
        ({"twitter_handle": "N/A"}, [("twitter", "N/A")]),
        ({"telegram_handle": "+Ab-c"}, [("telegram", "https://t.me/+Ab-c")]),
        ({"website": "a.com/?a=1&amp;b=2"}, [("website", "a.com/?a=1&b=2")]),
        ({"twitter_handle": "a", "telegram": "soon"}, [("twitter", "@a"), ("telegram", "soon")]),
        (
            {"extensions": {"coingeckoId": "a", "imageUrl": "https://a.com/i.png", "blog": "https://b.com"}},
            [("other", "https://b.com")],
        ),
    ],
)
def test_links_are_found_in_lists_objects_and_numbered_columns(columns, links):
    assert links_of(**columns) == tuple(links)


def test_a_row_past_a_limit_is_refused():
    assert len(links_of(links=["a.com"] * 50)) == 50
    with pytest.raises(InputError, match="51 links, and the limit is 50"):
        links_of(links=["a.com"] * 51)
    with pytest.raises(InputError, match="limit of 1,048,576"):
        links_of(website="a" * (2**20 + 1))


def test_a_symbol_is_storable_text():
    assert to_token_row({"mint": MINT, "symbol": 420}).symbol == "420"
    assert to_token_row({"mint": MINT, "symbol": "A\0B\ud800"}).symbol == "AB?"
    assert to_token_row({"mint": MINT, "symbol": "A" * 5000}).symbol == "A" * 100


def test_a_callers_own_row_gets_the_same_checks():
    row = TokenRow(f" {MINT}", "A\0", "", LAUNCH.replace(tzinfo=None), (("X", "@a"), ("blog", "")), "mine")
    assert to_token_row(row) == TokenRow(MINT, "A", None, LAUNCH, (("twitter", "@a"),), "mine")


@pytest.mark.parametrize(
    "value",
    [
        "2024-11-14T01:57:12Z",
        "2024-11-14T07:27:12+05:30",
        "2024-11-14 02:57:12 +0100",
        "2024-11-14 01:57:12.000 UTC",
        "2024-11-14T01:57:12.000173706Z",
        "2024/11/14 1:57:12",
        1731549432,
        1731549432.0,
        1731549432000,
        1731549432000000,
        1731549432000000000,
        " 1731549432 ",
        "1731549432000.0",
        Decimal(1731549432),
        LAUNCH.astimezone(timezone(timedelta(hours=-5))),
        LAUNCH.replace(tzinfo=None),
    ],
)
def test_every_spelling_of_a_time_gives_one_utc_instant(value):
    time = to_time(value)
    assert (time, time.utcoffset()) == (LAUNCH, timedelta(0))


def test_a_time_keeps_its_milliseconds_and_a_date_is_midnight():
    assert to_time(1731549432668) == to_time("2024-11-14T01:57:12.668Z") == LAUNCH.replace(microsecond=668000)
    assert to_time(date(2024, 11, 14)) == to_time("2024/11/14") == datetime(2024, 11, 14, tzinfo=UTC)


@pytest.mark.parametrize("value", [None, "", "NULL", "N/A", 0, "0", float("nan"), "0001-01-01T00:00:00Z"])
def test_a_placeholder_is_an_unknown_time(value):
    assert to_time(value) is None


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("01/02/2024", "day or the month"),
        ("14.11.24 01:57", "day or the month"),
        ("1.73E+12", "rounded by a spreadsheet"),
        ("1,73E+12", "rounded by a spreadsheet"),
        ("45610", "cannot be read"),
        (20241114015712, "cannot be read"),
        ("2024-11-14 01:57:12 PM", "cannot be read"),
        ("2024-11-14 01:57:12 EST", "cannot be read"),
        ("2024-14-11", "cannot be read"),
        (-1, "cannot be read"),
        (True, "cannot be read"),
        (float("inf"), "cannot be read"),
    ],
)
def test_a_doubtful_time_is_refused_and_never_guessed(value, cause):
    with pytest.raises(InputError, match=f"{cause}.*write it like"):
        to_time(value)


_TEXT = st.text(st.characters() | st.sampled_from("\0\ud800[{"))
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["url", "type", "handle", "x"]), inner),
    max_leaves=8,
)


@given(
    st.dictionaries(
        st.sampled_from(["symbol", "image", "created_at", "twitter", "links", "url", "description", "creator", "info"]),
        _JSON,
    )
)
def test_any_json_gives_a_storable_row_or_a_printable_refusal(fields):
    try:
        row = to_token_row({"mint": MINT, **fields})
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert bson.encode({"row": [row.symbol, row.image, row.launched_at, row.links]})
