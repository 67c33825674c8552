"""A host program for each way to call the library: `python -m bench.library CALL FILE`."""

import asyncio
import json
import sys
from pathlib import Path

import trio

import socialrec

_AT_ONCE = 200


async def _record(recorder, rows) -> None:
    for row in rows:
        await recorder.record(row)


async def _record_at_once(recorder, rows) -> None:
    async with trio.open_nursery() as nursery:
        for _ in range(_AT_ONCE):
            nursery.start_soon(_record, recorder, rows)


async def _submit(recorder, rows) -> None:
    for row in rows:
        await recorder.submit(row)


async def _record_many(recorder, rows) -> None:
    await recorder.record_many(rows)


async def _stream(recorder, rows) -> None:
    async with recorder.stream(rows) as results:
        async for _ in results:
            pass


def _on_trio(function):
    async def host(rows) -> None:
        async with socialrec.open_recorder() as recorder:
            await function(recorder, rows)

    return lambda rows: trio.run(host, rows)


def _blocking_record(rows) -> None:
    with socialrec.BlockingRecorder() as recorder:
        for row in rows:
            recorder.record(row)


def _blocking_record_many(rows) -> None:
    with socialrec.BlockingRecorder() as recorder:
        recorder.record_many(rows)


async def _asyncio_record_at_once(rows) -> None:
    async with socialrec.AsyncioRecorder() as recorder:
        await asyncio.gather(*(_record(recorder, rows) for _ in range(_AT_ONCE)))


ONE_BY_ONE = {
    "record, one by one": _on_trio(_record),
    "BlockingRecorder.record, one by one": _blocking_record,
}
CALLS = ONE_BY_ONE | {
    f"record, {_AT_ONCE} at once": _on_trio(_record_at_once),
    "submit": _on_trio(_submit),
    "record_many": _on_trio(_record_many),
    "stream": _on_trio(_stream),
    "BlockingRecorder.record_many": _blocking_record_many,
    f"AsyncioRecorder.record, {_AT_ONCE} at once": lambda rows: asyncio.run(_asyncio_record_at_once(rows)),
}

if __name__ == "__main__":
    with Path(sys.argv[2]).open() as lines:
        CALLS[sys.argv[1]](map(json.loads, lines))
