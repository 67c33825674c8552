"""What every table of an export has."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from datetime import datetime

import attrs

from socialrec.model import Document, Token
from socialrec.reports.as_of import AsOf
from socialrec.store import Database

Columns = Mapping[str, type]
"""By name: `str`, `int`, `bool`, `datetime`, or `object` for a list or a document."""
Pages = AsyncIterator[list[Document]]


@attrs.frozen
class Table:
    columns: Columns
    pages: Callable[[Database, Document | None, AsOf], Pages]
    """Takes a condition on the table's time. Each row has exactly the columns, in their order."""


RowMaker = Callable[[Sequence[Token]], Awaitable[list[Document]]]


@attrs.frozen
class TokenTable:
    """Its rows follow from a page of tokens, so any process can make them. Its time is the launch."""

    columns: Columns
    maker: Callable[[Database, AsOf], RowMaker]


def columns(text: str) -> Columns:
    """From words such as `symbol` and `attempts:int`."""
    types = {"": str, "int": int, "bool": bool, "time": datetime, "json": object}
    return {name: types[kind] for name, _, kind in (word.partition(":") for word in text.split())}
