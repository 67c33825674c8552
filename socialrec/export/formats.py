"""Rows as JSON Lines, CSV or Parquet."""

import contextlib
import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import IO, Any

from socialrec.errors import UsageError
from socialrec.export.table import Columns
from socialrec.jsonable import iso, to_json
from socialrec.model import Document

Write = Callable[[Sequence[Document]], object]

# What a spreadsheet would run, an id that it would round, and what already starts with the mark against both.
_NOT_LEFT_AS_TEXT = re.compile(r"['\t\r\n]|\s*[-+=@－＋＝＠]|[0-9]{16,}\Z")
_ROW_GROUP_BYTES = 32 * 2**20


@contextlib.contextmanager
def _json_lines(output: IO[bytes], _: Columns) -> Iterator[Write]:
    yield lambda rows: output.write("".join([to_json(row) + "\n" for row in rows]).encode())


def _as_text(text: str) -> str:
    return "'" + text if _NOT_LEFT_AS_TEXT.match(text) else text


def _same(value: object) -> object:
    return value


@contextlib.contextmanager
def _csv(output: IO[bytes], columns: Columns) -> Iterator[Write]:
    ways: dict[type, Callable[[Any], object]] = {str: _as_text, datetime: iso, object: to_json}
    cells = [ways.get(kind, _same) for kind in columns.values()]

    def write(lines: Sequence[Sequence[object]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows(lines)
        output.write(text.getvalue().encode())

    write([list(columns)])
    yield lambda rows: write(
        [
            [None if value is None else cell(value) for cell, value in zip(cells, row.values(), strict=True)]
            for row in rows
        ]
    )


@contextlib.contextmanager
def _parquet(output: IO[bytes], columns: Columns) -> Iterator[Write]:
    try:
        import pyarrow as arrow
        from pyarrow import parquet
    except ImportError:
        raise UsageError(
            "Parquet needs pyarrow: run `pip install pyarrow`, which is all that the `parquet` extra adds. "
            "CSV and JSON Lines need nothing."
        ) from None
    types = {int: arrow.int64(), bool: arrow.bool_(), datetime: arrow.timestamp("ms", "UTC")}
    schema = arrow.schema([(name, types.get(kind, arrow.string())) for name, kind in columns.items()])
    nested = [name for name, kind in columns.items() if kind is object]
    group: list[Any] = []

    def flush() -> None:
        if group:
            writer.write_table(arrow.Table.from_batches(group, schema))
            group.clear()

    def write(rows: Sequence[Document]) -> None:
        flat = [row | {name: to_json(row[name]) for name in nested if row[name] is not None} for row in rows]
        group.append(arrow.RecordBatch.from_pylist(flat, schema))
        if sum(batch.nbytes for batch in group) >= _ROW_GROUP_BYTES:
            flush()

    with parquet.ParquetWriter(output, schema, compression="zstd") as writer:
        yield write
        flush()


FORMATS = {"jsonl": _json_lines, "csv": _csv, "parquet": _parquet}
"""Each is a context manager that takes the output and the columns, and gives a function to write rows with."""
