"""A host program for each way to call the library: `python -m bench.library CALL FILE`.

It prints the seconds that the calls took, without the start and the closing of the recorder.
"""

import json
import sys
import time
from pathlib import Path

import trio

import socialrec


async def _submit(recorder, rows) -> None:
    for row in rows:
        await recorder.submit(row)


async def _record(recorder, rows) -> None:
    for row in rows:
        await recorder.record(row)


async def _record_at_once(recorder, rows) -> None:
    async with trio.open_nursery() as nursery:
        for _ in range(200):
            nursery.start_soon(_record, recorder, rows)


async def _record_many(recorder, rows) -> None:
    await recorder.record_many(rows)


async def _stream(recorder, rows) -> None:
    async with recorder.stream(rows) as results:
        async for _ in results:
            pass


CALLS = {
    "submit, one by one": (_submit, 1000),
    "record, one by one": (_record, 1000),
    "record, 200 at once": (_record_at_once, 5000),
    "record_many": (_record_many, 5000),
    "stream": (_stream, 5000),
}
"""Each with the number of tokens that it is given."""


async def _host(call, rows) -> None:
    async with socialrec.open_recorder() as recorder:
        began = time.perf_counter()
        await call(recorder, rows)
        print(json.dumps({"seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    with Path(sys.argv[2]).open() as lines:
        trio.run(_host, CALLS[sys.argv[1]][0], map(json.loads, lines))
