"""What is said about a file, and how a user overrules it."""

import io
import json

import pytest

from socialrec.errors import InputError
from socialrec.inputs import read_tokens, to_token_row
from socialrec.model import TokenRow
from tests.support.world import new_address

A, B = (letter * 40 + "pump" for letter in "AB")


def read(content, **options):
    notes = []
    rows = list(read_tokens(io.BytesIO(content.encode()), on_note=notes.append, **options))
    return rows, [("! " if note.is_warning else "") + note.text for note in notes]


def test_a_file_that_is_understood_gets_one_line_and_a_list_none():
    row = {
        "CA": A,
        "created": 1746515289,
        "info": {"X": "@a"},
        "updated_at": 1746515289,
        "market_cap": 1746515289,
        "metadata_uri": "https://a.com/a.json",
        "chart": f"https://dexscreener.com/solana/{B}",
    }
    assert read(json.dumps(row))[1] == ["reading address from 'CA', launched_at from 'created', twitter from 'info.X'."]
    assert read(A)[1] == []


def test_no_launch_time_and_unused_columns_are_warned_of_once():
    _, notes = read("mint,twitter,born,community\n" + f"{A},,2025-05-06 07:08,t.me/frog\n" * 300)
    assert [note.partition(". ")[0] for note in notes[1:]] == [
        "! no launch time was found",
        "! not read, though full of times: 'born'",
        "! not read, though full of links: 'community'",
    ]


def test_columns_and_gaps_that_come_late_are_told():
    rows = [{"mint": A, "date": "2025-05-06", "x": ""}] * 300 + [{"mint": B, "tg": "@b"}]
    assert read("\n".join(map(json.dumps, rows)))[1][1:] == [
        "also reading telegram from 'tg'.",
        "! no launch time for 1 of 301 rows.",
    ]


def test_a_named_column_overrules_and_an_empty_name_leaves_a_field_out():
    table = f"mint,Coin Key,date,symbol,twitter,who,chat,site\n{B},{A},01/02/2025,A,@no,frog,t.me/a,a.com\n"
    columns = {"address": "coin_key", "time": "", "name": "symbol", "x": "who", "other": ["chat", "site"]}
    (row,), _ = read(table, columns=columns)
    assert row == TokenRow(A, links=(("twitter", "@frog"), ("other", "t.me/a"), ("other", "a.com")), name="A")


def test_a_key_in_an_object_is_named_by_its_path():
    pair = {"baseToken": {"address": A, "symbol": "A"}, "quoteToken": {"address": B, "symbol": "B"}}
    assert read(json.dumps({"pairs": [pair]}), columns={"address": "quoteToken.address"})[0] == [TokenRow(B, "B")]


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        (A, {"colour": "a"}, "'colour' is no field of a token; the fields are address, "),
        (A, {"symbol": ["a", "b"]}, "takes one"),
        (A, {"address": ""}, "needs a column"),
        (f"mint,born\n{A},", {"launched_at": "bron"}, "no column 'bron'; the columns are 'mint', 'born'"),
        (f"mint,born\n{A},1", {"address": "key"}, "No header row has the column 'key'"),
        (json.dumps({"mint": A}), {"twitter": "bird"}, "no column 'bird'"),
    ],
)
def test_a_wrong_overrule_is_refused(content, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(content, columns=columns)


def test_a_mapping_that_the_sandbox_invented_is_refused():
    with pytest.raises(InputError, match="sandbox invented"):
        to_token_row({"mint": A, "links": [], "invented_by_sandbox": True})


async def test_the_commands_say_what_they_read_and_take_a_column(world, tmp_path):
    (path := tmp_path / "tokens.csv").write_text(f"mint,born,twitter\n{new_address()},2025-05-06,\n")
    planned = await world.command("plan", path)
    assert planned.stderr.count("reading address from 'mint'") == 1 and "full of times: 'born'" in planned.stderr
    for command in ("record", "refresh"):
        done = await world.command(command, path, "--column", "launched_at=born")
        assert "launched_at from 'born'" in done.stderr and "Warning" not in done.stderr
    assert world.db.tokens.find_one()["first_transfer_at"].year == 2025


async def test_rows_that_the_sandbox_invented_are_read_only_in_the_sandbox(world, tmp_path):
    given, first, second = (tmp_path / name for name in ("given.jsonl", "first.jsonl", "second.jsonl"))
    given.write_text(f'{{"mint": "{A}"}}\n{{"mint": "{B}", "twitter": "", "name": "Mine"}}')
    for source, saved in ((given, first), (first, second)):
        assert (await world.command("plan", source, "--sandbox", "--empty-store", "--save", saved)).returncode == 0
    done = await world.command("record", second)
    assert done.returncode == 3 and "line 1: the sandbox invented" in done.stderr
    assert world.db.tokens.distinct("address") == [B] and '"name": "Mine"' in second.read_text()
