"""The decoders, on real accounts, events and documents, and on bytes that are none of these."""

import base64
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from solders.pubkey import Pubkey

from socialrec import base58
from socialrec.platforms.links import urls_in_field
from socialrec.sandbox.providers import chain_bytes
from socialrec.settings import Settings
from socialrec.sources.chain import keys, launches, layouts
from socialrec.sources.chain.accounts import Accounts
from socialrec.sources.chain.node import Account, Node
from socialrec.sources.ipfs import Content
from socialrec.sources.metadata import read_metadata
from socialrec.sources.upstream import Paces
from tests.support.shared import sample

MINT = "DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"
CID = "QmWVzSC1ZTFiBYFiZZ6QivGUZ9awPJwqZECSFL1UD4gitC"
DECODERS = (
    layouts.metaplex_metadata,
    layouts.mint_metadata,
    layouts.pump_curve,
    layouts.launchlab_pool,
    layouts.create_event,
)
EVENT = chain_bytes.create_event(MINT, "Frog", "FROG", "ipfs://a", MINT, MINT, 1_750_000_000)
WHOLE = (
    *(encode(MINT, "Frog", "FROG", "ipfs://a") for encode in (chain_bytes.metaplex_account, chain_bytes.mint_2022)),
    *(chain_bytes.curve_account(MINT, True), EVENT),
)


def recorded(name):
    return json.loads(sample(f"chain/{name}").read_text())


def expected(name):
    return recorded("expected.json")[name]


def holds(decoded, wanted):
    return all(wanted.get(name) == value for name, value in decoded._asdict().items())


@pytest.mark.parametrize(
    ("name", "launchpad", "graduated", "creator"),
    [
        ("pump_token2022_graduated", "pump.fun", True, "DHvDE4oWxWFbEWyCSZ9BkYbjCmoL5dF71BuVyJqkBeL5"),
        ("launchlab_metaplex_graduated", "launchlab", True, "9aEeyk4FS7gUudcPceXvZtR3vLRctbdmUmSCVVP8JpKB"),
        ("metaplex_empty_uri", None, None, None),
        ("metaplex_irys", None, None, None),
        ("token2022_many_extensions", None, None, None),
    ],
)
async def test_recorded_accounts(monkeypatch, name, launchpad, graduated, creator):
    recording, wanted = recorded(f"accounts/{name}.json"), expected(f"accounts/{name}.json")

    async def accounts(_, addresses):
        found = map(recording["accounts"].get, addresses)
        return [each and Account(each["owner"], base64.b64decode(each["data"][0])) for each in found]

    monkeypatch.setattr(Node, "accounts", accounts)
    [row] = await Accounts(None, Paces(Settings())).read([recording["mint"]])
    [metadata] = [each for each in wanted["accounts"].values() if each and "uri" in each]
    assert (row.name, row.symbol, row.uri or "") == (metadata["name"], metadata["symbol"], metadata["uri"])
    assert (row.launchpad, row.graduated, row.creator) == (launchpad, graduated, creator)
    assert keys.metaplex_address(row.address) == wanted["metadata_pda"]


@pytest.mark.parametrize("name", ["curves", "curve_creator_rewritten", "curve_2024_creator_filled_in"])
def test_recorded_curves(name):
    wanted = expected(f"accounts/{name}.json")
    for address, account in recorded(f"accounts/{name}.json")["accounts"].items():
        curve, values = (
            layouts.pump_curve(base64.b64decode(account["data"][0])),
            wanted.get("accounts", wanted)[address],
        )
        assert (curve.complete, base58.encode(curve.creator)) == (values["complete"], values["creator"])
        assert keys.is_on_curve(curve.creator) == Pubkey(curve.creator).is_on_curve()
        assert name != "curve_creator_rewritten" or not keys.is_on_curve(curve.creator)


def test_the_oldest_curve_has_no_creator():
    data = recorded("rpc/get_account_info_curve_49_bytes.json")["result"]["value"]["data"][0]
    assert layouts.pump_curve(base64.b64decode(data)) == (False, None)


@pytest.mark.parametrize("name", ["rpc/get_transaction_create_2024.json", "rpc/get_transaction_create_v2.json"])
def test_recorded_transactions(name):
    transaction, wanted = recorded(name)["result"], expected(name)
    [creation] = launches.creations_in_logs(transaction["meta"]["logMessages"])
    assert holds(creation, wanted["creates"][0])
    transaction["meta"]["logMessages"] = ["Log truncated"]
    [row] = launches.launches_in_transaction(transaction)
    assert (row.address, row.creator, row.launched_at.timestamp()) == (
        creation.mint,
        creation.user,
        wanted["block_time"],
    )


def test_recorded_frames_and_events():
    frames = map(json.loads, sample("chain/logs/frames.jsonl").read_text().splitlines()[1:])
    for frame, wanted in zip(frames, expected("logs/frames.jsonl")[1:], strict=True):
        found = [(row.address, row.creator, row.uri) for row in launches.launches_in_frame(frame)]
        assert found == [(each["mint"], each["user"], each["uri"]) for each in wanted["creates"]]
    line = recorded("logs/event_2025.json")["log"]
    assert holds(layouts.create_event(base64.b64decode(line.split()[-1])), expected("logs/event_2025.json"))
    name = "logs/event_2026_09_inner_instruction.json"
    assert holds(launches.creation_in(recorded(name)["data"]), expected(name))
    assert (
        launches.launches_in_frame(
            {"params": {"result": {"value": {"logs": recorded("logs/truncated_not_a_launch.json")}}}}
        )
        is None
    )


def test_recorded_documents_fit_their_ids_and_give_their_links():
    documents = {name: wanted for name, wanted in recorded("expected.json").items() if name.startswith("metadata/")}
    for name, wanted in documents.items():
        body, content = sample(f"chain/{name}").read_bytes(), Content.at(wanted["uri"])
        assert content.fits(body) and not content.fits(body + b" ")
        row = read_metadata(wanted["mint"], body)
        assert (row.name, row.symbol, row.image) == (wanted["name"], wanted["symbol"], wanted["image"])
        assert dict(row.links) == {
            field: wanted[field] for field in ("twitter", "telegram", "website") if wanted[field]
        }
    assert len(documents) == 6


def test_derived_addresses_agree_with_solders():
    chance, program = random.Random(0), Pubkey.from_string(keys.PUMP)
    for mint in (Pubkey(chance.randbytes(32)) for _ in range(300)):
        wanted = str(Pubkey.find_program_address([b"bonding-curve", bytes(mint)], program)[0])
        assert keys.curve_address(str(mint)) == chain_bytes.curve_address(str(mint)) == wanted


@pytest.mark.parametrize(
    ("before", "is_believed"),
    [
        ([f"Program {keys.PUMP} invoke [1]"], True),
        ([f"Program {MINT} invoke [1]", f"Program {keys.PUMP} invoke [2]"], True),
        ([f"Program {MINT} invoke [1]"], False),
        ([f"Program {MINT} invoke [1]", f"Program log: Program {keys.PUMP} invoke [2]"], False),
        ([f"Program {MINT} invoke [1]", f"Program {keys.PUMP} invoke [2]", f"Program {keys.PUMP} success"], False),
        ([f"Program {keys.PUMP} invoke [1]", f"Program {MINT} invoke [2]"], False),
        ([f"Program {keys.PUMP} invoke [1]", "Log truncated"], False),
        ([], False),
    ],
)
def test_an_event_counts_only_while_pump_fun_runs(before, is_believed):
    lines = [*before, f"Program data: {base64.b64encode(EVENT).decode()}"]
    assert bool(list(launches.creations_in_logs(lines))) == is_believed


@pytest.mark.parametrize(
    ("document", "urls"),
    [
        ({"twitter": "@frog", "telegram": "", "website": None}, ["https://x.com/frog"]),
        ({"metadata": {"tweetCreatorUsername": "frog", "tweetId": "7"}}, ["https://x.com/frog/status/7"]),
        ({"metadata": {"tweetCreatorUsername": "frog"}}, ["https://x.com/frog"]),
        (
            {"socials": [{"url": "https://t.me/frogs"}], "websites": [{"url": "https://frog.com"}]},
            ["https://t.me/frogs", "https://frog.com/"],
        ),
        (
            {"external_url": "frog.com", "extensions": {"twitter": "x.com/frog"}},
            ["https://frog.com/", "https://x.com/frog"],
        ),
        (
            {
                "properties": {"twitter": "x.com/frog", "files": [{"uri": "https://a.com/a.png"}]},
                "createdOn": "https://pump.fun",
            },
            ["https://x.com/frog"],
        ),
    ],
)
def test_links_are_read_wherever_a_launchpad_puts_them(document, urls):
    row = read_metadata(MINT, json.dumps({"name": "Frog", "description": None, **document}).encode())
    assert [url for link in row.links for url in urls_in_field(*link)] == urls


@pytest.mark.parametrize(
    "uri",
    [
        f"https://ipfs.io/ipfs/{CID}",
        f"ipfs://{CID}",
        f"ipfs://ipfs/{CID}",
        f"https://{CID}.ipfs.dweb.link/",
        f"https://a.b/ipfs/{CID}?x=1",
    ],
)
def test_a_content_id_is_found_in_any_spelling(uri):
    assert Content.at(uri) == (CID, "")


@settings(max_examples=500, deadline=None)
@given(st.sampled_from(WHOLE), st.integers(0, 700), st.binary(max_size=12), st.booleans())
def test_no_bytes_crash_a_decoder(whole, at, junk, is_cut):
    data = whole[:at] + junk + (b"" if is_cut else whole[at + len(junk) :])
    for decode in DECODERS:
        assert isinstance(decode(data), tuple | None)
    lines = [
        f"Program {keys.PUMP} invoke [1]",
        f"Program data: {base64.b64encode(data).decode()}",
        junk.decode("latin-1"),
    ]
    for row in launches.launches_in_transaction({"meta": {"logMessages": lines}, "blockTime": at}):
        assert len(base58.decode(row.address)) == 32


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["name", "socials", "url", "extensions", "metadata", "tweetId", "image"]), inner
        )
    ),
)


@settings(max_examples=200, deadline=None)
@given(JSON, st.from_regex(r"baf[a-z2-7]{49,110}", fullmatch=True))
def test_no_document_or_content_id_crashes_its_reader(document, id):
    row = read_metadata(MINT, json.dumps(document).encode())
    assert (row is None or row.address == MINT) and Content.at(id).fits(b"") in (True, False)


def test_the_work_on_long_input_is_bounded_by_its_length():
    assert layouts.mint_metadata(bytes(165) + b"\x01" + b"\x01\0\0\0" * 250_000) is None
    assert layouts.create_event(EVENT[:8] + b"\xff\xff\xff\xff") is None
    assert launches.creation_in("z" * 1_000_000) is None
