from collections import Counter
from datetime import UTC, datetime

import pytest

from socialrec.sandbox.facts import WRAPPED_SOL, Token
from socialrec.sandbox.invent import BASE58, PRESENT
from socialrec.sandbox.samples import sample_tokens

FIELDS = ("twitter", "telegram", "website")
SEARCH = "api.jup.ag/tokens/v2/search?query="
TRACKER = "data.solanatracker.io"


def test_sample_addresses_are_distinct_and_hold_32_bytes():
    addresses = {token["address"] for seed in (0, 1) for token in sample_tokens(500, seed)}
    assert len(addresses) == 1000
    for address in addresses:
        number = sum(BASE58.index(digit) * 58**place for place, digit in enumerate(reversed(address)))
        assert 256**31 <= number < 256**32


def test_samples_have_the_mix_of_real_launches():
    tokens = list(sample_tokens(5000))
    values = [token[field] for token in tokens for field in FIELDS if token[field]]
    assert len(values) / len(tokens) == pytest.approx(1.85, abs=0.1)
    assert sum("x.com/" in value for value in values) / len(values) == pytest.approx(0.41, abs=0.05)
    assert values.count("https:///") / len(values) == pytest.approx(0.04, abs=0.015)
    tweets = Counter(value.split("/status/")[1][:19] for value in values if "/status/" in value)
    assert len(tweets) / tweets.total() == pytest.approx(0.37, abs=0.08)
    assert tokens[:10] == list(sample_tokens(10))


async def test_the_upstreams_know_a_sample_token_by_its_address(ask):
    tokens = {token["address"]: token for token in sample_tokens(20, seed=7)}
    rows = (await ask(SEARCH + ",".join(tokens))).json()
    tracked = (await ask(f"{TRACKER}/tokens/multi", {"tokens": list(tokens)})).json()["tokens"]
    assert {row["id"] for row in rows} == tracked.keys() == tokens.keys()
    for row in rows:
        token = tokens[row["id"]]
        assert [row.get(field) for field in FIELDS] == [token[field] or None for field in FIELDS]
        assert (row["createdAt"], row["icon"]) == (token["created_at"], token["image"])
    assert (await ask(f"{TRACKER}/tokens/multi", {"tokens": [*tokens, WRAPPED_SOL]})).status_code == 400


async def test_a_token_can_be_known_to_one_upstream_alone(sandbox, ask):
    await sandbox.script(Token("Mint", upstream="dexscreener", website="https://a.com"))
    [pair] = (await ask("api.dexscreener.com/tokens/v1/solana/Mint")).json()
    assert pair["info"]["websites"] == [{"url": "https://a.com", "label": "Website"}]
    assert (await ask(f"{SEARCH}Mint")).json() == []


@pytest.mark.parametrize("order", ["asc", "desc"])
async def test_paging_a_time_range_gives_each_launch_once(sandbox, ask, order):
    await sandbox.script(Token("Tied", created_at=datetime.fromtimestamp(PRESENT + 21, UTC)))
    url = f"{TRACKER}/search?minCreatedAt={PRESENT}000&maxCreatedAt={PRESENT + 59}000&limit=4&sortOrder={order}"
    page, rows = {"hasMore": True, "nextCursor": ""}, []
    while page["hasMore"]:
        page = (await ask(f"{url}&cursor={page['nextCursor']}")).json()
        rows += page["data"]
    times = [row["createdAt"] for row in rows]
    assert times == sorted(times, reverse=order == "desc")
    assert sorted(row["mint"] for row in rows) == sorted(["Tied", *(one["address"] for one in sample_tokens(20))])


async def test_recent_lists_thirty_launches_or_only_the_scripted(sandbox, ask):
    assert len((await ask("api.jup.ag/tokens/v2/recent")).json()) == 30
    await sandbox.configure(launch_seconds=None)
    await sandbox.script(Token("New", created_at=datetime.now(UTC)))
    assert [row["id"] for row in (await ask("api.jup.ag/tokens/v2/recent")).json()] == ["New"]
