"""Tokens inside a wrapper, gzip, Parquet or a workbook."""

import gzip
import io
import json
import sys
import tracemalloc
import zipfile
from datetime import UTC, datetime

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from socialrec.errors import InputError
from socialrec.inputs import Rejected, read_tokens
from socialrec.model import TokenRow

A, B, C = (letter * 40 + "pump" for letter in "ABC")
LAUNCH = datetime(2025, 5, 6, 7, 8, 9, tzinfo=UTC)
PADDING = {"padding": ["x" * 1000] * 1200}


def read(data, **options):
    return list(read_tokens(io.BytesIO(data), **options))


def outline(data):
    return [str(row) if isinstance(row, Rejected) else row.address for row in read(data)]


WRAPPERS = {
    "a query's result": {
        "query_id": 7,
        "result": {"rows": [{"mint": A}, {"mint": B}], "metadata": {"column_names": ["mint"]}},
    },
    "deep": {"data": {"Solana": {"Updates": [{"Update": {"Currency": {"MintAddress": mint}}} for mint in (A, B)]}}},
    "groups": {"groups": [{"id": "new", "coins": [{"id": A}]}, {"id": "old", "coins": [{"id": B}]}]},
    "addresses": {"mints": [A, B], "wallets": [C], "pools": [C]},
    "keyed by address": {"data": {A: {"price": 1}, B: {"token": {"mint": B}}}},
    "keyed by anything": {"frog": {"mint": A}, "toad": {"mint": B}},
    "one and a list": {"featured": {"mint": A}, "rest": [{"mint": B}]},
    "a wallet's": {"address": C, "name": "Mine", "tokens": [{"mint": A}, None, {"mint": B}]},
    "other lists": {"tags": [{"id": 1}], "holders": [{"address": C}], "cells": [[C]], "list": [{"id": A}, {"id": B}]},
    "rows with lists": {"data": [{"token": {"mint": mint}, "related": [{"mint": C}]} for mint in (A, B)]},
}


@pytest.mark.parametrize("wrapper", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("padding", [{}, PADDING], ids=["small", "large"])
def test_a_wrapper_of_any_size_gives_the_tokens_of_all_its_lists(wrapper, indent, padding):
    assert outline(json.dumps(padding | wrapper, indent=indent).encode()) == [A, B]


@pytest.mark.parametrize("reply", [{"schemaVersion": "1", "pairs": None}, {"data": {"items": []}}])
def test_an_empty_reply_gives_nothing(reply):
    assert read(json.dumps(reply).encode()) == []


@pytest.mark.parametrize(
    ("wrapper", "expected"),
    [
        (
            {"data": [{"symbol": "A"}, {"mint": B}, {"mint": "0xab"}]},
            ["item 1: the row has no key", B, "item 3: '0xab'"],
        ),
        ({"data": [{"coin key": A}]}, ["its keys: 'coin key'"]),
        ({"pools": [{"address": C, "name": "A / SOL"}]}, ["is a pool's"]),
        ({"error": "slow down", "data": None}, ["its keys: 'error'"]),
        ({"coin key": A, "tags": []}, ["its keys: 'coin key'"]),
    ],
)
def test_what_is_no_token_in_a_wrapper_is_named(wrapper, expected):
    rows = outline(json.dumps(wrapper).encode())
    assert all(part in row for part, row in zip(expected, rows, strict=True))


def test_a_wrapper_that_is_cut_short_gives_its_first_rows_and_then_fails():
    tokens = read_tokens(io.BytesIO(json.dumps({"data": [{"mint": A}, {"mint": B}]}, indent=1).encode()[:-30]))
    assert next(tokens).address == A
    with pytest.raises(InputError, match="item 2 and all after it"):
        next(tokens)


def test_an_overlong_row_is_not_taken_for_a_wrapper():
    lines = [{"mint": A, "related": [{"mint": C}] * 30_000}, {"mint": B}]
    rejected, last = outline("\n".join(map(json.dumps, lines)).encode())
    assert "line 1: the row is longer than the limit" in rejected and last == B


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_memory_does_not_grow_with_a_wrapper(pack):
    stream = io.BytesIO(pack(json.dumps({"data": {"rows": [{"mint": A, "note": "x" * 4000}] * 5000}}).encode()))
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_tokens(stream))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 5000 and peak < 10_000_000


def test_a_damaged_gzip_file_is_refused():
    with pytest.raises(InputError, match="gzip file is damaged or cut short"):
        read(gzip.compress(f"mint\n{A}\n{B}\n".encode())[:-6])


def as_parquet(**columns):
    parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    return file.getvalue()


def as_workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_parquet_is_read_with_its_own_types():
    first, second = read(
        as_parquet(
            token=[{"mint": A, "links": ["a.com"]}, {"mint": "oops", "links": []}],
            created_at=pyarrow.array(
                [int(LAUNCH.timestamp()) * 10**9 + 7, None], pyarrow.timestamp("ns", "Asia/Tokyo")
            ),
        )
    )
    assert first == TokenRow(A, launched_at=LAUNCH, links=(("link", "a.com"),))
    assert str(second).startswith("row 2: 'oops' is not")


def test_every_sheet_of_tokens_in_a_workbook_is_read():
    notes = []
    data = as_workbook(
        About=[["My launches"]],
        May=[["Token"], [], ["CA", "Ticker", "Created"], [A, 420, LAUNCH.replace(tzinfo=None)], [], ["oops"]],
        More=[[None, B]],
        Wallets=[["address"], [C]],
    )
    first, rejected, last = read(data, on_note=notes.append)
    assert (first, last) == (TokenRow(A, "420", launched_at=LAUNCH), TokenRow(B))
    assert str(rejected).startswith("sheet 'May', row 6: 'oops'")
    assert "not read: 'About', 'Wallets'" in notes[0].text


def as_zip(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: as_parquet(key=[A]), "no address column; it has 'key'"),
        (lambda: as_parquet(mint=[A])[:-9], "Parquet file is damaged"),
        (lambda: as_workbook(One=[["key", "symbol"], [A, "A"]]), "no sheet"),
        (lambda: as_zip({"tokens.csv": A}), "zip archive and no .xlsx"),
        (lambda: as_zip({"xl/workbook.xml": "<"}), "damaged"),
        (lambda: as_zip({"xl/workbook.xml": "", "xl/sharedStrings.xml": bytes(2**20 * 101)}), "limit of 100 MiB"),
    ],
)
def test_a_container_that_cannot_be_read_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        read(make())


@pytest.mark.parametrize(
    ("data", "module", "extra"),
    [(as_parquet(mint=[A]), "pyarrow", "parquet"), (as_workbook(One=[[A]]), "openpyxl", "xlsx")],
    ids=["parquet", "xlsx"],
)
def test_a_missing_extra_and_a_pipe_are_named(data, module, extra, monkeypatch):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    with pytest.raises(InputError, match="rather than a pipe"):
        list(read_tokens(Pipe(data)))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"needs the `{extra}` extra: run `pip install {module}"):
        read(data)
