"""Lists that may grow with the input, kept in temporary files so that memory does not.

Nothing here needs to outlive the process: all of it can be had again from MongoDB or the input.
"""

import json
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple


def open_scratch(*schema: str) -> sqlite3.Connection:
    # With no name, SQLite spills to a file that it deletes. Any thread may be the one that collects and closes it.
    connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    for statement in ("PRAGMA journal_mode=OFF", *schema, "BEGIN"):
        connection.execute(statement)
    return connection


class SpooledSet:
    """Distinct addresses or ids, in the order in which they were first added."""

    def __init__(self) -> None:
        self._sql = open_scratch("CREATE TABLE seen (item TEXT UNIQUE)")
        weakref.finalize(self, self._sql.close)

    def add(self, items: Iterable[str]) -> None:
        self._sql.executemany("INSERT OR IGNORE INTO seen VALUES (?)", ((item,) for item in items))

    def among(self, items: Iterable[str]) -> set[str]:
        query = "SELECT item FROM seen WHERE item IN (SELECT value FROM json_each(?))"
        return {item for (item,) in self._sql.execute(query, (json.dumps(list(items)),))}

    def pop(self, most: int) -> list[str]:
        rows = self._sql.execute("SELECT rowid, item FROM seen ORDER BY rowid LIMIT ?", (most,)).fetchall()
        if rows:
            self._sql.execute("DELETE FROM seen WHERE rowid <= ?", (rows[-1][0],))
        return [item for _, item in rows]

    def discard(self, item: str) -> None:
        self._sql.execute("DELETE FROM seen WHERE item = ?", (item,))

    def chunks(self, size: int, *, in_order: bool = False) -> Iterator[list[str]]:
        """Sorted, which suits MongoDB's index, unless `in_order`."""
        cursor = self._sql.execute(f"SELECT item FROM seen ORDER BY {'rowid' if in_order else 'item'}")
        while rows := cursor.fetchmany(size):
            yield [item for (item,) in rows]


class Shelf:
    """Values by key, each also under a label that several may share."""

    def __init__(self) -> None:
        self._sql = open_scratch(
            "CREATE TABLE shelf (key TEXT UNIQUE, label TEXT, value)", "CREATE INDEX by_label ON shelf (label, key)"
        )
        weakref.finalize(self, self._sql.close)

    def put(self, key: str, label: str, value: bytes) -> None:
        self._sql.execute("INSERT OR REPLACE INTO shelf VALUES (?,?,?)", (key, label, value))

    def get(self, by: Literal["key", "label"], wanted: Iterable[str]) -> Iterator[bytes]:
        """Those of one label come in the order of their keys."""
        query = f"SELECT value FROM shelf WHERE {by} = ? ORDER BY key"
        return (value for each in wanted for (value,) in self._sql.execute(query, (each,)))


class Waiting(NamedTuple):
    job: int
    address: str
    url: str
    started_at: float
    fresh: bool
    was_held: bool = False


class Backlog:
    """Named first-in, first-out queues of entries. An entry is in them once for each job at most."""

    def __init__(self) -> None:
        self.sizes = Counter[str]()
        self._sql = open_scratch(
            "CREATE TABLE waiting (queue TEXT, job INT, address TEXT, url TEXT, started_at REAL, fresh, was_held)",
            "CREATE INDEX by_queue ON waiting (queue)",
            "CREATE UNIQUE INDEX by_entry ON waiting (job, address, url)",
        )

    def push(self, queue: str, waiting: Waiting) -> bool:
        """False means that it was there already."""
        added = self._sql.execute("INSERT OR IGNORE INTO waiting VALUES (?,?,?,?,?,?,?)", (queue, *waiting)).rowcount
        self.sizes[queue] += added
        return bool(added)

    def pop(self, queue: str, most: int) -> list[Waiting]:
        query = f"SELECT rowid, {', '.join(Waiting._fields)} FROM waiting WHERE queue = ? ORDER BY rowid LIMIT ?"
        rows = self._sql.execute(query, (queue, most)).fetchall()
        if rows:
            self._sql.execute("DELETE FROM waiting WHERE queue = ? AND rowid <= ?", (queue, rows[-1][0]))
        self.sizes[queue] -= len(rows)
        return [Waiting(*row[1:]) for row in rows]

    def queues_of(self, job: int, address: str) -> list[str]:
        rows = self._sql.execute("SELECT queue FROM waiting WHERE job = ? AND address = ?", (job, address))
        return [queue for (queue,) in rows]

    def forget(self, job: int) -> None:
        counts = self._sql.execute("SELECT queue, count(*) FROM waiting WHERE job = ? GROUP BY queue", (job,))
        self.sizes.subtract(dict(counts.fetchall()))
        self._sql.execute("DELETE FROM waiting WHERE job = ?", (job,))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._sql.close()
