"""Tables, formats and the `export` command."""

import csv
import io
import json
import os
import pty
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from socialrec.cli.export import export
from socialrec.errors import InputError, UsageError
from socialrec.export.formats import FORMATS
from socialrec.export.tables import TABLES
from socialrec.sandbox.facts import Domain, Tweet, XUser
from socialrec.sandbox.samples import sample_tokens
from tests.support.reading import LAUNCH, exported, launch
from tests.support.world import command_line, token

ID = "1857106089063362769"
TWEET = f"https://x.com/ann/status/{ID}"


def written(format_name, columns, *batches):
    output = io.BytesIO()
    with FORMATS[format_name](output, columns) as write:
        for rows in batches:
            write(rows)
    return output.getvalue()


def read_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


async def test_a_tokens_row_sums_up_its_entries_and_keeps_unknown_apart_from_no(world):
    await world.sandbox.script(Tweet("8", state="gone"))
    first, second = launch(0, TWEET), launch(1, TWEET, "https://x.com/ann/status/8")
    await world.record(second, first, launch(2))
    one, two, bare = await exported(world)

    assert (one["address"], one["post_reused"], one["mentions_token"]) == (first["address"], 0, False)
    assert (two["post_reused"], two["post_reused_first"]) == (1, first["address"])
    assert (two["url_count"], two["ok_count"], two["platforms"], two["mentions_token"]) == (2, 1, "x", None)
    assert (bare["converged"], bare["post_reused"]) == (True, None)


async def test_an_entrys_row_needs_no_join(world):
    await world.sandbox.script(
        Tweet(ID, author="ann", text="gm", likes=5),
        XUser("ann", user_id="12345678901234567891", followers=70),
        Domain("frog.com", registrar="Porkbun", created_at=LAUNCH - timedelta(days=2)),
    )
    await world.record(launch(0, TWEET, "https://frog.com/", "https://x.com/"))
    tweet, site, bare = await exported(world, "entries")
    names = (
        "launched_at",
        "platform",
        "status",
        "text",
        "author",
        "followers",
        "likes",
        "object_id",
        "author_id",
    )
    assert [tweet[name] for name in names] == [
        *(LAUNCH, "x", "ok", "gm", "ann", 70, 5),
        *(f"content:x:{ID}", "account:x:12345678901234567891"),
    ]
    assert (site["registrar"], site["domain_age_seconds"]) == ("Porkbun", 2 * 86400)
    assert (bare["status"], bare["observed_at"]) == ("unsupported", None)


async def test_every_table_has_the_same_columns_and_rows_in_every_format(world):
    parquet = pytest.importorskip("pyarrow.parquet")
    await world.sandbox.reset(plain=False)
    await world.record(*sample_tokens(300), row := token(TWEET))
    await world.sandbox.script(Tweet(TWEET.rpartition("/")[2], state="gone"))
    await world.refresh(row)  # So that there is a change.
    for name, table in TABLES.items():
        rows, columns = await exported(world, name), list(table.columns)
        if name in world.db.list_collection_names():
            assert len(rows) == world.db[name].count_documents({})
        batches = rows[:5], [], rows[5:]
        as_json = [json.loads(line) for line in written("jsonl", table.columns, *batches).splitlines()]
        as_csv = read_csv(written("csv", table.columns, *batches))
        as_parquet = parquet.read_table(io.BytesIO(written("parquet", table.columns, *batches))).to_pylist()
        for read in (rows, as_json, as_csv, as_parquet):
            assert len(read) == len(rows) > 0
            assert all(list(row) == columns for row in read)
        for column, kind in table.columns.items():
            if kind is object:
                assert [json.loads(row[column] or "null") for row in as_csv] == [row[column] for row in as_json]
            else:
                assert [row[column] for row in as_parquet] == [row[column] for row in rows]
        assert written("csv", table.columns).decode().strip().split(",") == columns
        assert parquet.read_table(io.BytesIO(written("parquet", table.columns))).column_names == columns


async def test_a_batch_of_tokens_takes_a_fixed_number_of_queries(world):
    await world.record(*sample_tokens(300))
    world.db.command("profile", 2)
    await exported(world)
    world.db.command("profile", 0)
    plans = [query["planSummary"] for query in world.db.system.profile.find({"planSummary": {"$exists": True}})]
    assert 0 < len(plans) < 20
    assert "COLLSCAN" not in plans


async def test_a_period_includes_its_start_and_not_its_end(world):
    rows = [launch(minute, f"https://x.com/ann/status/{minute + 1}") for minute in range(3)]
    await world.record(*rows)
    period = {"start": LAUNCH + timedelta(minutes=1), "end": LAUNCH + timedelta(minutes=2)}
    for table in ("signals", "entries", "tokens"):
        assert [row["address"] for row in await exported(world, table, **period)] == [rows[1]["address"]]
    for table, count in (("contents", 3), ("metric_series", 6)):
        assert await exported(world, table, **period) == []
        assert len(await exported(world, table, start=LAUNCH)) == count
    with pytest.raises(InputError, match="before its end"):
        await exported(world, start=period["end"], end=period["start"])
    with pytest.raises(InputError, match="no table 'budgets'"):
        await exported(world, "budgets")


async def test_tokens_before_the_period_still_count_as_earlier(world):
    await world.record(launch(0, TWEET), launch(5, TWEET))
    assert [row["post_reused"] for row in await exported(world, start=LAUNCH + timedelta(minutes=1))] == [1]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", "\r=1", "  =1", "＝1", "'a", ID])
def test_a_cell_that_a_spreadsheet_would_run_or_round_is_marked_as_text(text):
    [row] = read_csv(written("csv", {"text": str, "age": int}, [{"text": text, "age": -5}]))
    assert row == {"text": "'" + text, "age": "-5"}


@pytest.mark.parametrize("text", ['a,"b"\r\n=c', "420", "a=b", "青蛙 🐸"])
def test_other_text_is_left_as_it_is(text):
    assert read_csv(written("csv", {"text": str}, [{"text": text}])) == [{"text": text}]


def test_parquet_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UsageError, match="pip install pyarrow"):
        written("parquet", {"text": str})


def test_the_command_offers_and_the_docs_name_every_table_and_column():
    assert list(export.params[0].type.choices) == list(TABLES)
    docs = Path(__file__).parents[2] / "docs"
    text = (docs / "export.md").read_text() + (docs / "signals.md").read_text()
    names = [*TABLES, *TABLES["entries"].columns, *TABLES["signals"].columns]
    assert [name for name in names if f"`{name.removesuffix('_first')}`" not in text] == []


async def test_the_command_takes_the_format_from_the_name_and_a_failure_spares_the_file(world, tmp_path):
    await world.record(launch(0, TWEET, symbol="=cmd()"), launch(90, TWEET))
    path = tmp_path / "out.csv"
    done = await world.command("export", "entries", "-o", path, "--to", "2025-06-01T01:00")
    assert (done.returncode, done.stdout) == (0, "")
    assert [row["symbol"] for row in read_csv(path.read_bytes())] == ["'=cmd()"]

    before = path.read_bytes()
    world.db.tokens.update_many({}, {"$unset": {"social_urls": 1}})
    assert (await world.command("export", "-o", path)).returncode == 1
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


async def test_wrong_use_is_status_2_and_names_the_cause(world, tmp_path):
    for arguments, cause in (
        (("--from", "soon"), "--from"),
        (("-o", tmp_path / "out.xlsx"), "--format"),
        (("-o", tmp_path / "missing" / "out.csv"), "cannot be written"),
    ):
        done = await world.command("export", *arguments)
        assert (done.returncode, cause in done.stderr) == (2, True)


async def test_csv_on_a_terminal_cannot_drive_it(world):
    await world.record(launch(0, symbol="\x1b[2J"))
    screen, terminal = pty.openpty()
    command = command_line("export", "--format", "csv")
    subprocess.run(command, stdout=terminal, env=world.environment(), check=True)  # noqa: ASYNC221
    shown = os.read(screen, 10_000)
    for end in (screen, terminal):
        os.close(end)
    assert b"\\x1b[2J" in shown
    assert b"\x1b" not in shown
