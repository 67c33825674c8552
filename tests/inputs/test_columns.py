"""Rows as vendors shape them."""

import subprocess
import sys
from datetime import UTC, datetime

import attrs
import pytest

from socialrec.errors import InputError
from socialrec.inputs import to_token_row, with_description_links
from socialrec.model import TokenRow
from socialrec.pipeline.intake.profiles import completed

MINT, POOL, DEV = (letter * 40 + "pump" for letter in "ABC")
SOL = "So11111111111111111111111111111111111111112"
AT, LAUNCH = "2025-05-06T07:08:09Z", datetime(2025, 5, 6, 7, 8, 9, tzinfo=UTC)
FROG, MONEY = {"address": MINT, "symbol": "FROG"}, {"address": SOL, "symbol": "SOL"}
X = (("twitter", "@frog"),)
BARE = TokenRow(MINT, "FROG")

SHAPES = {
    "a pair with its base in an object": (
        {
            "url": f"https://dexscreener.com/solana/{POOL.lower()}",
            "pairAddress": POOL,
            "quoteToken": MONEY | {"name": "Solana"},
            "baseToken": FROG | {"name": "Frog"},
            "pairCreatedAt": 1746515289000,
            "info": {"imageUrl": "ipfs://a", "socials": [{"type": "twitter", "url": "@frog"}]},
        },
        TokenRow(MINT, "FROG", "ipfs://a", links=X, name="Frog"),
    ),
    "a pool with its base beside it": (
        {
            "address": POOL,
            "name": "FROG / SOL",
            "base_address": MINT,
            "quote_symbol": "SOL",
            "base_token_info": {"symbol": "FROG", "social_links": {"twitter_username": "frog"}},
        },
        TokenRow(MINT, "FROG", links=X),
    ),
    "a token that names its pool": (FROG | {"pool_address": POOL, "quote_address": SOL}, BARE),
    "a pool by id": (
        {"id": POOL, "baseAsset": {"id": MINT, "symbol": "FROG", "dev": DEV}},
        attrs.evolve(BARE, creator=DEV),
    ),
    "a pool with relationships": (
        {"attributes": {"address": POOL}, "relationships": {"base_token": {"data": {"id": f"solana_{MINT}"}}}},
        TokenRow(MINT),
    ),
    "a pool of two sides": ({"id": POOL, "mintA": MONEY, "mintB": FROG}, BARE),
    "flat sides": ({"address": POOL, "mint_x": MINT, "mint_y": SOL}, TokenRow(MINT)),
    "a trade": (
        {
            "Trade": {
                "Buy": {"Currency": {"MintAddress": SOL, "Symbol": "SOL"}},
                "Sell": {"Currency": {"MintAddress": MINT, "Symbol": "FROG"}},
            }
        },
        BARE,
    ),
    "an event": (
        {"Block": {"Time": AT}, "TokenSupplyUpdate": {"Currency": {"MintAddress": MINT, "Symbol": "FROG"}}},
        TokenRow(MINT, "FROG", launched_at=LAUNCH),
    ),
    "an event in a table": (
        {"Block_Time": AT, "Trade_Side_Currency_MintAddress": SOL, "Trade_Currency_MintAddress": MINT},
        TokenRow(MINT, launched_at=LAUNCH),
    ),
    "a reply about one token": (
        {"timestamp": AT, "data": FROG | {"extensions": {"twitter": "@frog", "description": "Hops"}}},
        TokenRow(MINT, "FROG", links=X, description="Hops"),
    ),
    "what belongs to others": (
        FROG
        | {
            "creator": {"address": DEV, "twitter": "@dev", "name": "Dev", "created_at": AT},
            "audit": {"website": False},
            "has_twitter": "yes",
            "renounced_mint": 1,
            "last_trade_timestamp": AT,
        },
        attrs.evolve(BARE, creator=DEV),
    ),
    "links in an object of any name": (FROG | {"profile": {"twitter": "@frog"}}, attrs.evolve(BARE, links=X)),
    "socials that name their fields": (
        FROG | {"websites": [{"url": "a.com"}], "socials": [{"type": "twitter", "url": "@frog"}]},
        attrs.evolve(BARE, links=(*X, ("website", "a.com"))),
    ),
    "links that are only media": (FROG | {"content": {"links": {"image": "a"}}}, attrs.evolve(BARE, image="a")),
    "a creator's nickname": (FROG | {"creator": "frogdev"}, BARE),
}


@pytest.mark.parametrize(("row", "token"), SHAPES.values(), ids=SHAPES)
def test_a_row_gives_its_own_token_whatever_the_order_of_its_keys(row, token):
    assert to_token_row(row) == to_token_row(dict(reversed(row.items()))) == token


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"pair_address": POOL}, "no key"),
        ({"pool": {"address": POOL}, "quoteToken": MONEY}, "no key"),
        ({"address": POOL, "base_symbol": "FROG", "quote_symbol": "SOL"}, "no key"),
        ({"address": POOL, "base_address": ""}, "empty"),
        ({"address": POOL, "token0": MINT, "token1": DEV}, "two tokens.*--column"),
    ],
)
def test_a_pool_is_never_taken_for_its_token(row, cause):
    with pytest.raises(InputError, match=cause):
        to_token_row(row)


@pytest.mark.parametrize(
    "name", ["date_time", "time", "Minted At", "deploy_time", "call_block_time", "creation_timestamp", "tokenCreatedAt"]
)
def test_the_launch_time_goes_by_many_names(name):
    assert to_token_row({"mint": MINT, "updated_at": "2026-01-01", name: AT}).launched_at == LAUNCH


@pytest.mark.parametrize(
    ("columns", "time"),
    [
        ({"date": "2025-05-06", "time": "7:08:09"}, LAUNCH),
        ({"time": "5m ago"}, None),
        ({"createdAt": AT, "firstPool": {"createdAt": "2024-01-01"}}, None),
        ({"createdAt": AT, "pool_created_at": "2024-01-01"}, None),
        ({"launched_at": AT, "pool_created_at": "2024-01-01"}, LAUNCH),
        ({"createdAt": AT, "firstPool": {"createdAt": "2026-01-01"}}, LAUNCH),
        ({"createdAt": "2025-05-06T07:20:00Z", "firstPool": {"createdAt": AT}}, LAUNCH),
        ({"firstPool": {"createdAt": AT}}, None),
        ({"firstPool": {"createdAt": AT}, "launchpad": "pump.fun"}, LAUNCH),
    ],
)
def test_only_a_time_that_can_be_the_launch_is_taken(columns, time):
    assert to_token_row({"mint": MINT, **columns}).launched_at == time


@pytest.mark.parametrize(
    ("columns", "links"),
    [
        ({"url": f"https://gmgn.ai/sol/token/{MINT}"}, None),
        ({"link": f"https://axiom.trade/meme/{POOL}"}, None),
        ({"website": f"new-terminal.com/t/{MINT}"}, None),
        ({"url": f"https://pump.fun/{MINT}", "twitter": ""}, ()),
        ({"url": f"https://x.com/search?q={MINT}"}, (("link", f"https://x.com/search?q={MINT}"),)),
        ({"twitter": "@frog", "website": f"pump.fun/{MINT}"}, (*X, ("website", f"pump.fun/{MINT}"))),
    ],
)
def test_the_tokens_page_on_a_tool_does_not_stop_the_look_up_of_its_links(columns, links):
    assert to_token_row({"mint": MINT, **columns}).links == links


@pytest.mark.parametrize(
    ("description", "urls"),
    [
        ("Join (https://t.me/frog), or x.com/frog.", ["https://t.me/frog", "https://x.com/frog"]),
        ("TG:t.me/frog [docs](frog.xyz/docs)", ["https://t.me/frog", "https://frog.xyz/docs"]),
        ("Website: frog.xyz and www.toad.com", ["https://frog.xyz", "https://www.toad.com"]),
        ("🐸https://frog.xyz🐸 hop", ["https://frog.xyz"]),
        ("First on pump.fun, e.g. like Amazon.com. To the moon.buy now, 1.5x, i.e. v2.0/v3", []),
        ("Made on https://pump.fun for pump.fun/raydium and https://x.com; mail a@frog.xyz", []),
    ],
)
def test_links_in_a_description_follow_the_others_and_prose_is_none(description, urls):
    row = to_token_row({"mint": MINT, "description": description, "twitter": "@frog"})
    assert row.links == (*X, *(("description", url) for url in urls))
    assert to_token_row(row) == row


def test_a_description_never_takes_a_row_past_the_limit_of_links():
    description = " ".join(f"https://a.com/{number}" for number in range(80))
    assert len(to_token_row({"mint": MINT, "twitter": "@frog", "description": description}).links) == 50


def test_a_description_alone_leaves_the_links_to_an_upstream_and_adds_to_them():
    given = to_token_row({"mint": MINT, "description": "See t.me/frog"})
    assert given.links is None
    row = attrs.evolve(completed(given, TokenRow(MINT, links=X)), description=given.description)
    assert with_description_links(row).links == (*X, ("description", "https://t.me/frog"))


def test_a_new_platform_brings_its_link_column(tmp_path):
    (tmp_path / "sky.py").write_text(
        "import attrs\nfrom socialrec.platforms import github\n"
        "PLATFORM = attrs.evolve(github.PLATFORM, name='bs', label='Blue Sky', hosts=frozenset())"
    )
    code = (
        "from socialrec import platforms; platforms.MODULES += ('sky',)\n"
        "from socialrec.inputs.names import link_field, link_fields\n"
        "print(*link_fields(), link_field('blueskyurl')[0])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == (
        "twitter telegram website discord instagram tiktok youtube reddit github bluesky facebook medium other link "
        "bluesky"
    )
