import gzip
import io
import json
import os
import tracemalloc
from collections import deque
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socialrec.errors import InputError
from socialrec.inputs import Rejected, read_tokens
from socialrec.model import TokenRow
from tests.support.shared import sample, shared_file

A, B, C = (letter * 40 + "pump" for letter in "ABC")
ROWS = [
    TokenRow(A, "Café", links=(("twitter", "https://x.com/a"),)),
    TokenRow(B, "B", links=()),
    TokenRow(C, "C", links=(("twitter", "@c"),)),
]
OBJECTS = [
    {"mint": A, "symbol": "Café", "twitter": "https://x.com/a"},
    {"mint": B, "symbol": "B", "twitter": None},
    {"mint": C, "symbol": "C", "twitter": "@c"},
]
HEADER, ROW_A, ROW_B, ROW_C = "mint,symbol,twitter", f"{A},Café,https://x.com/a", f"{B},B,", f"{C},C,@c"
CSV = f"{HEADER}\n{ROW_A}\n{ROW_B}\n{ROW_C}\n"
JSON_A, JSON_B, JSON_C = (json.dumps(row, ensure_ascii=False) for row in OBJECTS)
JSON_LINES = f"{JSON_A}\n{JSON_B}\n{JSON_C}\n"

SAVED = {
    "json lines": JSON_LINES,
    "json lines with gaps and commas": f"\n{JSON_A},\n \n{JSON_B},\n\ufeff{JSON_C}",
    "json lines in a fence": f"// tokens\n```json\n{JSON_LINES}```\n",
    "array on one line": json.dumps(OBJECTS),
    "indented array": json.dumps(OBJECTS, indent=2),
    "array in a fence": f"```json\n{json.dumps(OBJECTS, indent=2)}\n```\n",
    "arrays end to end": f"[{JSON_A}]\n[]\n[{JSON_B}, {JSON_C},]\n",
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "wrapped on one line": json.dumps({"ok": True, "data": {"total": 3, "items": OBJECTS}}),
    "wrapped and indented": json.dumps({"new": OBJECTS[:1], "none": [], "top": OBJECTS[1:]}, indent=2),
    "wrapped with a row to a line": f'{{"data": [{JSON_A},\n{JSON_B},\n{JSON_C}]}}',
    "wrapped with a key to a line": f'{{"page": 1,\n "data": [{JSON_A}, {JSON_B}, {JSON_C}]}}',
    "a page to a line": f'{{"data": [{JSON_A}]}}\n{{"data": [{JSON_B}, {JSON_C}]}}\n{{"data": []}}',
    "pages in an array": json.dumps([{"data": OBJECTS[:2]}, OBJECTS[2:], {"data": []}]),
    "csv": CSV,
    "tabs": CSV.replace(",", "\t"),
    "semicolons": CSV.replace(",", ";"),
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "spaces after commas": CSV.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "trailing separators": CSV.replace("\n", ",,\n"),
    "trailing cells left off": CSV.replace("B,\n", "B\n"),
    "empty rows": f"{HEADER}\n\n{ROW_A}\n,,\n{ROW_B}\n \n# seen today\n{ROW_C}\n,,\n",
    "title": f"[Export] My tokens, November\n\n{CSV}",
    "title that is a column name": f"Token,,Links\n{CSV}",
    "export details": f"Address,{B}\nExported,2024-11-14\n\n{CSV}",
    "repeated header": f"{HEADER}\n{ROW_A}\n\ufeff{HEADER}\n{ROW_B}\n{ROW_C}",
    "joined files": f"{HEADER}\n{ROW_A}\n{ROW_B}\nX,Ticker,CA\n@c,C,{C}\n",
    "newlines in quotes": f'{HEADER},note\n{ROW_A},"CA:\n{B}\n\n""hi"", all"\n{ROW_B},\n{ROW_C},\n',
    "newline in the header": CSV.replace("symbol", '"Token\nsymbol"'),
    "row numbers": f"#,{HEADER}\n1,{ROW_A}\n2,{ROW_B}\n3,{ROW_C}\n",
    "a name that passes for base58": CSV.replace("twitter", "twitter,marketCapChangePercentageSinceYesterday"),
    "markdown": "".join(f"| {line.replace(',', ' | ')} |\n" for line in CSV.splitlines()).replace(
        "\n", "\n|---|:--|---|\n", 1
    ),
}


class Drip(io.RawIOBase):
    """Gives a few bytes at a time, as a slow pipe does."""

    def __init__(self, data, size):
        self._data, self._size = io.BytesIO(data), size

    def read(self, _):
        return self._data.read(self._size)


def read(content):
    return list(read_tokens(io.BytesIO(content.encode() if isinstance(content, str) else content)))


def outline(content):
    """Each row's address, or its line if it was rejected."""
    return [row.line if isinstance(row, Rejected) else row.address for row in read(content)]


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    for line_end in ("\n", "\r\n", "\r"):
        for encoding in ("utf-8", "utf-8-sig"):
            data = content.replace("\n", line_end).encode(encoding)
            assert read(data) == ROWS
            assert list(read_tokens(Drip(data, 1))) == ROWS
            assert list(read_tokens(Drip(gzip.compress(data), 3))) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}\n{A}",
        f"# watch list\n  {A} \n\n{B}  # maybe\n{A}\n",
        f'"{A}",\n\'{B}\',\n"{A}"\n',
        f"Token Address\n{A}\n{B}\nToken Address\n{A}\n",
        json.dumps([A, B, A]),
    ],
)
def test_a_list_gives_its_addresses_and_repeats_them_as_it_does(content):
    assert read(content) == [TokenRow(A), TokenRow(B), TokenRow(A)]


@pytest.mark.parametrize("content", ["", "\n \n", "# nothing today\n", "[]", "[\n]\n", f"{HEADER}\n"])
def test_a_file_with_no_rows_gives_none(content):
    assert read(content) == []


@pytest.mark.parametrize(
    ("content", "expected", "cause"),
    [
        (f"oops\n{A}\n", [1, A], "'oops' is not a Solana address"),
        (f"oops\n{JSON_A}\n", [1, A], "not valid JSON"),
        (f"{JSON_A}\n\n{JSON_B[:30]}\n{JSON_C}", [A, 3, C], "not valid JSON"),
        (f'{{"mint": "{A}",\n{JSON_C}', [1, C], "not valid JSON"),
        (f"{JSON_A}{JSON_B}\n{JSON_C}", [1, C], "one object to a line"),
        (f"{JSON_A}\n{'[' * 100_000}\n{JSON_C}", [A, 2, C], "nested too deeply"),
        (f"{JSON_A}\n{'1' * 5000}\n{JSON_C}", [A, 2, C], "thousands of digits"),
        (
            f'{JSON_A}\n{{"data": ["{"x" * 3_000_000}"]}}\n{JSON_C}',
            [A, 2, C],
            "limit of 1,048,576",
        ),
        (f"[{JSON_A}, 7, {JSON_C}]", [A, 2, C], "item 2: a token must be"),
        (f"Title\n\n{HEADER}\nbad,MINT,\n{ROW_B}", [4, B], "line 4: 'bad' is not"),
        (f'{HEADER}\n{A},"two\nlines",\n,B,\n{ROW_C}', [A, 4, C], "the address is empty"),
        (f"{HEADER}\n{A},one,two,https://x.com/a\n{ROW_B}", [2, B], "4 cells and the header 3"),
        (f'{HEADER}\n{A},"open,\n{ROW_B}\n{ROW_C}', [2, B, C], "quote is never closed"),
        (f'{HEADER}\n{A},"open,\n{ROW_B}\n{C},"c,d",', [2, B, C], "quote is never closed"),
        (f'{HEADER}\n{A},"open,\n' + f"{ROW_B}\n" * 5000, [2, *[B] * 5000], "quote is never closed"),
        (f'{HEADER}\n{A},"open,\n{B},5",\n{ROW_C}', [2, C], "runs on to line 3"),
        (f"{HEADER}\n{A},{'x' * 200_000},\n{ROW_B}", [2, B], "limit of 131,072"),
        (f"{HEADER}\n{A},{'x' * 3_000_000},\n{ROW_B}", [2, B], "limit of 1,048,576"),
        (f"mint,created\n{A},1.73E+12\n{B},", [2, B], "'1.73E+12' was rounded"),
        (CSV.encode("cp1252"), [2, B, C], "not UTF-8"),
        (JSON_LINES.encode("cp1252"), [1, B, C], "not UTF-8"),
        (json.dumps(OBJECTS, ensure_ascii=False).encode("cp1252"), [1, B, C], "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_row_is_named_by_its_line_and_the_others_go_on(content, expected, cause):
    assert outline(content) == expected
    (rejected,) = (row for row in read(content) if isinstance(row, Rejected))
    assert cause in str(rejected)


def test_odd_values_in_an_array_cost_no_row():
    content = f'[{{"mint": "{A}", "symbol": "\\udc00", "twitter": NaN, "supply": {10**30}}}, {JSON_B}]'
    assert read(content) == [TokenRow(A, "?", links=()), ROWS[1]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV.encode("utf-16"), "UTF-16 text; save it as UTF-8"),
        (CSV.encode("utf-16-le"), "UTF-16"),
        (b"PK\x03\x04\x14\x00\x06\x00", "workbook or zip archive is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as .xlsx"),
        (gzip.compress(b"PAR1\x15\x04"), "inside gzip; unpack it"),
        (b"PAR1\x15\x04", "Parquet"),
        ("<!DOCTYPE html>\n<p>Sign in", "web page"),
        (CSV.replace("mint", "coin key"), "no address column.*'coin key,symbol,twitter'.*named 'address'"),
        (f"{ROW_A}\n{ROW_C}\n", "needs a header row"),
        ("x" * 5_000_000, "no address column"),
        (f'mint,"symbol\n{ROW_B}\n', "line 1, the header: a quote is never closed"),
        (f'mint,"symbol\n{A},é"\n'.encode("cp1252"), "line 1, the header: the row is not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause_and_the_fix(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("", "cut short"),
        (JSON_B[:20], "not valid JSON"),
        (f"{{oops}}, {JSON_C}]", "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (f'"{"x" * 3_000_000}"]', "longer than the limit"),
    ],
    ids=["unclosed", "cut", "broken", "deep", "long"],
)
def test_a_broken_array_gives_the_items_before_the_break_and_then_fails(rest, cause):
    tokens = read_tokens(io.BytesIO(f"[{JSON_A}, {rest}".encode()))
    assert next(tokens) == ROWS[0]
    with pytest.raises(InputError, match=f"item 2 and all after it cannot be read: .*{cause}"):
        next(tokens)


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "parts",
    [
        (f"{A}\n", f"{B}\n"),
        (f"{JSON_A}\n", f"{JSON_B}\n"),
        (f"{HEADER}\r\n{ROW_A}\r\n", f"{ROW_B}\r\n"),
        (f"[{JSON_A}", f",{JSON_B}"),
    ],
    ids=["list", "json lines", "csv", "array"],
)
def test_a_row_on_an_open_pipe_comes_out_as_soon_as_it_arrives(parts):
    reading, writing = os.pipe()
    with open(reading, "rb") as stream, open(writing, "wb", buffering=0) as pipe:
        tokens = read_tokens(stream)
        for part, address in zip(parts, (A, B), strict=True):
            pipe.write(part.encode())
            assert next(tokens).address == address
        tokens.close()
        assert not stream.closed


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [("[", f'{{"mint": "{A}", "note": "%s"}},', "]"), ("mint,note\n", f"{A},%s\n", ""), (f"{A}\n", "%s", "")],
    ids=["array on one line", "csv", "endless line"],
)
def test_memory_does_not_grow_with_the_file(start, row, end):
    stream = io.BytesIO((start + row % ("x" * 4000) * 5000 + end).encode())
    tracemalloc.start()
    try:
        deque(read_tokens(stream), maxlen=0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert stream.tell() > 20_000_000
    assert peak < 4_000_000


_PIECES = [HEADER, ROW_A, JSON_B, C, *'\n\n\n\r"",;\t[]{}#\0\x1b\udce9 ']


@given(st.lists(st.sampled_from(_PIECES), max_size=30), st.integers(1, 200))
def test_any_file_gives_rows_or_printable_refusals(pieces, size):
    try:
        for row in read_tokens(Drip("".join(pieces).encode(errors="surrogateescape"), size)):
            assert str(row).isprintable() if isinstance(row, Rejected) else row.address in (A, B, C)
    except InputError as error:
        assert str(error).isprintable()


def test_a_saved_reply_of_pump_fun_reads_as_a_file():
    first, second = read(sample("pumpfun/coins.json").read_bytes())
    assert (first.address, first.symbol) == ("3arUrpH3nzaRJbbpVgY42dcqSq9A5BFgUxKozZ4npump", "STREAMER")
    assert first.image.startswith("https://ipfs.io/ipfs/bafkreignns4")
    assert first.launched_at == datetime(2025, 9, 2, 20, 59, 45, 184000, UTC)
    assert [field for field, _ in first.links] == ["twitter", "website"]
    assert second.links[1] == ("telegram", "https://t.me/PumpPlaysGames")


def test_every_real_token_is_read_with_all_its_values():
    rows = read(shared_file("corpus/tokens.jsonl").read_bytes())
    assert len({row.address for row in rows}) == 19_085
    assert all(row.launched_at for row in rows)
    assert sum(len(row.links) for row in rows) == 35_309
